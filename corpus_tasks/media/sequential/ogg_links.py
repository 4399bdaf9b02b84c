"""This module reads one link of an Ogg chain: its headers, and the places where it can be cut."""

from collections.abc import Iterator

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.flac_frames import LONGEST_HEADER
from corpus_tasks.media.sequential.ogg_codecs import SETUP_BYTES, Codec, codec_of
from corpus_tasks.media.sequential.ogg_pages import CONTINUED, FIRST, LAST, PAGES, Page
from corpus_tasks.media.sequential.runs import CutPoint

# A remux from a container with a coarser clock leaves granules this far off.
_SLACK_SECONDS = 0.05


class SampleCounter:
    """A sample counter counts what each page adds, across the packets that pages share."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._before: bytes | None = None
        self._begun = b""

    def count(self, page: Page) -> int:
        samples = 0
        for index, (piece, ends) in enumerate(page.pieces()):
            if index or not page.flags & CONTINUED:
                self._begun = piece[:LONGEST_HEADER]
            if ends:
                samples += self._codec.samples(self._begun, self._before)
                self._before = self._begun
        return samples


class Link:
    """A link is one logical stream of sound. Its end is known once its cut points are read."""

    def __init__(self, reader: FileReader, start: int) -> None:
        first = next(PAGES.walk(reader, start, reader.size), None)
        if first is None or not (codec := codec_of(first.body)):
            raise CannotCut("a link of the Ogg file is not Vorbis, Opus, FLAC or Speex")
        self.reader, self.start, self.first, self.codec = reader, start, first, codec
        self.last_header = self._read_headers()
        self.origin = 0  # the granule at which its sound begins
        self.is_closed = False  # whether its last page says so

    def _read_headers(self) -> Page:
        last, count, packet = self.first, 0, b""
        for page in PAGES.walk(self.reader, self.first.offset, self.reader.size):
            if not page.flags & CONTINUED and not self.codec.is_header(count, page.body):
                break
            if page.serial != self.first.serial:
                raise CannotCut("a link of the Ogg file has several streams")
            for index, (piece, ends) in enumerate(page.pieces()):
                if self.codec.is_header(count, piece):
                    goes_on = not index and page.flags & CONTINUED
                    packet = ((packet if goes_on else b"") + piece)[-SETUP_BYTES:]
                    count += ends
            last = page
        self.codec.set_up(packet)
        return last

    def cut_points(self, seconds: float, rate: int) -> Iterator[CutPoint[int]]:
        """Yield the link's start, which is at `seconds`, the points in it, and its end.

        A point's state is the samples before it. It lies between two intact pages that follow each
        other in every way, and never before the last, whose granule also trims the sound.
        """
        yield CutPoint(self.start, seconds, 0)
        counter, last, samples, stop = SampleCounter(self.codec), self.last_header, 0, None
        granule = None

        def point(offset: int) -> CutPoint[int]:
            played = max(samples - self.codec.skipped, 0)
            return CutPoint(offset, seconds + played / rate, samples)

        for page in PAGES.walk(self.reader, last.stop, self.reader.size):
            if not page.error and page.flags & FIRST:
                stop = page.offset
                break
            if page.serial == self.first.serial:
                self.is_closed = bool(page.flags & LAST)
            elif not page.error:
                raise CannotCut("the Ogg file has pages of a stream that it never began")
            added = 0 if page.error else counter.count(page)
            if not page.error and page.granule >= 0:
                if granule is None:
                    is_first = page.offset == self.last_header.stop
                    granule = self.origin = max(page.granule - added, 0) if is_first else 0
                elif self._joins(last, page, added):
                    yield point(page.offset)
                # Time runs on where the granules fall back.
                samples += page.granule - granule if page.granule >= granule else added
                granule = page.granule
            last = page
        yield point(stop or self.reader.size)

    def _joins(self, last: Page, page: Page, added: int) -> bool:
        return (
            _follows(last, page)
            and not (last.flags | page.flags) & LAST
            and last.granule >= 0
            and abs(page.granule - last.granule - added) <= _SLACK_SECONDS * self.codec.rate
            and any(ends for _, ends in page.without_continued_packet().pieces())
        )


def _follows(last: Page, page: Page) -> bool:
    return not last.error and last.stop == page.offset and last.number + 1 == page.number
