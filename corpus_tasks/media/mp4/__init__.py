"""This package cuts MP4 and QuickTime files by their sample tables or fragments, with no remux."""
