"""One small module for each doit task: wiring only."""
