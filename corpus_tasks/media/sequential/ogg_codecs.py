"""This module counts the samples in the packets of the sound codecs that Ogg carries."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.sequential.flac_frames import parse_frame
from corpus_tasks.media.sequential.flac_metadata import STREAM_INFO_SIZE, StreamInfo

FLAC_STREAM_INFO = slice(17, 17 + STREAM_INFO_SIZE)
# The most that a codec needs of the end of its last header.
SETUP_BYTES = 512


class Codec(ABC):
    """A codec is made from the first packet of a logical stream."""

    rate: int  # of the granules
    headers: int  # how many packets come before the sound
    skipped = 0  # the granules at the start that are never played

    def is_header(self, index: int, packet: bytes) -> bool:
        return index < self.headers

    def set_up(self, last_header: bytes) -> None:  # noqa: B027 (Only Vorbis needs it.)
        """Take in the end of the last header."""

    @abstractmethod
    def samples(self, packet: bytes, before: bytes | None) -> int:
        """Return the samples that a packet adds, given the packet before it, if there is one."""


class Vorbis(Codec):
    """A Vorbis packet's mode says whether its block is long, and it overlaps the block before."""

    headers = 3

    def __init__(self, first: bytes) -> None:
        self.rate = int.from_bytes(first[12:16], "little")
        self._sizes = 1 << (first[28] & 15), 1 << (first[28] >> 4)
        self._is_long: list[int] = []

    def set_up(self, last_header: bytes) -> None:
        """Read the modes backwards from the header's end, so as not to parse its codebooks."""
        bits = f"{int.from_bytes(last_header, 'little'):b}"[1:]
        flags: list[int] = []
        # A mode is a flag, 32 zeros and a mapping under 64. The number of modes precedes them.
        for at in range(0, min(len(bits) - 47, 64 * 41), 41):
            if "1" in bits[at : at + 2] + bits[at + 8 : at + 40]:
                break
            flags.insert(0, int(bits[at + 40]))
            if int(bits[at + 41 : at + 47], 2) + 1 == len(flags):
                self._is_long = flags.copy()
        if not self._is_long:
            raise CannotCut("the Vorbis setup header has no modes")

    def samples(self, packet: bytes, before: bytes | None) -> int:
        if before is None or not packet or packet[0] & 1:
            return 0
        is_long, follows_long = self._flags(packet)
        if not is_long:
            follows_long, _ = self._flags(before)
        return (self._sizes[is_long] + self._sizes[follows_long]) // 4

    def _flags(self, packet: bytes) -> tuple[int, int]:
        """Return whether the block is long and, if so, whether it says that the one before is."""
        width = (len(self._is_long) - 1).bit_length()
        mode_and_flag = int.from_bytes(packet[:1]) >> 1
        mode = mode_and_flag % (1 << width) % len(self._is_long)
        return self._is_long[mode], mode_and_flag >> width & 1


class Opus(Codec):
    """An Opus packet's first bytes give the length and the number of its frames."""

    rate, headers = 48_000, 2
    _FRAMES = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4

    def __init__(self, first: bytes) -> None:
        self.skipped = int.from_bytes(first[10:12], "little")

    def samples(self, packet: bytes, before: bytes | None) -> int:
        if not packet:
            return 0
        count = (1, 2, 2, int.from_bytes(packet[1:2]) & 0x3F)[packet[0] & 3]
        return count * self._FRAMES[packet[0] >> 3]


class Flac(Codec):
    """A FLAC packet is a metadata block or a frame."""

    def __init__(self, first: bytes) -> None:
        self.rate = StreamInfo(first[FLAC_STREAM_INFO]).rate

    def is_header(self, index: int, packet: bytes) -> bool:
        return not packet.startswith(b"\xff")

    def samples(self, packet: bytes, before: bytes | None) -> int:
        return frame.samples if (frame := parse_frame(packet)) else 0


class Speex(Codec):
    """All Speex packets are equally long."""

    def __init__(self, first: bytes) -> None:
        self.rate, frame, frames, extra = (
            int.from_bytes(first[at : at + 4], "little") for at in (36, 56, 64, 68)
        )
        self.headers, self._samples = 2 + extra, frame * max(frames, 1)

    def samples(self, packet: bytes, before: bytes | None) -> int:
        return self._samples


_CODECS: dict[bytes, Callable[[bytes], Codec]] = {
    b"\x01vorbis": Vorbis,
    b"OpusHead": Opus,
    b"\x7fFLAC": Flac,
    b"Speex   ": Speex,
}


def codec_of(first: bytes) -> Codec | None:
    """Return the codec that a stream's first packet names, if it is known and has a rate."""
    kinds = (kind for magic, kind in _CODECS.items() if first.startswith(magic))
    codec = next((kind(first.ljust(80, b"\0")) for kind in kinds), None)
    return codec if codec and codec.rate else None
