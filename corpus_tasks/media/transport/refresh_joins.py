"""This module moves the edges of a join, so that H.264 with intra refresh decodes across it.

A refresh does not reset the decoder, and its pictures name earlier ones by number. Those numbers
wrap within a second or two. So the excerpt before, or else the start of the file, is kept up to a
picture whose numbers fit. The refresh then replaces what those wrong pictures left on the screen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from corpus_tasks.media.decoder_checks import finds_references, numbers_follow, runs_forward
from corpus_tasks.media.frame_choice import ROUNDING, find_end, leading_frames, moment_at
from corpus_tasks.media.transport.excerpts import TsExcerpt
from corpus_tasks.media.transport.head import StreamHead
from corpus_tasks.media.transport.pes_units import PesUnit, Trait, picture_headers
from corpus_tasks.media.transport.time_index import TimedUnits, TimeIndex, read_nearby_units
from corpus_tasks.media.transport.ts_packets import TsFile
from corpus_tasks.model.windows import Window, merged
from media_common.h264 import H264Parser
from media_common.nal import BitstreamError

# This is twice as many as a decoder can hold.
_PICTURES_AT_EDGE = 32
# Either edge of a join may move this far.
_REACH_SECONDS = 4

_Picture = list[bytes]


@dataclass(frozen=True, slots=True)
class _Edge:
    """One side of a join: the window that gives it, and the pictures next to the join."""

    window: Window
    pictures: list[_Picture]

    @property
    def units(self) -> list[bytes]:
        return [unit for picture in self.pictures for unit in picture]


@dataclass(frozen=True, slots=True)
class RefreshJoins:
    """A search for edges at which the lead track's refreshes decode without an error."""

    source: TsFile
    head: StreamHead
    index: TimeIndex

    def windows_for(self, excerpts: Sequence[TsExcerpt]) -> tuple[Window, ...]:
        """Return the excerpts' windows, grown where that makes a join clean."""
        windows = [excerpt.wanted for excerpt in excerpts]
        for before, excerpt in zip([None, *excerpts], excerpts, strict=False):
            if excerpt.starts_on_refresh:
                windows += self._clean_join(before, excerpt)
        return merged(windows)

    def _clean_join(self, before: TsExcerpt | None, excerpt: TsExcerpt) -> list[Window]:
        ends = list(self._ends(before))
        pairs = [(end, start) for start in self._starts(excerpt) for end in ends]
        pairs.sort(key=lambda pair: sum(edge.window.seconds for edge in pair))
        seamless = (pair for pair in pairs if _decodes_cleanly(*pair, allows_gap=False))
        passable = (pair for pair in pairs if _decodes_cleanly(*pair, allows_gap=True))
        clean = next(chain(seamless, passable), ())
        return [edge.window for edge in clean]

    def _ends(self, before: TsExcerpt | None) -> Iterator[_Edge]:
        """Yield each place at which the excerpt before, or else the file's start, may stop."""
        wanted, first = (before.wanted, before.lead.offsets.start) if before else (moment_at(0), 0)
        track = self._lead(wanted.end - _REACH_SECONDS, wanted.end + _REACH_SECONDS)
        skipped = before.lead.skipped if before else range(0)
        kept = [
            at for at, u in enumerate(track.units) if u.offset >= first and u.offset not in skipped
        ]
        shown, pictures = (
            [track.shown[at] for at in kept],
            [self._read(track.units[at]) for at in kept],
        )
        end = wanted.end
        while found := find_end(shown, 0, end):
            yield _Edge(
                Window(wanted.start, found.seconds), pictures[: found.stop][-_PICTURES_AT_EDGE:]
            )
            end = found.seconds + 2 * ROUNDING

    def _starts(self, excerpt: TsExcerpt) -> Iterator[_Edge]:
        """Yield the excerpt's own refresh and earlier ones, each with a window that leads to it."""
        wanted = excerpt.wanted
        track = self._lead(
            excerpt.lead.window.start - _REACH_SECONDS, wanted.start + _REACH_SECONDS
        )
        refreshes = (at for at, unit in enumerate(track.units) if Trait.REFRESH in unit.traits)
        for at, following in pairwise(refreshes):
            if track.units[at].offset <= excerpt.lead.first.offset:
                units = [track.units[at], *track.units[leading_frames(track.shown, at).stop :]]
                pictures = list(map(self._read, islice(units, _PICTURES_AT_EDGE)))
                yield _Edge(Window(track.shown[following], wanted.end), pictures)

    def _lead(self, start: float, end: float) -> TimedUnits:
        start = min(start, self.index.known_until)
        nearby = read_nearby_units(self.source, self.head, self.index, start, end)
        return nearby.tracks[self.head.lead.pid]

    def _read(self, unit: PesUnit) -> _Picture:
        return picture_headers(self.source, unit)


def _decodes_cleanly(end: _Edge, start: _Edge, *, allows_gap: bool) -> bool:
    first = start.pictures[0]
    old = [*first[:-1], *end.units]
    try:
        return (
            (allows_gap or numbers_follow(end.pictures[-1], first))
            and runs_forward(H264Parser(), old, first)
            and finds_references(old, start.units)
        )
    except BitstreamError:
        return allows_gap  # Nothing is known against it, so the nearest edges will do.
