"""The built-in subject: an inspector made of ffmpeg and MKVToolNix."""
