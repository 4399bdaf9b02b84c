"""This package holds hashing, the store, the lock, processes and containers, but no media code."""
