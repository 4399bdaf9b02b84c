"""Cutting by a remux with ffmpeg or mkvmerge, for what cannot be spliced."""
