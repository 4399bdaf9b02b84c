"""Measures how much more a file's header claims than the file holds."""

import re
import struct
from pathlib import Path

from corpus_tasks.media.scan.scan import Scan

_DURATION = re.compile(r"^  Duration: (\d+):(\d\d):(\d\d\.\d+),")
_ESTIMATED = re.compile("Estimating duration from bitrate")
# These have no length in a header. ffmpeg takes it from their first and last timestamps.
_CLAIMING_NOTHING = {"mpegts", "mpeg", "ogg"}
# These count their samples. Other headers may give the time at which the file ends.
_COUNTING = {"flac", "mp3", "wav", "aiff"}
_BYTE_ORDERS = {b"RIFF": "<", b"RIFX": ">", b"FORM": ">"}
# A writer that cannot seek back leaves a size of about 2 or 4 GiB, which claims nothing.
_UNKNOWN_SIZES = (range(0x7FFF_F000, 0x8000_0100), range(0xFFFF_F000, 0x1_0000_0000))


def claimed_seconds(scan: Scan) -> float:
    """Return the length in the file's header, or 0 if it has none."""
    if scan.table.container in _CLAIMING_NOTHING or scan.says(_ESTIMATED):
        return 0.0
    # The file's tags come first, and are indented further.
    for message in scan.packet_log():
        if found := _DURATION.match(message.text):
            return int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3])
    return 0.0


def seconds_past_the_end(scan: Scan) -> float:
    """Return how long the header says that the file goes on after its last packet."""
    end = max((timeline.end for timeline in scan.timelines), default=0.0)
    return claimed_seconds(scan) - end - max(scan.table.start, 0)


def missing_seconds(scan: Scan) -> float:
    """Return how much of the claimed length is missing. A late start or a gap may be by design."""
    if scan.table.container not in _COUNTING:
        return seconds_past_the_end(scan)
    return claimed_seconds(scan) - sum(packet.seconds for packet in scan.table.packets())


def claims_more_bytes(file: Path) -> bool:
    """Return whether a WAV, AVI or AIFF file is shorter than it says, which ffmpeg hides."""
    with file.open("rb") as stream:
        head = stream.read(8)
    if len(head) < 8 or head[:4] not in _BYTE_ORDERS:
        return False
    (size,) = struct.unpack(f"{_BYTE_ORDERS[head[:4]]}I", head[4:])
    # Some writers count the first eight bytes too.
    return size > file.stat().st_size and not any(size in sizes for sizes in _UNKNOWN_SIZES)
