"""Says in plain words what a file is. The catalog, `find` and `scan` share this one definition."""
