"""Finds the first build that changed what the subject does to a file."""
