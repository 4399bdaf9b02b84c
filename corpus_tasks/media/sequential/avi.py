"""This splicer copies an AVI file's chunks, and writes the index and the counts to fit.

Sound is stored ahead of its pictures, so each stream's chunks are chosen by their own time. An
OpenDML file becomes one RIFF chunk, and groups of chunks (`rec `) lose their grouping.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.generic_splice import scan_packets
from corpus_tasks.media.scan.packets import PacketTable
from corpus_tasks.media.sequential import avi_index
from corpus_tasks.media.sequential.avi_layout import MOVIE_CHUNKS, Layout, is_media, read_layout
from corpus_tasks.media.sequential.fields import Field
from corpus_tasks.media.sequential.riff import Chunk
from corpus_tasks.media.sequential.runs import (
    Choice,
    CutPoint,
    StopPoint,
    choose_runs,
    kept_windows,
)
from corpus_tasks.media.sequential.walking import with_next_offsets
from corpus_tasks.model.windows import Window, merged

# These start the parameters of MPEG-4, H.264, HEVC and MPEG-2 video.
_PARAMETERS = re.compile(rb"\0\0\x01[\x20\x27\x40\x67\xb3]")
_RIFF_SIZE = Field(4, 4, "little")
_LARGEST_CLIP = 1 << 31
# A packed keyframe of MPEG-4 is followed by a placeholder, which is flagged as a keyframe too.
_PLACEHOLDER_BYTES = 19
_TINY_SECONDS = 1e-6


class _Timed(NamedTuple):
    chunk: Chunk
    end: int  # the offset of the next chunk
    stream: int | None  # None if it holds no media
    seconds: float
    ticks: float


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write `windows` of an AVI file to `target`, and return the spans kept."""
    with source.open("rb") as file, target.open("wb") as out:
        reader = FileReader(file)
        layout = read_layout(reader)
        lead = next((at for at, each in enumerate(layout.streams) if each.kind == b"vids"), 0)
        table = scan_packets(source, target.parent)
        choice = choose_runs(_cut_points(reader, layout, lead, table), windows)
        if choice.runs and choice.whole.start.state and not choice.runs[0].start.state:
            # Only the file's first keyframe says how to decode the others.
            windows = merged([Window(0, 0), *windows])
            choice = choose_runs(_cut_points(reader, layout, lead, table), windows)
        kept = kept_windows(choice.runs)
        if choice.is_whole:
            out.writelines(reader.between(0, reader.size))
        else:
            writer = _Writer(reader, layout, out)
            writer.write_movie(choice)
            writer.finish(lead)
    return kept


def _timed_chunks(reader: FileReader, layout: Layout) -> Iterator[_Timed]:
    ticks = [float(stream.first_tick) for stream in layout.streams]
    origin = min((each.first_tick * each.tick_seconds for each in layout.streams), default=0)
    chunks = MOVIE_CHUNKS.walk(reader, len(layout.head), layout.movie_end)
    for chunk, end in with_next_offsets(chunks, layout.movie_end):
        if chunk.name[2:] == b"pc":
            raise CannotCut("the AVI file changes its palette as it plays")
        if is_media(chunk) and (number := int(chunk.name[:2])) < len(ticks):
            stream = layout.streams[number]
            added = stream.ticks(min(chunk.size, max(end - chunk.start, 0)))
            yield _Timed(chunk, end, number, ticks[number] * stream.tick_seconds - origin, added)
            ticks[number] += added
        else:
            yield _Timed(chunk, end, None, 0, 0)


def _cut_points(
    reader: FileReader, layout: Layout, lead: int, table: PacketTable
) -> Iterator[CutPoint[bool]]:
    """Yield the frames, and for a keyframe whether it has the codec's parameters.

    ffprobe names the keyframes, since an index may be missing or wrong.
    """
    least = (
        _PLACEHOLDER_BYTES if lead in table.streams and table.streams[lead].codec == "mpeg4" else 0
    )
    keys = (p.position for p in table.packets() if p.stream == lead and p.is_key and p.position)
    key, end, has_begun = next(keys, None), 0.0, False
    for chunk, stop, stream, seconds, ticks in _timed_chunks(reader, layout):
        if stream is None:
            continue
        end = max(end, seconds + ticks * layout.streams[stream].tick_seconds)
        if stream != lead:
            continue
        while key is not None and key < chunk.offset:
            key = next(keys, None)
        if not has_begun or (key is not None and key < stop and chunk.size > least):
            has_parameters = bool(_PARAMETERS.search(reader.read(chunk.start, 64)))
            offset = chunk.offset if has_begun else len(layout.head)
            yield CutPoint(offset, seconds if has_begun else 0, has_parameters)
            has_begun = True
        elif chunk.size > least:  # A placeholder stays with the packed frame before it.
            yield StopPoint(chunk.offset, seconds, False)
    yield CutPoint(layout.movie_end, end, False)


class _Writer:
    """A writer copies the chunks that are chosen, and then describes them."""

    def __init__(self, reader: FileReader, layout: Layout, out: BinaryIO) -> None:
        self._reader, self._layout, self._out = reader, layout, out
        self._head = bytearray(layout.head)
        self._pieces: list[tuple[range, int]] = []  # each with its offset in the clip
        self._held, self._kept = [0.0] * len(layout.streams), [0.0] * len(layout.streams)
        self._first_riff_held = [0.0] * len(layout.streams)
        out.write(layout.head)

    def write_movie(self, choice: Choice[bool]) -> None:
        spans = [run.window for run in choice.runs]
        due = len(self._head)
        for chunk, end, stream, seconds, ticks in _timed_chunks(self._reader, self._layout):
            self._copy_damage(range(due, chunk.offset), choice)
            due = min(chunk.stop, end)
            if stream is not None:
                self._held[stream] += ticks
                self._first_riff_held[stream] += ticks * (end <= self._layout.first_riff_end)
                if any(start <= seconds + _TINY_SECONDS < stop for start, stop in spans):
                    self._kept[stream] += ticks
                    self._copy(range(chunk.offset, due))
            elif chunk.name == b"JUNK" or is_media(chunk):
                self._copy_damage(range(chunk.offset, due), choice)
        self._copy_damage(range(due, self._layout.movie_end), choice)

    def finish(self, lead: int) -> None:
        reader, layout, out, head = self._reader, self._layout, self._out, self._head
        if out.tell() > _LARGEST_CLIP:
            raise CannotCut("the clip is too large for one RIFF chunk")
        entries = list(self._moved_entries())
        for number, stream in enumerate(layout.streams):
            kept = round(self._kept[number])
            stream.header.field(32).fit(head, round(self._held[number]), kept)
            if index := stream.super_index:
                name, start = layout.head[index.start + 8 : index.start + 12], out.tell()
                own = (entry for entry in entries if entry.name == name)
                out.write(avi_index.stream_index(number, name, own))
                avi_index.point_super_index(head, index, range(start, out.tell()), kept)
        for chunk, at in layout.frame_counts:
            held = self._held[lead]
            if chunk.field(at).get(head) == self._first_riff_held[lead]:
                held = self._first_riff_held[lead]
            chunk.field(at).fit(head, round(held), round(self._kept[lead]))
        movie = layout.movie
        is_followed = layout.after_movie or layout.first_riff_end < reader.size
        movie_end = movie.stop if is_followed else layout.movie_end
        if movie.size > 4:
            movie.field(-4).fit(head, movie_end - movie.start, out.tell() - movie.start)
        self._write_tail(entries)
        _RIFF_SIZE.fit(head, layout.first_riff_end - 8, out.tell() - 8)
        out.seek(0)
        out.write(head)

    def _write_tail(self, entries: Sequence[avi_index.Entry]) -> None:
        """Write what follows the movie. An index that is cut off is cut off in the clip too."""
        reader, layout = self._reader, self._layout
        at = layout.movie.stop
        if index := layout.index:
            self._out.writelines(reader.between(at, index.offset))
            packed = bytearray(avi_index.old_index(reader, layout, entries))
            _RIFF_SIZE.put(packed, len(packed) - 8 + max(index.stop - reader.size, 0))
            self._out.write(packed)
            at = index.stop
        if layout.after_movie:
            self._out.writelines(reader.between(at, layout.first_riff_end))

    def _moved_entries(self) -> Iterator[avi_index.Entry]:
        starts = [offsets.start for offsets, _ in self._pieces]
        for entry in avi_index.read_entries(self._reader, self._layout) if starts else ():
            offsets, place = self._pieces[bisect_right(starts, entry.offset) - 1]
            if entry.offset in offsets:
                yield entry._replace(offset=entry.offset - offsets.start + place)

    def _copy_damage(self, offsets: range, choice: Choice[bool]) -> None:
        """Copy bytes that have no time, if they lie among the pictures that are kept."""
        if offsets and any(offsets.start in run.offsets for run in choice.runs):
            self._copy(offsets)

    def _copy(self, offsets: range) -> None:
        if self._pieces and self._pieces[-1][0].stop == offsets.start:
            before, place = self._pieces.pop()
            self._pieces.append((range(before.start, offsets.stop), place))
        else:
            self._pieces.append((offsets, self._out.tell()))
        self._out.writelines(self._reader.between(offsets.start, offsets.stop))
