"""This splicer cuts an MP4 or QuickTime file.

ffmpeg cannot write what phones and cameras do: metadata tracks, empty tracks, codecs it does not
know. Here every box stays as it is and where it is, except the sample tables and the media data.
A file that is cut off stays cut off, because samples that are not there are listed all the same.
"""

import heapq
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.in_band_sets import with_parameter_sets
from corpus_tasks.media.mp4.boxes import MOST_BOXES, Box, read_box, top_level
from corpus_tasks.media.mp4.chapters import chapter_track_ids, with_moved_chapters
from corpus_tasks.media.mp4.fragment_splice import splice_fragments
from corpus_tasks.media.mp4.hevc_joins import relabelled
from corpus_tasks.media.mp4.moov import chunks_of, rebuild
from corpus_tasks.media.mp4.nal_tracks import nal_tracks
from corpus_tasks.media.mp4.own_times import choose_at_own_times, ranges_at_own_times
from corpus_tasks.media.mp4.sample_choice import ClipTrack, choose_ranges, choose_samples
from corpus_tasks.media.mp4.sample_tables import Mp4Sample, Mp4Track, timescale_of
from corpus_tasks.model.windows import Window, merged
from media_common.mp4_boxes import BoxLocation, header

_PADDING = (b"free", b"skip")
_LARGEST_PADDING = 1024
# Tables that contradict each other, or hold absurd numbers, raise one of these.
DAMAGED_TABLE_ERRORS = (struct.error, IndexError, OverflowError, ValueError, ZeroDivisionError)

_NumberedSample = tuple[int, Mp4Sample]  # with the number of its track


def splice(
    source: Path, windows: Sequence[Window], target: Path, *, keep_times: bool = False
) -> tuple[Window, ...]:
    """Write `windows` of the file to `target`, and return the spans that were really kept.

    With `keep_times`, no sample moves in time.
    """
    with source.open("rb") as file, target.open("wb") as out:
        try:
            return _splice(FileReader(file), top_level(source), windows, out, keep_times)
        except DAMAGED_TABLE_ERRORS as error:
            raise CannotCut(f"the file's sample tables are damaged ({error})") from error


def _splice(
    file: FileReader,
    places: list[BoxLocation],
    windows: Sequence[Window],
    out: BinaryIO,
    keep_times: bool,
) -> tuple[Window, ...]:
    if any(place.kind == b"moof" for place in places):
        return splice_fragments(file, windows, out, keep_times=keep_times)
    moov = read_moov(file, places)
    timescale = timescale_of(moov.need(b"mvhd"))
    tracks = [Mp4Track.read(box, timescale) for box in moov.children if box.kind == b"trak"]
    filled = [track for track in tracks if track.table.count]
    if not filled:
        raise CannotCut("the file has no samples")
    lead = min(filled, key=lambda track: (track.is_sparse, not track.is_video))
    origin = min(max(track.shown(track.sample(0)), track.wait) for track in filled)
    windows = with_parameter_sets(file, nal_tracks(filled, origin), windows)
    in_movie_time = [Window(start + origin, end + origin) for start, end in windows]
    if keep_times:
        parts = ranges_at_own_times(lead, filled, in_movie_time, file.size)
        kept = [choose_at_own_times(track, parts) for track in tracks]
    else:
        parts = choose_ranges(lead, in_movie_time, file.size)
        chapters = chapter_track_ids(moov)
        kept = [
            choose_samples(t, parts, is_chapters=t.is_sparse and t.id in chapters) for t in tracks
        ]
        moov = with_moved_chapters(moov, parts)
    ClipWriter(file, places, moov, kept).write(out)
    return merged(Window(max(p.start - origin, 0), max(p.end - origin, 0)) for p in parts)


def read_moov(file: FileReader, places: list[BoxLocation]) -> Box:
    kinds = [place.kind for place in places]
    if len(places) == MOST_BOXES:
        raise CannotCut(f"the file has no fragments, yet {MOST_BOXES} boxes or more")
    if kinds.count(b"moov") != 1 or b"mdat" not in kinds:
        raise CannotCut("the file does not have one moov box and an mdat box")
    moov = places[kinds.index(b"moov")]
    return Box.parse(moov.kind, read_box(file, moov)[moov.body - moov.start :])


class ClipWriter:
    def __init__(
        self, file: FileReader, places: list[BoxLocation], moov: Box, clip_tracks: list[ClipTrack]
    ) -> None:
        self._file, self._moov, self._clip_tracks = file, moov, clip_tracks
        self._mdat = next(place for place in places if place.kind == b"mdat")
        self._places = [_trimmed(p) for p in places if p.kind != b"mdat" or p is self._mdat]
        self._order = _interleaved(clip_tracks)
        self._data_size = sum(sample.size for _, sample in self._order)
        self._check_extent(ends_with_data=places[-1].kind == b"mdat")

    def write(self, out: BinaryIO) -> None:
        for place in self._places:
            if place is self._mdat:
                out.write(header(place.kind, self._data_size))
                for kept, sample in self._order:
                    out.writelines(self._bytes_of(self._clip_tracks[kept], sample))
            elif place.kind == b"moov":
                out.write(self._new_moov(self._data_at()))
            else:
                out.write(header(place.kind, place.end - place.body))
                out.writelines(self._file.between(place.body, place.end))

    def _check_extent(self, *, ends_with_data: bool) -> None:
        length = self._file.size
        present = sum(max(min(s.size, length - s.offset), 0) for _, s in self._order)
        if present > 2 * length or (present < self._data_size and not ends_with_data):
            raise CannotCut("the file's sample tables point outside its media data")

    def _data_at(self) -> int:
        position = len(header(b"mdat", self._data_size))
        for place in self._places[: self._places.index(self._mdat)]:
            size = place.end - place.body
            is_moov = place.kind == b"moov"
            position += len(self._new_moov(0)) if is_moov else len(header(place.kind, size)) + size
        return position

    def _new_moov(self, data_at: int) -> bytes:
        chunks = chunks_of(self._clip_tracks, self._order)
        return bytes(rebuild(self._moov, self._clip_tracks, chunks, data_at))

    def _bytes_of(self, kept: ClipTrack, sample: Mp4Sample) -> Iterator[bytes]:
        span = range(sample.offset, sample.offset + sample.size)
        if sample.number in kept.after_joins and kept.track.is_hevc:
            return relabelled(self._file, span)
        return self._file.between(span.start, span.stop)


def _interleaved(clip_tracks: Sequence[ClipTrack]) -> list[_NumberedSample]:
    """Return all samples in the source's order, as far as each track's own order allows."""
    runs = ([(at, sample) for sample in kept.samples] for at, kept in enumerate(clip_tracks))
    return list(heapq.merge(*runs, key=lambda placed: placed[1].offset))


def _trimmed(place: BoxLocation) -> BoxLocation:
    is_large_padding = place.kind in _PADDING and place.end - place.body > _LARGEST_PADDING
    return place._replace(end=place.body + _LARGEST_PADDING) if is_large_padding else place
