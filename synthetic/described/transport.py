"""This module reads and edits a transport stream that ffmpeg has just written, and so is whole."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from media_common.mpeg_crc import mpeg_crc32
from synthetic.bitstream.dolby_vision import record
from synthetic.described.tracks import AnyTrack, DataTrack, VideoTrack
from synthetic.errors import BadRecipe

SIZE = 188
_M2TS_PREFIX = 4
_PROGRAM_MAP = b"\0\2"  # A pointer field, and the table's id.
_FIRST_DATA_PID = 0x1F00
_CUE_REGISTRATION = b"\5\4CUEI"
# Each has its stream type and its descriptors (ISO/IEC 13818-1, 2.4.4 and 2.6).
_DATA_STREAMS = {
    "scte_35": (0x86, b""),
    "timed_id3": (0x15, b"\x26\x0d\xff\xffID3 \xffID3 \0\x0f"),
    "klv": (0x06, b"\5\4KLVA"),
    "bin_data": (0x06, b""),
    "dvb_teletext": (0x06, b"\x56\5eng\x09\0"),
    "unknown": (0x89, b""),
}


class TransportPacket(NamedTuple):
    span: range  # With the prefix of M2TS.
    pid: int
    starts_unit: bool
    payload: range


def transport_packets(data: bytes) -> Iterator[TransportPacket]:
    prefix = 0 if data[0] == data[SIZE] == ord("G") else _M2TS_PREFIX
    for at in range(prefix, len(data) - SIZE + 1, prefix + SIZE):
        adaptation = 1 + data[at + 4] if data[at + 3] & 0x20 else 0
        yield TransportPacket(
            range(at - prefix, at + SIZE),
            int.from_bytes(data[at + 1 : at + 3]) & 0x1FFF,
            bool(data[at + 1] & 0x40),
            range(at + 4 + adaptation, at + SIZE),
        )


def with_declarations(muxed: bytes, tracks: Sequence[AnyTrack]) -> bytes:
    """Return the stream with its data tracks and Dolby Vision in each program map table."""
    if not any(isinstance(track, DataTrack) or _dolby(track) for track in tracks):
        return muxed
    data = bytearray(muxed)
    for packet in transport_packets(muxed):
        payload = muxed[packet.payload.start : packet.payload.stop]
        if packet.starts_unit and payload.startswith(_PROGRAM_MAP):
            table = b"\0" + _program_map(payload[1:], tracks)
            if len(table) > len(payload):
                raise BadRecipe("so many tracks do not fit into one packet of the program map")
            data[packet.payload.start : packet.payload.stop] = table.ljust(len(payload), b"\xff")
    return bytes(data)


def _program_map(section: bytes, tracks: Sequence[AnyTrack]) -> bytes:
    at = 12 + _length(section[10:12])
    descriptors, entries = section[12:at], b""
    for number, track in enumerate(tracks):
        if isinstance(track, DataTrack):
            kind, own = _DATA_STREAMS[track.codec]
            entries += bytes([kind]) + (0xE000 | _FIRST_DATA_PID + number).to_bytes(2) + _sized(own)
            descriptors += _CUE_REGISTRATION * (track.codec == "scte_35")
        else:
            end = at + 5 + _length(section[at + 3 : at + 5])
            entries += section[at : at + 3] + _sized(section[at + 5 : end] + _dolby(track))
            at = end
    body = section[3:10] + _sized(descriptors) + entries
    table = section[:1] + (0xB000 | len(body) + 4).to_bytes(2) + body
    return table + mpeg_crc32(table).to_bytes(4)


def _dolby(track: AnyTrack) -> bytes:
    """Return the track's Dolby Vision descriptor, if any. It begins as MP4's record does."""
    if not (isinstance(track, VideoTrack) and (dolby := track.dolby_vision)):
        return b""
    return b"\xb0\5" + record(dolby.profile, dolby.level, dolby.compatibility)[1][:5]


def _length(field: bytes) -> int:
    return int.from_bytes(field) & 0xFFF


def _sized(descriptors: bytes) -> bytes:
    return (0xF000 | len(descriptors)).to_bytes(2) + descriptors
