"""Scans a whole file twice, for its packets and its frames, and finds where its faults are."""
