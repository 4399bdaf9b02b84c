"""The collections of one workspace, and what it takes to bring them up to date."""
