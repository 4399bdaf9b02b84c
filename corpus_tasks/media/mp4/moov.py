"""This module builds the clip's `moov`: the source's own, with new tables and durations."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import NamedTuple

from corpus_tasks.media.mp4.boxes import Box, duration_field
from corpus_tasks.media.mp4.sample_choice import ClipTrack
from corpus_tasks.media.mp4.sample_tables import (
    Mp4Sample,
    PcmTable,
    RunLengthTable,
    entries,
    timescale_of,
)

# These are optional hints about the samples, which would be wrong for the clip.
_STALE = {b"cslg", b"padb", b"stdp", b"stsh", b"subs"}
# These optional tables say nothing of uncompressed sound.
_BY_SAMPLE = {b"ctts", b"stss", b"stps", b"sdtp", b"sbgp"}
_NORMAL_RATE = 1 << 16


class ChunkEntry(NamedTuple):
    """One chunk of the clip: samples of one track that are stored together."""

    offset: int  # within the media data
    samples: int
    description: int


def chunks_of(
    clip_tracks: Sequence[ClipTrack], order: Iterable[tuple[int, Mp4Sample]]
) -> list[list[ChunkEntry]]:
    """Return each track's chunks, given all samples in order, each with its track's number."""
    chunks: list[list[ChunkEntry]] = [[] for _ in clip_tracks]
    offset, open_chunk = 0, None
    for at, sample in order:
        table = clip_tracks[at].track.table
        if open_chunk != (at, sample.description):
            chunks[at].append(ChunkEntry(offset, 0, sample.description))
        count = sample.duration if isinstance(table, PcmTable) else 1
        chunks[at][-1] = chunks[at][-1]._replace(samples=chunks[at][-1].samples + count)
        # A short block ends its chunk, as in the source, so that readers make the same packets.
        is_short = isinstance(table, PcmTable) and sample.duration < table.block_ticks
        open_chunk = None if is_short else (at, sample.description)
        offset += sample.size
    return chunks


def rebuild(
    moov: Box, clip_tracks: Sequence[ClipTrack], chunks: Sequence[list[ChunkEntry]], data_at: int
) -> Box:
    timescale = timescale_of(moov.need(b"mvhd"))
    tracks = [
        _TrackRebuilder(*pair, data_at, timescale) for pair in zip(clip_tracks, chunks, strict=True)
    ]
    duration = max(track.wait + track.length for track in tracks)
    traks = (track.kept.track.box.rewritten(track.change) for track in tracks)

    def change(box: Box) -> Box:
        if box.kind == b"trak":
            return next(traks)
        return _with_duration(box, duration) if box.kind == b"mvhd" else box

    return replace(moov, children=tuple(map(change, moov.children)))


@dataclass(frozen=True, slots=True)
class _TrackRebuilder:
    kept: ClipTrack
    chunks: list[ChunkEntry]
    data_at: int
    movie_timescale: int

    @property
    def wait(self) -> int:
        has_edits = self.kept.track.box.find(b"edts", b"elst")
        return round(self.kept.wait * self.movie_timescale) if has_edits else 0

    @property
    def length(self) -> int:
        """Return the time until the last frame ends, rounded up so that the edit hides none."""
        samples = self.kept.samples
        ends = accumulate(sample.duration for sample in samples)
        ticks = max((end + s.delay for end, s in zip(ends, samples, strict=True)), default=0)
        return -(
            -max(ticks - self.kept.skip, 0) * self.movie_timescale // self.kept.track.timescale
        )

    def change(self, box: Box) -> Box:
        samples = self.kept.samples
        match box.kind:
            case b"tkhd":
                return _with_duration(box, self.wait + self.length)
            case b"mdhd":
                return _with_duration(box, sum(sample.duration for sample in samples))
            case b"elst":
                pause = [(self.wait, -1, _NORMAL_RATE)] if self.wait else []
                edits = [*pause, (self.length, self.kept.skip, _NORMAL_RATE)]
                return _table(box, ">QqI" if box.body[0] else ">IiI", edits)
            case b"stbl" if self.kept.track.is_pcm:
                kept = (child for child in box.children if child.kind not in _STALE | _BY_SAMPLE)
                return replace(box, children=tuple(map(self._pcm_table, kept)))
            case b"stbl":
                tables = (self._table(child) for child in box.children if child.kind not in _STALE)
                return replace(box, children=tuple(tables))
        return box

    def _table(self, box: Box) -> Box:
        samples = self.kept.samples
        match box.kind:
            case b"stts":
                return _table(box, ">Ii", _runs(sample.duration for sample in samples))
            case b"ctts":
                return _table(box, ">Ii", _runs(sample.delay for sample in samples))
            case b"stsz":
                sizes = [(sample.size,) for sample in samples]
                return _table(Box(box.kind, bytes(8)), ">I", sizes, at=8)
            case b"stss" | b"stps":
                listed = set(entries(box.body, 4))
                rows = [(at,) for at, s in enumerate(samples, 1) if s.number + 1 in listed]
                return _table(box, ">I", rows)
            case b"sdtp":
                flags = (box.body[4 + s.number : 5 + s.number] or b"\0" for s in samples)
                return replace(box, body=box.body[:4] + b"".join(flags))
            case b"sbgp":
                at = 12 if box.body[0] == 1 else 8
                groups = RunLengthTable.read(box.body, at)
                return _table(box, ">Ii", _runs(groups[s.number] for s in samples), at=at)
        return self._chunk_table(box)

    def _pcm_table(self, box: Box) -> Box:
        """Return a table that lists each tick as a sample, all of one length and one size."""
        ticks = sum(sample.duration for sample in self.kept.samples)
        if box.kind == b"stts":
            return _table(box, ">II", [(ticks, 1)])
        if box.kind == b"stsz":
            return replace(box, body=box.body[:8] + ticks.to_bytes(4))
        return self._chunk_table(box)

    def _chunk_table(self, box: Box) -> Box:
        if box.kind == b"stsc":
            shapes = groupby(enumerate(self.chunks, 1), key=lambda numbered: numbered[1][1:])
            return _table(box, ">III", [(next(group)[0], *shape) for shape, group in shapes])
        if box.kind in (b"stco", b"co64"):
            offsets = [(self.data_at + chunk.offset,) for chunk in self.chunks]
            return _table(box, ">I" if box.kind == b"stco" else ">Q", offsets)
        return box


def _runs(values: Iterable[int]) -> list[tuple[int, int]]:
    return [(sum(1 for _ in run), value) for value, run in groupby(values)]


def _table(box: Box, row: str, rows: Sequence[tuple[int, ...]], at: int = 4) -> Box:
    packed = b"".join(struct.pack(row, *values) for values in rows)
    return replace(box, body=box.body[:at] + len(rows).to_bytes(4) + packed)


def _with_duration(header: Box, duration: int) -> Box:
    """Return an `mvhd`, `tkhd` or `mdhd` with a new duration."""
    place, body = duration_field(header.kind, header.body[0]), header.body
    field = duration.to_bytes(place.stop - place.start)
    return replace(header, body=body[: place.start] + field + body[place.stop :])
