"""Shrinks one sample to a clip. The gate, the search and the audit do no input or output."""
