"""One workspace: its settings, samples, builds and scratch, and every write to a collection."""
