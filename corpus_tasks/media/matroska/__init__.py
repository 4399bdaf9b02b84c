"""Cutting Matroska and WebM without a remux, which would repair the defects worth keeping.

Reading: `ebml` (elements), `segment` (the top level), `clusters`, `tracks`, `cues`, `timeline`.
Choosing: `cuts` (which blocks stay), `pictures` (where video can be joined), `joins` (when).
Writing: `copies` (clusters), `pointers` (seek heads and cues), `assembly` (the whole clip).
The ways in are `splice` and `surgery`.
"""
