"""Decodes a long file in parts, so that idle cores can share the work.

ffmpeg's own threads would change what it says of a damaged picture. So each part has one thread,
and the parts depend on the file alone: the number of cores decides only how many run at once.

Most long files are not combed. So where a quicker, rougher decode is to be had, that goes first. It
logs the same errors. If it finds combing, the file is decoded again in the usual way.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from corpus_tasks.engine.launcher import RunSteps, Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.scan.combing import CHECKED_IDET, NARROW_IDET
from corpus_tasks.media.scan.overlaps import MIN_FRAME_RATE, OVERLAP_SECONDS, Part, merge_logs
from corpus_tasks.media.scan.packets import Kind
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.steps import AUDIO_CLOCKS, DECODE, VIDEO_CLOCKS, decode_step
from corpus_tasks.media.scan.timeline import Timeline

# A long file has at least this many bytes and frames. Clips and fixtures have fewer.
LONG_BYTES, LONG_FRAMES = 32 << 20, 3000
_MAX_PARTS = 16
# A decode starts at a keyframe if it seeks to this many seconds after it. With an index, ffmpeg
# aims a little early and takes the keyframe before. Without one, it starts where it lands.
# AVI is left out: it stores no times, so after a lost chunk a seek would date frames differently.
_SEEK_SECONDS = {"matroska": 0.2, "mov": 0.2, "mpegts": -0.5}
# The loop filter of these codecs only smooths the picture. It reads no data, so it finds no errors.
_SMOOTHED, _UNSMOOTHED = {"h264", "hevc"}, ("-skip_loop_filter", "all")
# idet is four times slower beyond 8 bits. Only there does it pay to narrow the picture first.
_DEEP_PICTURE = re.compile(r"Stream #\S+ Video: .*p1\d[lb]e\b")
_FIELD_ORDER = re.compile(r"Stream #\S+ Video: .*\b(?:top|bottom) (?:coded )?first")


def whole_decode(view: View) -> Step:
    """Return the step that decodes a file and measures its combing. It follows the packet scan."""
    return replace(decode_step(view.alias, CHECKED_IDET), instead=partial(_decode, view))


def _decode(view: View, logs: Path, run: RunSteps) -> int:
    scan = Scan(RawOutput(logs, view, {}, 0))
    videos = scan.timelines_of(Kind.VIDEO) if scan.table.size >= LONG_BYTES else []
    if not videos or videos[0].packets < LONG_FRAMES:
        return run([decode_step(view.alias, CHECKED_IDET)])[0]
    if videos[0].stream.codec in _SMOOTHED and not scan.says(_FIELD_ORDER):
        combing = NARROW_IDET if scan.says(_DEEP_PICTURE) else CHECKED_IDET
        code = _LongDecode(scan, run, combing, _UNSMOOTHED).write_logs()
        if not Scan(scan.raw).frames.combing.spans:
            return code
    return _LongDecode(scan, run).write_logs()


@dataclass(frozen=True, slots=True)
class _LongDecode:
    """One way to decode a long file, whose packets have been scanned."""

    scan: Scan
    run: RunSteps
    combing: str = CHECKED_IDET
    options: Sequence[str] = ()

    def write_logs(self) -> int:
        """Decode the file, in parts if they agree and else whole, and return the exit code."""
        if (joints := _joints(self.scan)) and self._in_parts(joints):
            return 0
        return self.run([self._step(Part(DECODE, None, None))])[0]

    def _in_parts(self, joints: list[float]) -> bool:
        scan = self.scan
        edges = pairwise([None, *(scan.table.start + joint for joint in joints), None])
        parts = [Part(f"part-{number}", *ends) for number, ends in enumerate(edges)]
        clocks = {VIDEO_CLOCKS[0], *AUDIO_CLOCKS[: len(scan.timelines_of(Kind.AUDIO))]}
        try:
            codes = self.run([*map(self._step, parts)])
            return not any(codes) and merge_logs(scan.raw, parts, clocks, into=DECODE)
        finally:
            for log in scan.raw.folder.glob("part-*"):
                log.unlink()

    def _step(self, part: Part) -> Step:
        options = [*self.options]
        start = first = self.scan.table.start
        if part.begin is not None:
            start = part.begin + _SEEK_SECONDS[_container(self.scan)]
            options += ["-ss", f"{start - first:.3f}"]
        if part.end is not None:
            options += ["-t", f"{part.end + OVERLAP_SECONDS - start:.3f}"]
        return replace(decode_step(self.scan.raw.view.alias, self.combing, options), name=part.name)


def _joints(scan: Scan) -> list[float]:
    """Return the keyframes at which further parts begin, spread evenly over the video."""
    video = scan.timelines_of(Kind.VIDEO)[0]
    if not _can_divide(scan, video):
        return []
    # Each joint costs a few seconds of decoding, so a file needs four times the length to double.
    count = 2
    while count < _MAX_PARTS and video.packets >= LONG_FRAMES * count**2:
        count *= 2
    start, length = video.first.shown, video.end - video.first.shown
    ideal = (start + length * part / count for part in range(1, count))
    nearest = {min(video.keyframes, key=lambda key: abs(key - at)) for at in ideal}
    tracks = [each for kind in Kind for each in scan.timelines_of(kind)]
    return sorted(key for key in nearest if all(_plays_around(key, each) for each in tracks))


def _can_divide(scan: Scan, video: Timeline) -> bool:
    """Return whether a time names one place in the file, and each track has a clock of its own."""
    kinds = [stream.kind for stream in scan.table.streams.values() if stream.kind in tuple(Kind)]
    audios = scan.timelines_of(Kind.AUDIO)
    return (
        _container(scan) in _SEEK_SECONDS
        and len(kinds) == 1 + len(audios) <= 1 + len(AUDIO_CLOCKS)
        and not any(track.clock.resets for track in (video, *audios))
        and video.packets >= MIN_FRAME_RATE * (video.end - video.first.shown)
        and bool(video.keyframes)
    )


def _plays_around(joint: float, track: Timeline) -> bool:
    reach = OVERLAP_SECONDS + 1
    return any(start < joint - reach and joint + reach < end for start, end in track.spans)


def _container(scan: Scan) -> str:
    return scan.table.container.partition(",")[0]
