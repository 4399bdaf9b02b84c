"""Judges builds: the baseline, comparisons, anchors and the checks of `doit check`."""
