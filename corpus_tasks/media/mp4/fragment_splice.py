"""This splicer cuts a fragmented MP4 file, by copying fragments after their init segments.

Only numbers change: times, sequence numbers, offsets and durations. Indexes lose the entries of the
fragments that are gone. A long fragment may lose its end.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import BinaryIO, NamedTuple

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.mp4.boxes import read_box
from corpus_tasks.media.mp4.fragment_choice import Moves, choose_parts, close_gaps, held_windows
from corpus_tasks.media.mp4.fragment_ends import shorten_ends
from corpus_tasks.media.mp4.fragment_headers import moved_moof, sequence_field, shortened_moov
from corpus_tasks.media.mp4.fragment_indexes import FragmentIndexes, Position
from corpus_tasks.media.mp4.fragments import FilePart, FragmentedFile
from corpus_tasks.media.mp4.hevc_joins import relabelled
from corpus_tasks.model.windows import Window
from media_common.mp4_boxes import BoxLocation, header

# Of garbage that runs to the end of the file, this much shows that it is there.
_GARBAGE_KEPT = 4096


class _KeptBox(NamedTuple):
    box: BoxLocation
    part: FilePart
    init: FilePart  # the latest one
    size: int  # in the clip


def splice_fragments(
    file: FileReader, windows: Sequence[Window], out: BinaryIO, *, keep_times: bool
) -> tuple[Window, ...]:
    """Write the fragments that hold `windows`, and return the spans that were really kept."""
    source = FragmentedFile(file)
    parts = choose_parts(source, windows)
    shorten_ends(source, parts, windows)
    out.writelines(_Clip(source, close_gaps(source, parts, keep_times=keep_times)).chunks())
    return held_windows(source, parts)


class _Clip:
    """The boxes of the clip, and the positions that they get in it."""

    def __init__(self, source: FragmentedFile, moves: Moves) -> None:
        self._source, self._file, self._moves = source, source.file, moves
        self._indexes = FragmentIndexes(source, moves)
        self._boxes = list(self._kept_boxes())
        self._positions = list(accumulate((kept.size for kept in self._boxes), initial=0))
        self._sequence_numbers = dict(self._renumbered())
        self._lengths = self._source_and_clip_seconds()

    def chunks(self) -> Iterator[bytes]:
        for box, part, init, size in self._boxes:
            if (index := self._index(box, init, self._position)) is not None:
                yield index
            elif box == part.header and part.is_init:
                yield shortened_moov(read_box(self._file, box), *self._lengths)
            elif box == part.header:
                yield self._moof(box, part, init)
            elif part.shortened and box.kind == b"mdat":
                yield header(b"mdat", sum(map(len, part.shortened.data)))
                for span in part.shortened.data:
                    yield from self._copy(span, part)
            else:
                yield from self._copy(range(box.start, box.start + size), part)

    def _kept_boxes(self) -> Iterator[_KeptBox]:
        init = self._source.parts[0]
        for part in self._source.parts:
            init = part if part.is_init else init
            for box in part.boxes:
                if (index := self._index(box, init, lambda _: 0)) is not None:
                    size = len(index) if init in self._moves else 0
                else:
                    size = self._size(box, part) if part in self._moves else 0
                if size:
                    yield _KeptBox(box, part, init, size)

    def _size(self, box: BoxLocation, part: FilePart) -> int:
        if part.shortened and box == part.header:
            return len(part.shortened.moof)
        if part.shortened and box.kind == b"mdat":
            size = sum(map(len, part.shortened.data))
            return len(header(b"mdat", size)) + size
        size = min(box.end, self._file.size) - box.start
        if box.kind == b"ssix":  # This optional hint divides the references of the source's index.
            return 0
        is_garbage = box.end >= self._file.size and not box.kind.isalnum()
        return min(size, _GARBAGE_KEPT) if is_garbage else size

    def _index(self, box: BoxLocation, init: FilePart, position: Position) -> bytes | None:
        """Return the clip's version of `box` if it is a whole index, or else None."""
        if box.end > self._file.size:
            return None
        if box.kind == b"sidx":
            return self._indexes.sidx(box, position)
        return self._indexes.mfra(box, init, position) if box.kind == b"mfra" else None

    def _position(self, offset: int) -> int:
        """Return where the first box that is kept from `offset` on starts in the clip."""
        at = bisect_left(self._boxes, offset, key=lambda kept: kept.box.start)
        return self._positions[at] + max(offset - self._file.size, 0)

    def _moof(self, box: BoxLocation, part: FilePart, init: FilePart) -> bytes:
        def moved_base(base: int) -> int:
            moved = base + self._position(box.start) - box.start
            if base in part.span:
                return moved
            # In files that were joined end to end, it counts from its own init segment.
            return max(moved + init.span.start - self._position(init.span.start), 0)

        moof = part.shortened.moof if part.shortened else read_box(self._file, box)
        return moved_moof(moof, self._moves[part], self._sequence_numbers[part], moved_base)

    def _copy(self, span: range, part: FilePart) -> Iterator[bytes]:
        keyframes = (
            part.runs[track].first_sample
            for track, move in self._moves[part].items()
            if move.follows_join and self._source.tracks[track].is_hevc
        )
        start = span.start
        for frame in sorted(keyframes, key=lambda frame: frame.start):
            if start <= frame.start < frame.stop <= span.stop:
                yield from self._file.between(start, frame.start)
                yield from relabelled(self._file, frame)
                start = frame.stop
        yield from self._file.between(start, span.stop)

    def _renumbered(self) -> Iterator[tuple[FilePart, int]]:
        """Yield each kept fragment's number. Any gap or restart of the source's own stays."""
        previous = dropped = 0
        for part in self._source.parts:
            if part.header and not part.is_init:
                moof = read_box(self._file, part.header)
                number = int.from_bytes(moof[sequence_field(moof)])
                dropped = dropped if number > previous else 0
                if part in self._moves:
                    yield part, number - dropped
                else:
                    dropped += 1
                previous = number

    def _source_and_clip_seconds(self) -> tuple[float, float]:
        """Return the latest time at which a track's samples end, in the source and in the clip."""
        tracks = self._source.tracks
        source = max(
            (run.dts + run.ticks) / tracks[track].timescale
            for part in self._source.parts
            for track, run in part.runs.items()
        )
        clip = max(
            (run.dts + run.ticks - moves[track].shift) / tracks[track].timescale
            for part, moves in self._moves.items()
            for track, run in part.runs.items()
        )
        return source, clip
