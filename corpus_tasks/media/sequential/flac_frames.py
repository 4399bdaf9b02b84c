"""This module finds the frames of a FLAC file, and gives them other numbers."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.crc import crc8, crc16, crc16_after_zeros
from corpus_tasks.media.sequential.flac_subframes import silent_subframes, subframes_size
from corpus_tasks.media.sequential.walking import matches

LONGEST_HEADER = 16
# This holds 65,535 samples of 33 bits in 8 channels.
_LONGEST_FRAME = 2_200_000
_SYNC = re.compile(rb"\xff[\xf8\xf9]")
_BLOCK_SIZES = (0, 192, 576, 1152, 2304, 4608, 0, 0, *(256 << power for power in range(8)))
_BLOCK_SIZE_BYTES, _RATE_BYTES = {6: 1, 7: 2}, {12: 1, 13: 2, 14: 2}
_DEPTHS = (0, 8, 12, 0, 16, 20, 24, 32)
_MOST_STRAYS = 256


class Frame(NamedTuple):
    """A frame is known by its header. Only its subframes say where it ends."""

    offset: int
    header: bytes
    number: int  # of the frame or, if blocks vary in size, of its first sample
    number_size: int
    samples: int

    @property
    def counts_samples(self) -> bool:
        return bool(self.header[1] & 1)

    @property
    def next_number(self) -> int:
        return self.number + (self.samples if self.counts_samples else 1)

    @property
    def form(self) -> tuple[int, int, int]:
        """Return the codes for blocking, rate and depth, which all frames of a stream share."""
        return self.header[1], self.header[2] & 15, self.header[3] & 15


def parse_frame(data: bytes, offset: int = 0) -> Frame | None:
    """Return the frame with which `data` begins, if its header's checksum is right."""
    if len(data) < 6 or not _SYNC.match(data) or data[3] >> 4 > 10 or data[3] & 1:
        return None
    ones = 8 - (data[4] ^ 0xFF).bit_length()
    size_code, rate_code = data[2] >> 4, data[2] & 15
    if ones in (1, 8) or size_code == 0 or rate_code == 15:
        return None
    number_end = 4 + max(ones, 1)
    size_end = number_end + _BLOCK_SIZE_BYTES.get(size_code, 0)
    end = size_end + _RATE_BYTES.get(rate_code, 0) + 1
    if len(data) < end or crc8(data[:end]):
        return None
    number = data[4] & 0x7F >> ones
    for byte in data[5:number_end]:
        number = number << 6 | byte & 0x3F
    samples = _BLOCK_SIZES[size_code] or int.from_bytes(data[number_end:size_end]) + 1
    return Frame(offset, data[:end], number, number_end - 4, samples)


def find_frames(reader: FileReader, start: int, stop: int, last: Frame | None) -> Iterator[Frame]:
    """Yield the frames from `start` up to `stop`. `last` is the frame before them, if it is known.

    Chance bytes may look like a header, so a frame's number must fit those of its neighbours.
    """
    strays: deque[Frame] = deque(maxlen=_MOST_STRAYS)
    for offset in matches(reader, _SYNC, start, stop):
        if not (frame := parse_frame(reader.read(offset, LONGEST_HEADER), offset)):
            continue
        if last and frame.number == last.next_number:
            yield frame
        elif strays and frame.number == strays[-1].next_number:
            first = strays.pop()
            yield from _ascending(strays, last, first, first.number)
            yield from (first, frame)
        else:
            strays.append(frame)
            continue
        last = frame
        strays.clear()
    if last:
        # No frame is under 10 bytes, so the rest of the file has room for only so many.
        room = (stop - last.offset) // 10 * (last.next_number - last.number)
        yield from _ascending(strays, last, last, last.number + room)


def _ascending(
    strays: Iterable[Frame], last: Frame | None, like: Frame, limit: int
) -> Iterator[Frame]:
    """Yield the lone frames between two damaged places."""
    for frame in strays:
        if frame.form == like.form and (last.next_number if last else 0) <= frame.number < limit:
            yield (last := frame)


def renumbering(
    reader: FileReader, frame: Frame, stop: int, number: int, depth: int
) -> Iterator[tuple[range, bytes]]:
    """Yield the edits that give a frame another number. Its checksum stays as right as it was.

    The next frame that is known is at `stop`. `depth` is the stream's bits to a sample.
    """
    if number == frame.number:
        return
    old, new = frame.header, _numbered_header(frame, number)
    start = frame.offset + len(old)
    yield range(frame.offset, start), new
    body = reader.read(start, max(min(stop - start, _LONGEST_FRAME), 0))
    size = subframes_size(body, frame.samples, *_channels_and_depth(frame, depth))
    if size is None or size + 2 > len(body):
        return
    # Where other bytes follow, the frame may be damaged and only seem to end here.
    if size + 2 == len(body) or not crc16(old + body[: size + 2]):
        change = crc16_after_zeros(crc16(old) ^ crc16(new), size)
        checksum = int.from_bytes(body[size : size + 2]) ^ change
        yield range(start + size, start + size + 2), checksum.to_bytes(2)


def silent_frame(like: Frame, number: int, depth: int) -> bytes:
    """Return a frame of silence that is as long as `like`, in about a dozen bytes."""
    data = _numbered_header(like, number) + silent_subframes(*_channels_and_depth(like, depth))
    return data + crc16(data).to_bytes(2)


def _channels_and_depth(frame: Frame, depth: int) -> tuple[int, int]:
    return frame.header[3] >> 4, _DEPTHS[frame.header[3] >> 1 & 7] or depth


def _numbered_header(frame: Frame, number: int) -> bytes:
    header = frame.header[:4] + _coded(number) + frame.header[4 + frame.number_size : -1]
    return header + bytes([crc8(header)])


def _coded(number: int) -> bytes:
    """Return a number of up to 36 bits in the manner of UTF-8."""
    if number < 0x80:
        return bytes([number])
    size = min((number.bit_length() + 3) // 5, 7)
    sixes = [number >> 6 * place & 0x3F for place in reversed(range(size))]
    return bytes([0xFF00 >> size & 0xFF | sixes[0], *(0x80 | six for six in sixes[1:])])
