"""Hashes, the store, the lock, processes and containers. Knows no media."""
