"""The tools under test: what to run, and how to read its output."""
