"""This splicer copies an Ogg file's pages, with the header pages of each link that it touches.

Time runs on from link to link. As in ffmpeg, every link's granules count at the first link's rate.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from corpus_tasks.media import generic_splice
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.flac_metadata import StreamInfo
from corpus_tasks.media.sequential.ogg_codecs import FLAC_STREAM_INFO, Flac, codec_of
from corpus_tasks.media.sequential.ogg_links import Link, SampleCounter
from corpus_tasks.media.sequential.ogg_pages import FIRST, LAST, PAGES, Page
from corpus_tasks.media.sequential.runs import Choice, Run, choose_runs, kept_windows
from corpus_tasks.media.sequential.walking import edited, with_next_offsets
from corpus_tasks.model.windows import Window

_Edit = tuple[range, bytes]


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write `windows` of an Ogg file to `target`, and return the spans kept."""
    with source.open("rb") as file:
        reader = FileReader(file)
        if not _is_one_sound_track(reader):
            return generic_splice.splice(source, windows, target)
        runs: list[Run[int]] = []
        offset, seconds, rate = 0, 0.0, 0
        with target.open("wb") as out:
            while offset < reader.size and any(window.end >= seconds for window in windows):
                link = Link(reader, offset)
                rate = rate or link.codec.rate
                choice = choose_runs(link.cut_points(seconds, rate), windows)
                if choice.runs:
                    out.writelines(_LinkCopy(link, choice).data())
                runs += choice.runs
                offset, seconds, _ = choice.whole.stop
    return kept_windows(runs)


def _is_one_sound_track(reader: FileReader) -> bool:
    pages = PAGES.walk(reader, 0, reader.size)
    first, second = next(pages, None), next(pages, None)
    return bool(first and second and codec_of(first.body) and not second.flags & FIRST)


class _LinkCopy:
    """A link's copy is its headers and its runs, whose page numbers and granules follow on."""

    def __init__(self, link: Link, choice: Choice[int]) -> None:
        self._link, self._choice = link, choice
        self._counter = SampleCounter(link.codec)
        self._number, self._granule = link.last_header.number, link.origin

    def data(self) -> Iterator[bytes]:
        link = self._link
        body = min(link.last_header.stop, self._choice.whole.stop.offset)
        yield from edited(link.reader, range(link.start, body), self._header_edits())
        for run in self._choice.runs:
            offsets = range(max(run.start.offset, body), run.stop.offset)
            yield from edited(link.reader, offsets, self._page_edits(run, offsets))

    def _header_edits(self) -> Iterator[_Edit]:
        page, choice = self._link.first, self._choice
        if isinstance(self._link.codec, Flac) and not choice.is_whole:
            body, info = bytearray(page.body), StreamInfo(page.body[FLAC_STREAM_INFO])
            kept = sum(run.stop.state - run.start.state for run in choice.runs)
            info.fit(choice.whole.stop.state, kept)
            body[FLAC_STREAM_INFO] = info.data
            yield range(page.offset, page.stop), page._replace(body=bytes(body)).packed()

    def _page_edits(self, run: Run[int], offsets: range) -> Iterator[_Edit]:
        link, whole = self._link, self._choice.whole
        pages = PAGES.walk(link.reader, offsets.start, offsets.stop)
        numbers = granules = 0  # by how much they are lowered
        for old, end in with_next_offsets(pages, offsets.stop):
            if old.serial != link.first.serial:
                continue
            page = old
            if old.offset == run.start.offset:
                page = page.without_continued_packet()
            if end == run.stop.offset != whole.stop.offset:
                page = page.without_unfinished_packet()
                if link.is_closed and run is self._choice.runs[-1]:
                    page = page._replace(flags=page.flags | LAST)
            added = self._counter.count(page)
            if old.offset == run.start.offset:
                numbers, granules = page.number - self._number - 1, page.granule - self._granule
                granules -= added
            yield self._edit(old, _lowered(page, numbers, granules), end)

    def _edit(self, old: Page, page: Page, end: int) -> _Edit:
        """Return the edit that puts `page` in the place of `old`, which may be cut off at `end`."""
        if not page.error:
            self._number, self._granule = page.number, page.granule
        size = min(old.stop, end) - old.offset
        return range(old.offset, old.offset + size), page.packed()[:size]


def _lowered(page: Page, numbers: int, granules: int) -> Page:
    """Return a page with lower numbers. One that has fallen back can fall only to zero."""
    granule = max(page.granule - granules, 0) if page.granule > 0 else page.granule
    return page._replace(number=max(page.number - numbers, 0), granule=granule)
