"""This package holds the knowledge of media that both `corpus_tasks` and `synthetic` need.

It parses H.264 and HEVC headers, and knows the quirks of ffmpeg and mkvmerge. It imports nothing
from the other two packages.
"""
