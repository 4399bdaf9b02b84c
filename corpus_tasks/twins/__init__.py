"""Twins are generated files on which the subject does what it does on a sample."""
