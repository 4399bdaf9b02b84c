"""A PlexCleaner sidecar of schema 5, as its `createsidecar` would write it."""

import base64
import hashlib
import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path

from corpus_tasks.stages.exports.commands import FFPROBE, MEDIAINFO, MKVMERGE
from corpus_tasks.stages.exports.scrubbing import NEUTRAL_DAY

SIDECAR_SUFFIX = ".PlexCleaner"

_HASH_WINDOW = 64 * 1024
_RAW_DEFLATE = -15


def sidecar(media: Path, reports: Mapping[str, bytes], versions: Mapping[str, str]) -> bytes:
    """Return the sidecar's bytes. `reports`, which must be scrubbed, and `versions` are by tool."""
    fields = {
        "SchemaVersion": 5,
        "State": 0,
        "MediaHash": _media_hash(media),
        "FfProbeToolVersion": versions[FFPROBE],
        "MkvMergeToolVersion": versions[MKVMERGE],
        "MediaLastWriteTimeUtc": f"{NEUTRAL_DAY}T00:00:00Z",
        "MediaLength": media.stat().st_size,
        "FfProbeInfoData": _compressed(reports[FFPROBE]),
        "MkvMergeInfoData": _compressed(reports[MKVMERGE]),
        "MediaInfoToolVersion": versions[MEDIAINFO],
        "MediaInfoData": _compressed(reports[MEDIAINFO]),
    }
    return json.dumps(fields, indent=2).encode() + b"\n"


def _compressed(report: bytes) -> str:
    return base64.b64encode(zlib.compress(report, wbits=_RAW_DEFLATE)).decode()


def _media_hash(media: Path) -> str:
    """Return the hash of the file's two ends, which for a small file are all of it."""
    with media.open("rb") as stream:
        head = stream.read(_HASH_WINDOW)
        stream.seek(max(len(head), os.fstat(stream.fileno()).st_size - _HASH_WINDOW))
        return base64.b64encode(hashlib.sha256(head + stream.read()).digest()).decode()
