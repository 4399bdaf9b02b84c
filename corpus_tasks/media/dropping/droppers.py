"""This module says which droppers suit a container."""

from corpus_tasks.media.dropping import flac, id3, matroska, mp4, remux, tail, transport
from corpus_tasks.media.dropping.parts import Dropper
from corpus_tasks.media.remux.remux_input import MATROSKA, MP4

_ID3 = Dropper(id3.parts, id3.write_without)
_REMUX = Dropper(remux.parts, remux.write_without)
_DROPPERS = {
    MATROSKA: (Dropper(matroska.parts, matroska.write_without), _REMUX),
    MP4: (Dropper(mp4.parts, mp4.write_without), _REMUX),
    "mpegts": (Dropper(transport.parts, transport.write_without), _REMUX),
    # A remux of FLAC keeps the old length and checksum in the header.
    "flac": (_ID3, Dropper(flac.parts, flac.write_without)),
    "mp3": (_ID3, _REMUX),
    "aac": (_ID3, _REMUX),
    "": (Dropper(tail.parts, tail.write_without),),
}


def droppers_for(container: str) -> tuple[Dropper, ...]:
    """Return the droppers for this container. Those that keep the file's own bytes come first."""
    return _DROPPERS.get(container, (_REMUX,))
