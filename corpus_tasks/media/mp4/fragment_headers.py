"""This module edits the numbers in a fragmented file's `moov` and `moof` boxes, in place."""

from collections.abc import Callable, Iterator, Mapping

from corpus_tasks.media.mp4.boxes import duration_field, time_field
from corpus_tasks.media.mp4.fragment_choice import Move
from corpus_tasks.media.mp4.track_runs import HAS_BASE_OFFSET
from media_common.mp4_boxes import BoxLocation, find_all

# Smooth Streaming states a fragment's time in a `uuid` box of this type.
_TFXD = bytes.fromhex("6d1d9b0542d544e680e2141daff757b2")
# A declared duration that is this close to the end of the last fragment stands for all of them.
_SAME_LENGTH_SECONDS = 1.0


def sequence_field(moof: bytes) -> slice:
    """Return the place of the fragment's sequence number, which is empty if it has none."""
    found = find_all(moof, b"moof", b"mfhd")
    return slice(found[0].body + 4, found[0].body + 8) if found else slice(0, 0)


def moved_moof(
    moof: bytes, moves: Mapping[int, Move], sequence: int, moved_base: Callable[[int], int]
) -> bytes:
    """Return a `moof` box with its new sequence number, times and base offsets."""
    edited = bytearray(moof)
    _edit(edited, sequence_field(moof), lambda _: sequence)
    for traf in find_all(moof, b"moof", b"traf"):
        for tfhd in find_all(moof, b"tfhd", inside=traf)[:1]:
            flags, track = divmod(int.from_bytes(moof[tfhd.body : tfhd.body + 8]), 1 << 32)
            if flags & HAS_BASE_OFFSET:
                _edit(edited, slice(tfhd.body + 8, tfhd.body + 16), moved_base)
            if track in moves:
                _shift_times(edited, traf, moves[track].shift)
    return bytes(edited)


def shortened_moov(moov: bytes, source_seconds: float, clip_seconds: float) -> bytes:
    """Return a `moov` box whose durations fit the clip. One that claims too much still does."""
    edited = bytearray(moov)
    for place, timescale in _durations(moov):
        ticks = int.from_bytes(moov[place])
        surplus = ticks - source_seconds * timescale
        kept = surplus if surplus > -_SAME_LENGTH_SECONDS * timescale else 0
        if set(moov[place]) != {0xFF}:  # That means "unknown", as 0 does.
            fitted = min(ticks, max(round(clip_seconds * timescale + kept), 1))
            edited[place] = fitted.to_bytes(len(moov[place]))
    return bytes(edited)


def _durations(moov: bytes) -> Iterator[tuple[slice, int]]:
    """Yield the place and the time scale of each duration that a `moov` box declares."""

    def with_timescale(header: BoxLocation) -> tuple[slice, int]:
        place = _duration_of(moov, header)
        return place, int.from_bytes(moov[place.start - 4 : place.start])

    yield from map(with_timescale, find_all(moov, b"moov", b"trak", b"mdia", b"mdhd"))
    for place, timescale in map(with_timescale, find_all(moov, b"moov", b"mvhd")):
        yield place, timescale
        for tkhd in find_all(moov, b"moov", b"trak", b"tkhd"):
            yield _duration_of(moov, tkhd), timescale
        for mehd in find_all(moov, b"moov", b"mvex", b"mehd"):
            yield time_field(moov, mehd), timescale
        for elst in find_all(moov, b"moov", b"trak", b"edts", b"elst"):
            width = 8 if moov[elst.body] else 4
            if (last := elst.end - 2 * width - 4) >= elst.body + 8:
                yield slice(last, last + width), timescale


def _duration_of(data: bytes, box: BoxLocation) -> slice:
    place = duration_field(box.kind, data[box.body])
    return slice(box.body + place.start, box.body + place.stop)


def _shift_times(moof: bytearray, traf: BoxLocation, shift: int) -> None:
    data = bytes(moof)
    smooth = (
        box._replace(body=box.body + len(_TFXD))
        for box in find_all(data, b"uuid", inside=traf)
        if data.startswith(_TFXD, box.body)
    )
    for box in (*find_all(data, b"tfdt", inside=traf), *smooth):
        _edit(moof, time_field(data, box), lambda time: max(time - shift, 0))


def _edit(data: bytearray, place: slice, change: Callable[[int], int]) -> None:
    if old := data[place]:
        data[place] = change(int.from_bytes(old)).to_bytes(len(old))
