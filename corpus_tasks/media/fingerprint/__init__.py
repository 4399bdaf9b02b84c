"""Fingerprints of what a subject wrote. The way in is `fingerprint_outputs`.

Which files: `folders` (the walk) and `names` (how they are called, and which form a series).
One media file: `measuring` joins `header`, `packets` and `content`, which read what
`probing` (ffprobe), `decoding` (ffmpeg) and `declared` (the container itself) found.
"""

from corpus_tasks.media.fingerprint.folders import fingerprint_outputs

__all__ = ["fingerprint_outputs"]
