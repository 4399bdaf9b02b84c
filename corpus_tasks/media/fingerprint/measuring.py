"""This module fingerprints one media file, and chooses how much of it to read.

The outputs of a small input, such as a clip or a fixture, are read whole. Those of a large one
are read at their start, in the middle and at the end. The input decides, so that what two builds
made of it is measured alike.
"""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from operator import call
from pathlib import Path
from typing import NamedTuple

from corpus_tasks.media.fingerprint import content
from corpus_tasks.media.fingerprint.decoding import Decoded, Excerpt, decode
from corpus_tasks.media.fingerprint.header import (
    Facts,
    container_of,
    file_facts,
    kind_of,
    number,
    playable_streams,
    track_facts,
)
from corpus_tasks.media.fingerprint.packets import (
    Originals,
    OutputPacket,
    continuity_facts,
    frame_rate,
    packets_by_stream,
    span,
)
from corpus_tasks.media.fingerprint.probing import Report, probe
from corpus_tasks.model.outputs import Media


class _Budget(NamedTuple):
    """The limits within which a file is read whole. Its pictures need fit only one of theirs."""

    packets: int
    frames: int
    pixels: int


class _End(NamedTuple):
    """The time at which a track ends."""

    time: float
    is_early: bool = False  # It ends before `time`, and no more is known than that.


_SMALL_BYTES = 16 << 20
_SMALL_INPUT = _Budget(packets=100_000, frames=300, pixels=300_000_000)
# An input of more bytes or pixels is still small if it is short, as a clip of a 4K film is.
_SHORT_SECONDS = 30
_SHORT_INPUT = _SMALL_INPUT._replace(frames=2_000)
_LARGE_INPUT_PACKETS = 2_000
# These are well above the inputs' limits, so that only a faulty output reaches them.
_OUTPUT = _Budget(packets=400_000, frames=5_000, pixels=1_500_000_000)
_OUTPUT_BYTES = 2 << 30

_EXCERPT_SECONDS = 3
_LATER_EXCERPT = 0.6  # of the length
_HEAD_PACKETS = 600
_TAIL_SECONDS = 5
_TAIL_PACKETS = 20_000
# An output's first packets are among those that were read of a large input, in any interleaving.
_COMPARED_PACKETS = 24
# This many of one run's outputs are measured. Any further file is only listed.
_MOST_FILES = 64
_SNIFFED_BYTES = 4096
_SUBTITLE_SIGNS = (b"-->", b"[Script Info]", b"Scenarist_SCC")
_TEXT_BYTES = bytes(range(32, 256)) + b"\t\n\r\f\b\x1b"

_Packets = Mapping[int, list[OutputPacket]]
# This takes a file's fingerprint with a few of its frames, as JPEG.
KeepFrames = Callable[[Media, Sequence[bytes]], None]
# This returns what the function gives for the file, and may know that without calling it.
ThroughCache = Callable[[Callable[[Path], Media | None], Path], Media | None]


class Measurer:
    """A measurer of one run's outputs. It reads the input once, and only if an output is media."""

    def __init__(
        self,
        source: Path,
        keep_frames: KeepFrames | None = None,
        through_cache: ThroughCache = call,
    ) -> None:
        self._source = source
        self._keep_frames = keep_frames
        self._through_cache = through_cache
        self._files_left = _MOST_FILES

    def admits(self, count: int) -> bool:
        """Return whether this many more files may be measured, and if so count them."""
        if count > self._files_left:
            return False
        self._files_left -= count
        return True

    def measure(self, path: Path) -> Media | None:
        """Return the fingerprint of a regular file, or None if it is not media."""
        return self._through_cache(self._measure, path)

    def _measure(self, path: Path) -> Media | None:
        with _without_name(path) as file:
            whole = self._input_is_small and path.stat().st_size <= _OUTPUT_BYTES
            report = probe(file, f"%+#{_OUTPUT.packets if whole else _HEAD_PACKETS}")
            if not report:
                return None
            return self._fingerprint(file, report, whole=whole and _fits(report, _OUTPUT))

    @cached_property
    def _input(self) -> Report:
        is_light = self._source.stat().st_size <= _SMALL_BYTES
        with _without_name(self._source) as file:
            report = probe(file, f"%+#{_SMALL_INPUT.packets if is_light else _LARGE_INPUT_PACKETS}")
            if not is_light and _is_short(report):
                return probe(file, f"%+#{_SHORT_INPUT.packets}")
            return report

    @cached_property
    def _input_is_small(self) -> bool:
        if _is_short(self._input):
            return _fits(self._input, _SHORT_INPUT)
        return self._source.stat().st_size <= _SMALL_BYTES and _fits(self._input, _SMALL_INPUT)

    @cached_property
    def _originals(self) -> Originals:
        return Originals(self._input)

    def _fingerprint(self, file: Path, report: Report, *, whole: bool) -> Media:
        streams, packets = playable_streams(report), packets_by_stream(report)
        played = [stream for stream in streams if kind_of(stream) in ("video", "audio")]
        spans = filter(None, (span(packets[stream["index"]]) for stream in played))
        origin = min((start for start, _ in spans), default=0)
        present = [stream for stream in played if packets[stream["index"]]]
        if whole:
            ends, decodes = _ends(packets), [decode(file, present, None)]
        else:
            ends, decodes = _read_excerpts(file, report, present, origin)

        tracks = []
        for stream, facts in zip(streams, track_facts(file, report), strict=True):
            index, kind = stream["index"], kind_of(stream)
            own = packets[index]
            if whole or stream in present:
                compared = own if whole else own[:_COMPARED_PACKETS]
                facts.update(self._originals.copying_facts(container_of(report), stream, compared))
                facts.update(_timing_facts(kind, own, origin, ends.get(index)))
                facts.update(_content_facts(kind, index, decodes))
            tracks.append(facts | (continuity_facts(kind, own) if whole else {}))
        # After a seek a decoder complains of the pictures that it has missed.
        more = {"whole": whole, "start": round(origin, 2), "decode_errors": decodes[0].has_errors}
        media = Media.model_validate(file_facts(report) | more | {"tracks": tracks})
        if self._keep_frames and decodes[0].jpegs:
            self._keep_frames(media, decodes[0].jpegs)
        return media


@contextmanager
def _without_name(path: Path) -> Iterator[Path]:
    """Yield a link to the file, so that ffmpeg infers nothing from its name or its neighbours."""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "media")
        link.symlink_to(path.absolute())
        yield link


def may_be_media(path: Path) -> bool:
    """Return whether a regular file is worth probing. A log or other plain text is not."""
    with path.open("rb") as file:
        head = file.read(_SNIFFED_BYTES)
    is_binary = head.translate(None, _TEXT_BYTES) or head.startswith((b"YUV4", b"P5", b"P6", b"P7"))
    return bool(is_binary) or any(sign in head for sign in _SUBTITLE_SIGNS)


def _seconds(report: Report) -> float:
    return number(report.get("format", {}).get("duration")) or 0


def _is_short(report: Report) -> bool:
    return 0 < _seconds(report) <= _SHORT_SECONDS


def _fits(report: Report, budget: _Budget) -> bool:
    areas = {s["index"]: s.get("width", 0) * s.get("height", 0) for s in playable_streams(report)}
    packets = report.get("packets", ())
    pictures = [area for packet in packets if (area := areas.get(packet["stream_index"]))]
    is_light = len(pictures) <= budget.frames or sum(pictures) <= budget.pixels
    return is_light and len(packets) < budget.packets


def _ends(packets: _Packets) -> dict[int, _End]:
    return {index: _End(found[1]) for index, own in packets.items() if (found := span(own))}


def _read_excerpts(
    file: Path, report: Report, streams: Sequence[Report], origin: float
) -> tuple[dict[int, _End], list[Decoded]]:
    """Return when each track ends, and the decodes of the first excerpt and of a later one."""
    decodes = [decode(file, streams, Excerpt(0, _EXCERPT_SECONDS))]
    seconds = _seconds(report)
    if len(report.get("packets", ())) < _HEAD_PACKETS:
        ends = _ends(packets_by_stream(report))
        lasting = list(streams)
    elif seconds:
        ends, last = _read_tail(file, streams, origin + seconds)
        if last is not None and all(end.is_early for end in ends.values()):
            # The header claims more than there is, or counts a subtitle that outlasts the film.
            ends, seconds = _read_tail(file, streams, last)[0], last - origin
        # ffmpeg would read on to the end of the file in search of a track that is over.
        lasting = [stream for stream in streams if not ends[stream["index"]].is_early]
    else:
        return {}, decodes
    if seconds > _EXCERPT_SECONDS:
        decodes.append(decode(file, lasting, Excerpt(_LATER_EXCERPT * seconds, _EXCERPT_SECONDS)))
    return ends, decodes


def _read_tail(
    file: Path, streams: Sequence[Report], end: float
) -> tuple[dict[int, _End], float | None]:
    """Return when each track ends, judged by the seconds before `end`, and the last time seen."""
    early = _End(max(end - _TAIL_SECONDS, 0), is_early=True)
    found = _ends(packets_by_stream(probe(file, f"{early.time:.3f}%+#{_TAIL_PACKETS}")))
    indexes = [stream["index"] for stream in streams]
    # How much earlier the reading began depends on the keyframes, so nothing earlier counts.
    ends = {index: max(found.get(index, early), early) for index in indexes}
    return ends, max((found[index].time for index in indexes if index in found), default=None)


def _timing_facts(
    kind: str, packets: Sequence[OutputPacket], origin: float, end: _End | None
) -> Facts:
    if kind == "data" or not (found := span(packets)):
        return {}
    return {
        "start": round(found[0] - origin, 2),
        "seconds": None if end is None else round(end.time - found[0], 2),
        "ends_early": bool(end and end.is_early),
        "frame_rate": frame_rate(packets) if kind == "video" else None,
    }


def _content_facts(kind: str, index: int, decodes: Sequence[Decoded]) -> Facts:
    if kind == "video":
        captions = any(index in decoded.captioned for decoded in decodes)
        frames = [decoded.frames.get(index, []) for decoded in decodes]
        return content.picture_facts(frames) | {"captions": captions}
    if kind == "audio":
        return content.sound_facts([decoded.chunks.get(index, []) for decoded in decodes])
    return {}
