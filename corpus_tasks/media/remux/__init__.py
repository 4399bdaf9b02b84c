"""This package cuts by a remux with ffmpeg or mkvmerge, for files that cannot be spliced."""
