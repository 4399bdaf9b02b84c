"""This module reads a file's tracks and layout once, so that its blocks can be found by time.

It walks the head, follows the seek heads, and walks on from the last cued cluster to the end.
Without usable cues it visits every cluster instead, and notes where they are. All times are in the
file's own ticks.
"""

import math
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import takewhile

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import TrackKind
from corpus_tasks.media.matroska.clusters import Block, MatroskaCluster, read_contents
from corpus_tasks.media.matroska.cues import Cues
from corpus_tasks.media.matroska.ebml import EbmlFile, Element, Id
from corpus_tasks.media.matroska.segment import Part, Segment, UnreadableBytes, seek_target

_LONGEST_CODEC_FIELD = 1 << 16
_KINDS: dict[int | None, TrackKind] = {1: TrackKind.VIDEO, 2: TrackKind.AUDIO}
_STRIPPED = (
    Id.CONTENT_ENCODINGS,
    Id.CONTENT_ENCODING,
    Id.CONTENT_COMPRESSION,
    Id.COMPRESSION_SETTINGS,
)
# How far a block's place in the file may be from its time, by interleaving and reordering.
_SLACK_SECONDS = 2
_DEFAULT_TICK_NANOSECONDS = 1_000_000
_MOST_SECTIONS = 50_000
_CACHED_CLUSTERS = 4


@dataclass(frozen=True, slots=True)
class TrackEntry:
    """What the header says of one track, as far as cutting needs it."""

    kind: TrackKind = TrackKind.SPARSE
    frame_ticks: float = 0  # 0 if the track does not say
    delay_ticks: float = 0
    codec: bytes = b""
    codec_private: bytes = b""
    stripped: bytes | None = b""  # from the front of each frame; None if compressed or encrypted


def read_tracks(
    source: EbmlFile, section: Element, tick_nanoseconds: int = _DEFAULT_TICK_NANOSECONDS
) -> dict[int, TrackEntry]:
    return {
        source.field(entry, Id.TRACK_NUMBER) or 0: _track(source, entry, tick_nanoseconds)
        for entry in source.children(section, Id.TRACK_ENTRY)
    }


def _track(source: EbmlFile, entry: Element, tick_nanoseconds: int) -> TrackEntry:
    def binary(*path: Id) -> bytes:
        found = source.child(entry, *path)
        return source.read(found.body, min(found.size, _LONGEST_CODEC_FIELD)) if found else b""

    return TrackEntry(
        kind=_KINDS.get(source.field(entry, Id.TRACK_TYPE), TrackKind.SPARSE),
        frame_ticks=(source.field(entry, Id.DEFAULT_DURATION) or 0) / tick_nanoseconds,
        delay_ticks=(source.field(entry, Id.CODEC_DELAY) or 0) / tick_nanoseconds,
        codec=binary(Id.CODEC_ID).rstrip(b"\0"),
        codec_private=binary(Id.CODEC_PRIVATE),
        stripped=(binary(*_STRIPPED) or None) if source.child(entry, Id.CONTENT_ENCODINGS) else b"",
    )


_UNDECLARED = TrackEntry()


class BlockIndex:
    """A file's tracks and layout, by which its blocks are found by time."""

    def __init__(self, segment: Segment) -> None:
        self.segment, self.source = segment, segment.source
        self.contents = lru_cache(_CACHED_CLUSTERS)(partial(read_contents, self.source))
        # This holds all that is not a cluster, by offset. Between cued clusters it has only what
        # the seek heads name.
        self.outline: dict[int, Element | UnreadableBytes] = {}
        self._times, self._offsets = array("Q"), array("Q")

        self.first_cluster = self.last_cluster = self._read_head()
        self._follow_seek_heads()
        self.cues = self._usable_cues()
        last_cued = self.cues and self.cues.cluster_before(math.inf)
        self._read_from(max(last_cued or 0, self.first_cluster.span.start))
        self._follow_seek_heads()

        info, tracks = self._required(Id.INFO), self._required(Id.TRACKS)
        tick = self.source.field(info, Id.TIMESTAMP_SCALE) or _DEFAULT_TICK_NANOSECONDS
        self.ticks_per_second = 1e9 / tick
        self.slack = math.ceil(_SLACK_SECONDS * self.ticks_per_second)
        self.tracks = read_tracks(self.source, tracks, tick)
        self.origin = self._first_timestamp()

    def track(self, number: int) -> TrackEntry:
        return self.tracks.get(number, _UNDECLARED)

    def is_video(self, block: Block) -> bool:
        return self.track(block.track).kind is TrackKind.VIDEO

    def sections(self, wanted: Id) -> list[Element]:
        parts = (self.outline[offset] for offset in sorted(self.outline))
        return [part for part in parts if isinstance(part, Element) and part.id == wanted]

    def offset_before(self, time: float) -> int:
        """Return the offset from which to read in order to meet every block from `time` on."""
        time = min(time, self._times[-1]) - self.slack
        noted = bisect_right(self._times, time)
        cued = self.cues and self.cues.cluster_before(time)
        offset = max(
            self.first_cluster.span.start, cued or 0, self._offsets[noted - 1] if noted else 0
        )
        reached = 0
        for cluster in takewhile(lambda found: found.time <= time, self.clusters(offset)):
            if cluster.time >= reached:
                offset, reached = cluster.span.start, cluster.time
        return offset

    def parts(self, start: float, end: float, through: int = 0) -> Iterator[Part]:
        """Yield the top-level parts that hold `start` to `end`, and on up to offset `through`."""
        late: list[Part] = []
        for part in self.segment.walk(self.offset_before(start)):
            if (
                isinstance(part, MatroskaCluster)
                and part.time > end + self.slack
                and part.span.start > through
            ):
                # One late cluster may be a timestamp fault. Two in a row are the end.
                if late:
                    return
                late.append(part)
            elif late and not isinstance(part, MatroskaCluster):
                late.append(part)
            else:
                yield from late
                yield part
                late.clear()
        yield from late

    def blocks(self, start: float, end: float) -> Iterator[Block]:
        """Yield every block from `start` to `end`, and some on either side, in stored order."""
        for part in self.parts(start, end):
            if isinstance(part, MatroskaCluster):
                yield from self.contents(part).blocks

    def clusters(self, offset: int) -> Iterator[MatroskaCluster]:
        return (part for part in self.segment.walk(offset) if isinstance(part, MatroskaCluster))

    def _read_head(self) -> MatroskaCluster:
        for part in self.segment.walk():
            if isinstance(part, MatroskaCluster):
                return part
            self._note(part)
        raise CannotCut("it has no clusters")

    def _read_from(self, offset: int) -> None:
        for part in self.segment.walk(offset):
            if not isinstance(part, MatroskaCluster):
                self._note(part)
                continue
            self.last_cluster = part
            if not self._times or part.time > self._times[-1]:
                self._times.append(part.time)
                self._offsets.append(part.span.start)

    def _follow_seek_heads(self) -> None:
        heads = self.sections(Id.SEEK_HEAD)
        for head in heads:  # grows, as one seek head may name another
            targets = (seek_target(self.segment, entry) for entry in self.source.children(head))
            for identity, offset in filter(None, targets):
                if identity == Id.CLUSTER or offset in self.outline:
                    continue
                if (section := self.segment.section_at(offset)) and section.id == identity:
                    self._note(section)
                    heads += [section] * (identity == Id.SEEK_HEAD)

    def _note(self, part: Element | UnreadableBytes) -> None:
        if len(self.outline) == _MOST_SECTIONS:
            raise CannotCut(f"it has more than {_MOST_SECTIONS} parts besides its clusters")
        self.outline[part.span.start] = part

    def _usable_cues(self) -> Cues | None:
        candidates = (Cues(self.segment, section) for section in self.sections(Id.CUES))
        return next(filter(Cues.usable, candidates), None)

    def _required(self, wanted: Id) -> Element:
        if not (found := self.sections(wanted)):
            raise CannotCut(f"it has no readable {wanted.name.title()} element")
        return found[0]

    def _first_timestamp(self) -> int:
        for cluster in self.clusters(self.first_cluster.span.start):
            if blocks := self.contents(cluster).blocks:
                return min(block.time for block in blocks)
        raise CannotCut("it has no packets")
