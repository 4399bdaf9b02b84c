"""This module reads from packets when each track starts and ends, and whether it was copied."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from corpus_tasks.media.fingerprint.header import Facts, container_of, kind_of, playable_streams
from corpus_tasks.media.fingerprint.probing import Report

# Another container frames these otherwise, which changes each packet's size by the same amount.
_REFRAMED = ("h264", "hevc", "aac")
_RUN = 6
# Encoding these again loses nothing, and may or may not give the same bytes.
_LOSSLESS = ("pcm_", "flac", "alac", "rawvideo", "png")
# A pause shorter than this is rounding, or a single lost packet.
_LEAST_GAP = 0.05


class OutputPacket(NamedTuple):
    """One packet's time, length, size and checksum."""

    time: float | None
    seconds: float
    size: int
    checksum: str


def packets_by_stream(report: Report) -> Mapping[int, list[OutputPacket]]:
    """Return each stream's played packets in stored order. One with none has an empty list."""
    printed = defaultdict(list)
    for packet in report.get("packets", ()):
        if "D" not in packet.get("flags", ""):  # An edit list discards these.
            printed[packet["stream_index"]].append(packet)
    return defaultdict(list, {index: _packets(found) for index, found in printed.items()})


def _packets(printed: Sequence[Report]) -> list[OutputPacket]:
    clock = "pts_time" if all("pts_time" in packet for packet in printed) else "dts_time"
    return [
        OutputPacket(
            float(packet[clock]) if clock in packet else None,
            float(packet.get("duration_time", 0)),
            int(packet["size"]),
            packet.get("data_hash", ""),
        )
        for packet in printed
    ]


def span(packets: Sequence[OutputPacket]) -> tuple[float, float] | None:
    """Return when the first packet starts and the last one ends, or None if none has a time."""
    timed = [(p.time, p.time + p.seconds) for p in packets if p.time is not None]
    return (min(start for start, _ in timed), max(end for _, end in timed)) if timed else None


def frame_rate(packets: Sequence[OutputPacket]) -> float | None:
    """Return the usual number of pictures in a second. Headers often claim another, or none."""
    times = sorted({packet.time for packet in packets if packet.time is not None})
    steps = [later - earlier for earlier, later in pairwise(times)]
    if len(steps) < 4:
        return None
    # Timestamps are rounded, so one step alone is too coarse.
    usual = median(steps)
    regular = [step for step in steps if step < 1.6 * usual]
    return round(len(regular) / sum(regular), 2)


def continuity_facts(kind: str, packets: Sequence[OutputPacket]) -> Facts:
    """Return the number of packets and the faults in their times. It needs the whole track."""
    facts: Facts = {} if kind in ("audio", "data") else {"packets": len(packets)}
    if kind in ("video", "audio"):
        timed = [(p.time, p.seconds) for p in packets if p.time is not None]
        ordered = sorted(timed)
        steps = [(b - a, seconds) for (a, seconds), (b, _) in pairwise(ordered)]
        # Versions of ffprobe disagree on how long a picture lasts if the frame rate varies.
        usual = median(step for step, _ in steps) if steps and kind == "video" else None
        gap = max((step - (usual or seconds) for step, seconds in steps), default=0)
        # Pictures are stored out of order, but sound never is.
        times = [time for time, _ in (ordered if kind == "video" else timed)]
        facts["longest_gap"] = round(gap, 2) if gap >= _LEAST_GAP else 0
        facts["repeated_timestamps"] = sum(later <= earlier for earlier, later in pairwise(times))
    return facts


class Originals:
    """The input's packets, which tell whether an output's track is a copy."""

    def __init__(self, report: Report) -> None:
        self._container = container_of(report) if report else ""
        self._streams = playable_streams(report)
        self._packets = packets_by_stream(report)

    def copying_facts(
        self, container: str, stream: Report, packets: Sequence[OutputPacket]
    ) -> Facts:
        """Return how much of a track is copied from the input, and from which of its tracks."""
        codec, kind = stream.get("codec_name", ""), kind_of(stream)
        if not packets or kind == "data" or codec.startswith(_LOSSLESS):
            return {}
        ways = [_checksums]
        if container != self._container and codec in _REFRAMED:
            ways.append(_size_patterns)
        share, label = 0.0, ""
        of_its_kind = (original for original in self._streams if kind_of(original) == kind)
        for number, original in enumerate(of_its_kind, 1):
            for marks in ways if original.get("codec_name") == codec else ():
                wanted, held = marks(packets), set(marks(self._packets[original["index"]]))
                found = sum(mark in held for mark in wanted) / max(len(wanted), 1)
                if found > share:
                    share, label = found, f"{kind} {number}"
        return {"copied": round(100 * share), "copied_from": label}


def _checksums(packets: Sequence[OutputPacket]) -> Sequence[Hashable]:
    return [(packet.size, packet.checksum) for packet in packets]


def _size_patterns(packets: Sequence[OutputPacket]) -> Sequence[Hashable]:
    """Return each run of changes in size, except those so even that any encoder gives them."""
    changes = [later.size - earlier.size for earlier, later in pairwise(packets)]
    runs = (tuple(changes[at : at + _RUN]) for at in range(len(changes) - _RUN + 1))
    return [run for run in runs if len(set(run)) > _RUN // 2]
