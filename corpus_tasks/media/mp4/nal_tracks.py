"""This module lists the keyframes of a file's H.264 and HEVC tracks."""

from collections.abc import Iterable, Iterator

from corpus_tasks.media.in_band_sets import AVC, HEVC, Keyframe, NalTrack
from corpus_tasks.media.mp4.sample_tables import Mp4Track
from media_common.mp4_boxes import find_all, walk_inside

_RECORDS = {b"avcC": AVC, b"hvcC": HEVC}
# A video's sample description has this many bytes of fields before its boxes.
_VISUAL_FIELDS = 78


def nal_tracks(tracks: Iterable[Mp4Track], origin: float) -> Iterator[NalTrack]:
    """Yield each such track as its first description has it, with times counted from `origin`."""
    for track in (track for track in tracks if track.is_video):
        entries = track.box.need(b"mdia", b"minf", b"stbl", b"stsd").body[8:]
        if first := next(walk_inside(entries, None), None):
            boxes = entries[first.body + _VISUAL_FIELDS : first.end]
            for kind, codec in _RECORDS.items():
                for record in find_all(boxes, kind)[:1]:
                    yield NalTrack(
                        codec, boxes[record.body : record.end], _keyframes(track, origin)
                    )


def _keyframes(track: Mp4Track, origin: float) -> Iterator[Keyframe]:
    for sample in map(track.sample, track.table.keys()):
        yield Keyframe(
            track.shown(sample) - origin, range(sample.offset, sample.offset + sample.size)
        )
