"""This package runs a build over a snapshot, and writes the results into a run folder."""
