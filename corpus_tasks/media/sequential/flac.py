"""This splicer copies a FLAC file's frames with all that lies between them, and numbers them anew.

Where damage has cost the sample some frames, the clip's numbers skip as many.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.flac_frames import Frame, find_frames, renumbering, silent_frame
from corpus_tasks.media.sequential.flac_metadata import (
    Blocks,
    SeekPoint,
    StreamInfo,
    parse_seek_table,
    read_blocks,
    seek_table,
)
from corpus_tasks.media.sequential.id3 import trailing_tags_start
from corpus_tasks.media.sequential.runs import CutPoint, Run, choose_runs, kept_windows
from corpus_tasks.media.sequential.walking import edited, with_next_offsets
from corpus_tasks.model.windows import Window

_MOST_SILENT_FRAMES = 1 << 22  # These are over four days at the usual rate.


class _State(NamedTuple):
    samples: int  # before the point, with those that are lost
    number: int  # that is due
    last: Frame | None


def splice(
    source: Path, windows: Sequence[Window], target: Path, *, keep_times: bool = False
) -> tuple[Window, ...]:
    """Write `windows` of a FLAC file to `target`, and return the spans kept.

    With `keep_times`, silence stands for the frames before each window, and no frame is changed.
    A decoder that loses its way reads on into later headers, so their numbers can decide its error.
    """
    with source.open("rb") as file, target.open("wb") as out:
        reader = FileReader(file)
        blocks = read_blocks(reader)
        info = StreamInfo(reader.read(blocks.stream_info.start, len(blocks.stream_info)))
        if not info.rate:
            raise CannotCut("the file's sample rate is zero")
        end = trailing_tags_start(reader, blocks.end)
        choice = choose_runs(_cut_points(reader, blocks.end, end, info.rate), windows)
        kept = kept_windows(choice.runs)
        out.writelines(reader.between(0, blocks.end))
        writer = _Writer(reader, out, blocks, info.depth, choice.whole.start.state.number)
        for run in choice.runs:
            if keep_times:
                writer.write_silence(until=run.start.state)
            writer.write(run)
        out.writelines(reader.between(end, reader.size))
        if not choice.is_whole:
            played = [Run(choice.whole.start, choice.runs[-1].stop)] if keep_times else choice.runs
            info.fit(_samples(choice.whole), sum(map(_samples, played)))
            info.allow_shorter_frames(writer.most_saved)
            out.seek(blocks.stream_info.start)
            out.write(info.data)
            out.seek(blocks.seek_table.start)
            out.write(seek_table(writer.seek_points, len(blocks.seek_table)))
    return kept


def _samples(run: Run[_State]) -> int:
    return run.stop.state.samples - run.start.state.samples


def _cut_points(reader: FileReader, start: int, stop: int, rate: int) -> Iterator[CutPoint[_State]]:
    """Yield the points between frames that follow each other, so that no cut parts a gap."""
    state, origin = None, 0
    for frame in find_frames(reader, start, stop, None):
        if state is None:
            # A stream may have been joined late. But after damage, its first frames are lost.
            state = _State(0, frame.number if frame.offset == start else 0, None)
            origin = _samples_lost(state, frame)
            yield CutPoint(start, 0, state)
        elif frame.number == state.number:
            yield CutPoint(frame.offset, (state.samples - origin) / rate, state)
        samples = state.samples + _samples_lost(state, frame) + frame.samples
        state = _State(samples, frame.next_number, frame)
    if state:
        yield CutPoint(stop, (state.samples - origin) / rate, state)


def _samples_lost(state: _State, frame: Frame) -> int:
    each = 1 if frame.counts_samples else (state.last or frame).samples
    return max(frame.number - state.number, 0) * each


class _Writer:
    """A writer appends runs to a clip, and notes where the seek table's frames have gone."""

    def __init__(
        self, reader: FileReader, out: BinaryIO, blocks: Blocks, depth: int, number: int
    ) -> None:
        self.seek_points: list[SeekPoint] = []
        self.most_saved = 0  # no frame is shorter than its original by more bytes
        self._reader, self._out, self._depth = reader, out, depth
        self._table = parse_seek_table(reader.read(blocks.seek_table.start, len(blocks.seek_table)))
        self._number = number

    def write(self, run: Run[_State]) -> None:
        self._out.writelines(edited(self._reader, run.offsets, self._edits(run)))

    def write_silence(self, until: _State) -> None:
        if not (like := until.last):
            return
        if like.counts_samples or not 0 <= until.number - self._number <= _MOST_SILENT_FRAMES:
            raise CannotCut("silence cannot stand for the frames before the window")
        numbers = range(self._number, until.number)
        self._out.writelines(silent_frame(like, number, self._depth) for number in numbers)
        self._number, self.most_saved = until.number, self._reader.size

    def _edits(self, run: Run[_State]) -> Iterator[tuple[range, bytes]]:
        start, stop, last = run.start.offset, run.stop.offset, run.start.state.last
        shift, bytes_earlier = run.start.state.number - self._number, start - self._out.tell()
        for frame, end in with_next_offsets(find_frames(self._reader, start, stop, last), stop):
            shift = min(shift, frame.number)  # Numbers that fall back can fall only to zero.
            each = 1 if frame.counts_samples else (last or frame).samples
            if point := self._table.pop(frame.number * each, None):
                sample, offset = point.sample - shift * each, point.offset - bytes_earlier
                self.seek_points.append(SeekPoint(sample, offset, point.samples))
            for old, new in renumbering(
                self._reader, frame, end, frame.number - shift, self._depth
            ):
                bytes_earlier += len(old) - len(new)
                self.most_saved = max(self.most_saved, len(old) - len(new))
                yield old, new
            self._number, last = frame.next_number - shift, frame
