"""Shrinking one sample: the gate and the search, both pure, and the audit."""
