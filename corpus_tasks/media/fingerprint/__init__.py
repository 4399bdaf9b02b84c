"""This package fingerprints what a subject wrote. Callers use `fingerprint_outputs`.

`folders` finds the files, and `names` names them and groups them into series. For one media file,
`measuring` joins the facts from `header`, `packets` and `content`. Those read what `probing`
(ffprobe), `decoding` (ffmpeg) and `declared` (the container itself) found. `jpegs` takes frames to
look at, which are no part of a fingerprint.
"""

from corpus_tasks.media.fingerprint.folders import fingerprint_outputs

__all__ = ["fingerprint_outputs"]
