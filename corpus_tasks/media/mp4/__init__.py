"""This package cuts MP4 and QuickTime files by their sample tables, with no remux."""
