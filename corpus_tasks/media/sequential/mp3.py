"""This splicer copies the frames of an MP3 or MP2 file, and the tags at both of its ends.

A run of layer 3 is led by the frames in which its first keeps data. They are made silent, since
their own data lies further back still.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.id3 import leading_tags_end, trailing_tags_start
from corpus_tasks.media.sequential.mp3_summary import CONTENTS_SIZE, Amount, Summary
from corpus_tasks.media.sequential.mpeg_audio import FRAMES, Frame, silenced
from corpus_tasks.media.sequential.runs import Choice, CutPoint, choose_runs, kept_windows
from corpus_tasks.model.windows import Window

# The smallest frames lend three bytes each, to one that may borrow 255.
_MOST_LENDERS = 86


class _State(NamedTuple):
    frames: int
    junk: int  # the bytes that are in no frame
    lenders: tuple[Frame, ...] = ()


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write `windows` of an MPEG audio file to `target`, and return the spans kept."""
    with source.open("rb") as file, target.open("w+b") as out:
        reader = FileReader(file)
        start = leading_tags_end(reader)
        end = trailing_tags_start(reader, start)
        if not (first := next(FRAMES.walk(reader, start, end), None)):
            raise CannotCut("the file has no frames of MPEG audio that give their size")
        summary = Summary.find(reader.read(first.offset, first.header.size), first.header)
        body = first.stop if summary else start
        skipped = summary.skipped / first.header.rate if summary else 0
        choice = choose_runs(_cut_points(reader, body, end, skipped), windows)
        kept = kept_windows(choice.runs)
        out.writelines(reader.between(0, body))
        for run in choice.runs:
            out.writelines(_silenced(reader, run.start.state.lenders))
            out.writelines(reader.between(run.start.offset, run.stop.offset))
        clip_end = out.tell()
        out.writelines(reader.between(end, reader.size))
        out.flush()
        if summary and not choice.is_whole:
            _fit(summary, choice, FileReader(out), first, clip_end)
            out.seek(first.offset)
            out.write(summary.data)
    return kept


def _cut_points(
    reader: FileReader, start: int, stop: int, skipped: float
) -> Iterator[CutPoint[_State]]:
    """Yield the points before those frames whose data is all in the frames next before them."""
    yield CutPoint(start, 0, _State(0, 0))
    recent: deque[Frame] = deque(maxlen=_MOST_LENDERS)
    seconds, frames, junk, due = -skipped, 0, 0, start
    for frame in FRAMES.walk(reader, start, stop):
        if frame.offset != due:
            junk += max(frame.offset - due, 0)
            recent.clear()
        if recent and (lenders := _lenders(recent, frame.borrowed)) is not None:
            yield CutPoint(frame.offset, seconds, _State(frames, junk, lenders))
        recent.append(frame)
        seconds += frame.header.samples / frame.header.rate
        frames, due = frames + 1, frame.stop
    yield CutPoint(stop, seconds, _State(frames, junk + max(stop - due, 0)))


def _lenders(recent: deque[Frame], borrowed: int) -> tuple[Frame, ...] | None:
    lenders: tuple[Frame, ...] = ()
    for frame in reversed(recent):
        if borrowed <= 0:
            break
        lenders, borrowed = (frame, *lenders), borrowed - frame.room
    return lenders if borrowed <= 0 else None


def _silenced(reader: FileReader, lenders: Sequence[Frame]) -> Iterator[bytes]:
    reservoir = 0
    for frame in lenders:
        yield silenced(reader.read(frame.offset, frame.header.size), frame.header, reservoir)
        reservoir += frame.room


def _fit(
    summary: Summary, choice: Choice[_State], clip: FileReader, first: Frame, clip_end: int
) -> None:
    runs, end = choice.runs, choice.whole.stop
    held = Amount(end.state.frames, end.offset - first.offset)
    frames = sum(
        len(start.state.lenders) + stop.state.frames - start.state.frames for start, stop in runs
    )
    starts = _hundredths(clip, first, clip_end, frames)
    lost = summary.claim("frames") - held.frames
    if lost > 0 and end.state.junk and summary.claim("size") in (0, held.size):
        # The summary is right, and damage has overwritten some frames. Only those kept count.
        junk = sum(stop.state.junk - start.state.junk for start, stop in runs)
        held = held._replace(frames=held.frames + lost)
        frames += lost * junk // end.state.junk
    kept = Amount(frames, clip_end - first.offset)
    summary.fit(held, kept, starts, clip.between(first.stop, clip_end))


def _hundredths(clip: FileReader, summary: Frame, stop: int, frames: int) -> list[int]:
    """Return how far from the summary's start each hundredth of the clip's frames begins."""
    starts = [0]
    for count, frame in enumerate(FRAMES.walk(clip, summary.stop, stop), start=1):
        reached = min(count * CONTENTS_SIZE // max(frames, 1), CONTENTS_SIZE)
        starts += [frame.offset - summary.offset] * (reached - len(starts))
    return starts + starts[-1:] * (CONTENTS_SIZE - len(starts))
