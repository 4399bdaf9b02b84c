"""This package cuts Matroska and WebM without a remux, which would repair their defects.

`ebml`, `segment`, `clusters`, `cues` and `block_index` read a file. `cuts`, `joins`, `open_gops`
and `nal_tracks` choose its blocks. `cluster_copies`, `durations` and `pointers` write them. Callers
use `splice` and `header_edits`.
"""
