"""This module finds the tags that stand before and after the frames of an MP3 or FLAC file."""

from corpus_tasks.media.file_reader import FileReader

_ID3V1, _ENHANCED_ID3V1, _APE_FOOTER = 128, 227, 32


def leading_tags_end(reader: FileReader) -> int:
    """Return the offset after the ID3v2 tags with which the file begins."""
    at = 0
    while (header := reader.read(at, 10)).startswith(b"ID3") and len(header) == 10:
        at += _id3v2_size(header)
    return at


def trailing_tags_start(reader: FileReader, first: int) -> int:
    """Return where the tags begin with which the file ends, which is after the offset `first`."""
    at = reader.size
    while 0 < (size := _last_tag_size(reader, at)) < at - first:
        at -= size
    return at


def _id3v2_size(header: bytes) -> int:
    body = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(header[6:])))
    return body + (20 if header[5] & 0x10 else 10)


def _last_tag_size(reader: FileReader, end: int) -> int:
    longest = _ID3V1 + _ENHANCED_ID3V1
    tail = reader.read(max(end - longest, 0), min(end, longest)).rjust(longest, b"\0")
    if (footer := tail[-_APE_FOOTER:]).startswith(b"APETAGEX"):
        return int.from_bytes(footer[12:16], "little") + (_APE_FOOTER if footer[23] & 0x80 else 0)
    if tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
        return int(tail[-15:-9]) + 15
    if tail[-10:].startswith(b"3DI"):
        return _id3v2_size(tail[-10:])
    if tail[-_ID3V1:].startswith(b"TAG"):
        return longest if tail.startswith(b"TAG+") else _ID3V1
    return 0
