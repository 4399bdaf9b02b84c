"""This splicer copies an FLV file's tags from a keyframe on, and moves their times.

A run begins with the latest sequence headers before it, unless the clip has them already.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.clock import RunningClock
from corpus_tasks.media.sequential.flv_metadata import Metadata
from corpus_tasks.media.sequential.flv_tags import AUDIO, SCRIPT, TAGS, VIDEO, Role, Tag
from corpus_tasks.media.sequential.runs import (
    Choice,
    CutPoint,
    Run,
    StopPoint,
    choose_runs,
    kept_windows,
)
from corpus_tasks.media.sequential.walking import edited
from corpus_tasks.model.windows import Window

# Every track that begins with a file or a run does so within these tags and milliseconds.
_OPENING_TAGS, _SKEW = 256, 5000
# A longer step between two frames is a jump, and not a frame's length.
_LONGEST_STEP = 1000
# Where no picture has come for so long, the sound is cut on its own.
_PICTURELESS_SECONDS = 10

_Track = tuple[int, int]
_Headers = dict[tuple[_Track, Role], Tag]


class _State(NamedTuple):
    time: int
    headers: _Headers  # the latest of each track


class _Placed(NamedTuple):
    """A placed run knows how many bytes and milliseconds earlier it comes in the clip."""

    offsets: range
    bytes_earlier: int
    shift: int


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write `windows` of an FLV file to `target`, and return the spans kept."""
    with source.open("rb") as file, target.open("wb") as out:
        reader = FileReader(file)
        script, body = _read_head(reader)
        choice = choose_runs(_cut_points(reader, body), windows)
        kept = kept_windows(choice.runs)
        metadata = Metadata(reader.read(script.start, len(script)))
        index = [
            entry
            for entry in metadata.keyframes()
            if any(int(entry[0]) in run.offsets for run in choice.runs)
        ]
        metadata.put_keyframes(index)  # This settles the tag's size.
        out.writelines(edited(reader, range(body), [(script, bytes(metadata.tag))]))
        writer = _Writer(reader, out, choice.whole.start.state.time)
        placed = [writer.write(run) for run in choice.runs]
        if not choice.is_whole:
            metadata.put_keyframes(list(_moved(index, placed)))
            _fit(metadata, choice, writer, out.tell())
            out.seek(script.start)
            out.write(metadata.tag)
    return kept


def _read_head(reader: FileReader) -> tuple[range, int]:
    """Return where onMetaData is, if anywhere, and where the first audio or video tag is."""
    header = reader.read(0, 9)
    if not header.startswith(b"FLV"):
        raise CannotCut("the file does not begin as FLV does")
    script, at = range(0), int.from_bytes(header[5:]) + 4
    while (tag := TAGS.parse(reader, at)) and tag.kind == SCRIPT and TAGS.parse(reader, tag.stop):
        if not script and b"onMetaData" in reader.read(at, 48):
            script = range(at, tag.stop)
        at = tag.stop
    return script, at


def _first_frames(reader: FileReader, start: int, stop: int) -> list[Tag]:
    """Return the first frame of each track that begins near `start`."""
    firsts: dict[_Track, Tag] = {}
    for tag in islice(TAGS.walk(reader, start, stop), _OPENING_TAGS):
        if tag.role is Role.FRAME:
            firsts.setdefault(tag.track, tag)
    frames = list(firsts.values())
    return [tag for tag in frames if abs(tag.time - frames[0].time) <= _SKEW]


def _cut_points(reader: FileReader, body: int) -> Iterator[CutPoint[_State]]:
    if not (firsts := _first_frames(reader, body, reader.size)):
        raise CannotCut("the file begins with no frames")
    origin = min(tag.time + tag.delay for tag in firsts) / 1000
    clocks: dict[_Track, RunningClock] = defaultdict(RunningClock)
    headers: _Headers = {}
    pictured = 0.0 if any(tag.kind == VIDEO for tag in firsts) else -math.inf
    delay = latest = 0.0
    yield CutPoint(body, 0, _State(min(tag.time for tag in firsts), headers))
    for tag in TAGS.walk(reader, body, reader.size):
        if tag.role is not Role.FRAME:
            headers = _with_header(headers, tag)
        elif (time := clocks[tag.track].read(tag.time / 1000)) is not None and not tag.number:
            ends_run = False  # whether every picture before this one is also shown before it
            if tag.kind == VIDEO:
                pictured, shown = time - origin, time + tag.delay / 1000
                ends_run, latest = shown > latest, shown if tag.is_key else max(shown, latest)
            if tag.is_key and abs(tag.delay) <= _SKEW:
                delay = tag.delay / 1000
            can_start = tag.is_key or time - origin - pictured > _PICTURELESS_SECONDS
            if can_start or ends_run:
                point = CutPoint if can_start else StopPoint
                yield point(tag.offset, time + delay - origin, _State(tag.time, headers))
    end = max(clock.end + (0 if kind == AUDIO else delay) for (kind, _), clock in clocks.items())
    yield CutPoint(reader.size, end - origin, _State(0, headers))


def _with_header(headers: _Headers, tag: Tag) -> _Headers:
    return headers if tag.role is Role.OTHER else headers | {(tag.track, tag.role): tag}


class _Writer:
    """A writer appends runs to a clip, each as early as its tracks allow."""

    def __init__(self, reader: FileReader, out: BinaryIO, origin: int) -> None:
        self.last_keyframe = 0, 0.0  # its offset and seconds in the clip
        self._reader, self._out, self._origin = reader, out, origin
        self._headers: _Headers = {}
        self._times: dict[_Track, int] = {}  # of the last frames written
        self._shown: dict[_Track, int] = {}  # the latest of those near them
        self._steps: dict[_Track, int] = {}

    def write(self, run: Run[_State]) -> _Placed:
        firsts = _first_frames(self._reader, run.start.offset, run.stop.offset)
        shift = min((tag.time - self._earliest_time(tag) for tag in firsts), default=0)
        # Pictures stay whole frames apart, or ffmpeg guesses another frame rate.
        if tag := next((t for t in firsts if t.kind == VIDEO and t.track in self._steps), None):
            shift -= (self._times[tag.track] + shift - tag.time) % self._steps[tag.track]
        start = min((tag.time for tag in firsts), default=shift) - shift
        for slot, tag in run.start.state.headers.items():
            if slot not in self._headers or self._body(self._headers[slot]) != self._body(tag):
                offsets = range(tag.offset, tag.stop)
                self._out.writelines(edited(self._reader, offsets, [tag.timed(start)]))
        self._headers = run.stop.state.headers
        placed = _Placed(run.offsets, run.start.offset - self._out.tell(), shift)
        self._out.writelines(edited(self._reader, run.offsets, self._new_times(placed)))
        return placed

    def _body(self, tag: Tag) -> bytes:
        return self._reader.read(tag.offset + 8, tag.stop - tag.offset - 8)

    def _earliest_time(self, tag: Tag) -> int:
        """Return the time at which a frame is both decoded and shown after those of its track."""
        if tag.track not in self._times:
            return max(self._times.values(), default=self._origin)
        last = max(self._times[tag.track], self._shown[tag.track] - tag.delay)
        return last + self._steps.get(tag.track, 1)

    def _new_times(self, run: _Placed) -> Iterator[tuple[range, bytes]]:
        shift, last = run.shift, 0
        for tag in TAGS.walk(self._reader, run.offsets.start, run.offsets.stop):
            if tag.role is Role.FRAME:
                # A clock that falls back can fall only to zero, until it leaps forward again.
                shift = min(run.shift if tag.time - last > _LONGEST_STEP else shift, tag.time)
                last = tag.time
                self._note_frame(tag, tag.time - shift, tag.offset - run.bytes_earlier)
            yield tag.timed(max(tag.time - shift, 0))

    def _note_frame(self, tag: Tag, time: int, offset: int) -> None:
        if 0 < (step := time - self._times.get(tag.track, time)) <= _LONGEST_STEP:
            self._steps[tag.track] = step
        before = self._shown.get(tag.track, 0)
        self._shown[tag.track] = max(time + tag.delay, before if before < time + _SKEW else 0)
        self._times[tag.track] = time
        if tag.is_key:
            self.last_keyframe = offset, time / 1000


def _moved(
    index: Iterable[tuple[float, float]], placed: Sequence[_Placed]
) -> Iterator[tuple[float, float]]:
    for offset, seconds in index:
        run = next(run for run in placed if int(offset) in run.offsets)
        yield offset - run.bytes_earlier, max(seconds - run.shift / 1000, 0)


def _fit(metadata: Metadata, choice: Choice[_State], writer: _Writer, size: int) -> None:
    seconds = sum(run.window.seconds for run in choice.runs)
    for name in ("duration", "lasttimestamp"):
        metadata.fit(name, choice.whole.window.seconds, seconds)
    metadata.fit("filesize", choice.whole.stop.offset, size)
    share = sum(len(run.offsets) for run in choice.runs) / len(choice.whole.offsets)
    for name in ("datasize", "videosize", "audiosize"):
        metadata.put(name, metadata.get(name) * share // 1)
    metadata.put("lastkeyframelocation", writer.last_keyframe[0])
    metadata.put("lastkeyframetimestamp", writer.last_keyframe[1])
