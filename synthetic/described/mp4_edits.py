"""These edits give an MP4 that ffmpeg wrote what no version of it writes, or not every version."""

import struct
from collections.abc import Mapping
from itertools import accumulate, groupby, pairwise

from media_common.mp4_boxes import BoxLocation, find_all, header, walk_inside
from synthetic.bitstream.dolby_vision import record
from synthetic.described.media_file import MediaFile
from synthetic.described.tracks import DataTrack, DolbyVision, VideoTrack
from synthetic.errors import BadRecipe

_TABLES = (b"mdia", b"minf", b"stbl")
_BEFORE_ENTRIES = 8  # A table begins with a version, flags, and a count.
_MATRIX = 40  # In a `tkhd` of version 0.
_ONE = 1 << 16
_COSINE_AND_SINE = {90: (0, 1), 180: (-1, 0), 270: (0, -1)}
_COARSEST_TIMESCALE = 10_000
_TIMECODE_RATE = 24


def timescale(track: VideoTrack) -> int:
    """Return a number of ticks a second in which each of the track's frames is a whole number."""
    rate = track.frame_rate.numerator
    return rate * -(-_COARSEST_TIMESCALE // rate)


def finished(muxed: bytes, file: MediaFile) -> bytes:
    """Return the file with its tracks turned, tagged, emptied, or made data."""
    data = bytearray(muxed)
    traks = find_all(muxed, b"moov", b"trak")
    if len(traks) < len(file.tracks):
        raise BadRecipe("a track has no packets left: set `empty` for that")
    for track, trak in zip(file.tracks, traks, strict=False):
        entry = _sample_entry(muxed, trak)
        if isinstance(track, DataTrack):
            _make_data(data, trak, entry, track.codec.encode())
        if isinstance(track, VideoTrack) and track.tag:
            _put(data, entry.start + 4, track.tag.encode())
        if isinstance(track, VideoTrack) and track.rotation:
            cosine, sine = (each * _ONE for each in _COSINE_AND_SINE[track.rotation])
            matrix = struct.pack(">5i", cosine, -sine, 0, sine, cosine)
            _put(data, _only(muxed, trak, b"tkhd").body + _MATRIX, matrix)
        if track.empty:
            _empty(data, trak)
    result = bytes(data)
    for number, track in enumerate(file.tracks):
        # ffmpeg copies the record into no other member of the family.
        if isinstance(track, VideoTrack) and track.dolby_vision and file.container != "mp4":
            result = with_dolby_record(result, number, track.dolby_vision)
    return result


def with_dolby_record(data: bytes, track: int, dolby: DolbyVision) -> bytes:
    """Return an unfragmented file in which this track declares Dolby Vision."""
    (place,) = find_all(data, b"moov")
    moov = data[place.start : place.end]
    entry = _sample_entry(moov, find_all(moov, b"moov", b"trak")[track])
    kind, body = record(dolby.profile, dolby.level, dolby.compatibility)
    moov = _with_body(moov, entry, moov[entry.body : entry.end] + header(kind, len(body)) + body)
    return data[: place.start] + _pointing_anew(moov, place, data) + data[place.end :]


def retimed(data: bytes, moves: Mapping[int, Mapping[int, int]]) -> tuple[range, bytes]:
    """Return the place of `moov`, and one in which each track's samples are moved by ticks."""
    if find_all(data, b"moof"):
        raise BadRecipe("the packets of a fragmented MP4 cannot be retimed")
    (place,) = find_all(data, b"moov")
    moov = data[place.start : place.end]
    for track, ticks in moves.items():
        table = _only(moov, find_all(moov, b"moov", b"trak")[track], *_TABLES, b"stts")
        runs = struct.iter_unpack(">II", moov[table.body + _BEFORE_ENTRIES : table.end])
        times = accumulate((step for count, step in runs for _ in range(count)), initial=0)
        moved = [time + ticks.get(sample, 0) for sample, time in enumerate(times)]
        steps = [(later - earlier) % (1 << 32) for earlier, later in pairwise(moved)]
        entries = [struct.pack(">II", len([*run]), step) for step, run in groupby(steps)]
        moov = _with_body(moov, table, struct.pack(">II", 0, len(entries)) + b"".join(entries))
    return range(place.start, place.end), _pointing_anew(moov, place, data)


def _pointing_anew(moov: bytes, place: BoxLocation, data: bytes) -> bytes:
    """Return the `moov` that is to take `place`, with the offsets that the media will then have."""
    growth = len(moov) - (place.end - place.start) if place.end < len(data) else 0
    shifted = bytearray(moov)
    for table in find_all(moov, b"moov", b"trak", *_TABLES, b"stco"):
        for at in range(table.body + _BEFORE_ENTRIES, table.end, 4):
            _add(shifted, at, growth)
    return bytes(shifted)


def _make_data(data: bytearray, trak: BoxLocation, entry: BoxLocation, tag: bytes) -> None:
    handler = _only(bytes(data), trak, b"mdia", b"hdlr")
    _put(data, handler.body + 8, b"tmcd" if tag == b"tmcd" else b"meta")
    _put(data, entry.start + 4, tag)
    # These are a timecode's flags, its ticks a second and a frame, and its frames a second.
    timecode = struct.pack(">4xIIIB", 0, _TIMECODE_RATE, 1, _TIMECODE_RATE)
    description = timecode if tag == b"tmcd" else b""
    _put(data, entry.body + 8, description.ljust(entry.end - entry.body - 8, b"\0"))


def _empty(data: bytearray, trak: BoxLocation) -> None:
    clean = bytes(data)
    for table in walk_inside(clean, _only(clean, trak, *_TABLES)):
        if table.kind in (b"stts", b"stsc", b"stsz", b"stco"):
            _put(data, table.body, bytes(table.end - table.body))
        elif table.kind != b"stsd":
            _put(data, table.start + 4, b"free")
    for edits in find_all(clean, b"edts", inside=trak):
        _put(data, edits.start + 4, b"free")


def _with_body(data: bytes, box: BoxLocation, body: bytes) -> bytes:
    """Return `data` with a new body for a box of the sample tables, and all sizes to match."""
    edited, growth = bytearray(data), len(body) - (box.end - box.body)
    path = (b"moov", b"trak", *_TABLES, b"stsd")
    outer = (each for depth in range(len(path)) for each in find_all(data, *path[: depth + 1]))
    for each in {box, *(each for each in outer if each.start <= box.start < each.end)}:
        _add(edited, each.start, growth)
    edited[box.body : box.end] = body
    return bytes(edited)


def _sample_entry(data: bytes, trak: BoxLocation) -> BoxLocation:
    table = _only(data, trak, *_TABLES, b"stsd")
    return next(walk_inside(data, table._replace(body=table.body + _BEFORE_ENTRIES)))


def _only(data: bytes, parent: BoxLocation, *path: bytes) -> BoxLocation:
    return find_all(data, *path, inside=parent)[0]


def _put(data: bytearray, at: int, new: bytes) -> None:
    data[at : at + len(new)] = new


def _add(data: bytearray, at: int, amount: int) -> None:
    _put(data, at, (int.from_bytes(data[at : at + 4]) + amount).to_bytes(4))
