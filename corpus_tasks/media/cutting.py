"""This module lists the ways to cut a clip, and says which of them suit a file.

Splicing keeps the sample's own bytes, so it goes first where it knows the container. A remux
repairs some defects and adds others. The remuxers differ in which, and the gate picks one.
"""

from collections.abc import Sequence
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media import generic_splice
from corpus_tasks.media.byte_ranges import copy_ranges
from corpus_tasks.media.inventory import Inventory
from corpus_tasks.media.matroska import splice as matroska
from corpus_tasks.media.mp4 import splice as mp4
from corpus_tasks.media.remux.remux_input import MATROSKA, MP4
from corpus_tasks.media.remux.remuxers import REMUXERS
from corpus_tasks.media.sequential import avi, flac, flv, mp3, mpeg_ps, ogg, wav
from corpus_tasks.media.timed_splicing import TIMED_SPLICERS, Splicer
from corpus_tasks.media.transport import splice as transport
from corpus_tasks.model.methods import Method
from corpus_tasks.model.windows import Window

SPLICERS: dict[str, Splicer] = {
    MATROSKA: matroska.splice,
    "mpegts": transport.splice,
    MP4: mp4.splice,
    "avi": avi.splice,
    "flac": flac.splice,
    "flv": flv.splice,
    "mp3": mp3.splice,
    "mpeg": mpeg_ps.splice,
    "ogg": ogg.splice,
    "wav": wav.splice,
    **dict.fromkeys(generic_splice.CONTAINERS, generic_splice.splice),
}

_BY_MKVMERGE = (Method.MKVMERGE, Method.MKVMERGE_NOIETF)
_BY_FFMPEG = (Method.FFMPEG, Method.FFMPEG_FIXIETF, Method.FFMPEG_TAGS)
_MP4_SUFFIXES = {".mp4", ".m4v", ".m4a", ".m4b", ".mov", ".qt", ".3gp", ".3g2", ".f4v"}


def methods_for(inventory: Inventory, *, decode_errors: bool, name: str = "") -> tuple[Method, ...]:
    """Return the methods worth trying on a sample, best first, as named for a head clip.

    `name` is the sample's. Its suffix never decides the container that a clip gets.
    """
    if not inventory.has_packets:
        return ()
    splicing = (Method.SPLICE,) if inventory.container in SPLICERS else ()
    if inventory.container == MATROSKA:
        # mkvmerge keeps the timestamp faults that ffmpeg mends, but rewrites damaged frames.
        remuxing = _BY_FFMPEG + _BY_MKVMERGE if decode_errors else _BY_MKVMERGE + _BY_FFMPEG
        return splicing + remuxing
    if inventory.container == MP4 and name and Path(name).suffix.lower() not in _MP4_SUFFIXES:
        # The same remux as `ffmpeg`, by the name that tells a catalog's reader what the sample is.
        return (Method.ARTIFICIAL_CONTAINER, *splicing)
    if inventory.container == "flac":
        # New frame numbers can change the error of a decoder that reads on past some damage.
        return (*splicing, Method.SPLICE_TIMED, Method.FFMPEG)
    if generic_splice.is_the_only_splicer(inventory):
        return (Method.FFMPEG, *splicing)  # Only the remux gives a clip a true header and clock.
    return (*splicing, Method.FFMPEG)


def cut(
    source: Path, inventory: Inventory, method: Method, windows: Sequence[Window], target: Path
) -> tuple[Window, ...]:
    """Write `windows` of `source` to `target`, and return the spans that were really kept.

    The same call always gives the same bytes. Windows are sorted and disjoint, and may run past the
    end. `target` has a plain name, in a folder of its own that also takes temporary files.
    """
    if not windows:
        raise CannotCut("there is no window to cut")
    if method is Method.SPLICE and inventory.container in SPLICERS:
        return SPLICERS[inventory.container](source, windows, target)
    if method is Method.SPLICE_TIMED and inventory.container in TIMED_SPLICERS:
        return TIMED_SPLICERS[inventory.container](source, windows, target)
    if method is Method.BYTES:
        return copy_ranges(source, windows, target)
    remuxer = REMUXERS.get(method.at_head)
    if remuxer is None or not remuxer.suits(inventory.container):
        raise CannotCut(f"{method} does not cut {inventory.container or 'what is not media'}")
    return remuxer.cut(source, windows, target)
