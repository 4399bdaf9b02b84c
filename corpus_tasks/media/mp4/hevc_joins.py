"""This module relabels the HEVC keyframe that follows a join, so that decoders start afresh."""

from collections.abc import Iterator

from corpus_tasks.media.file_reader import FileReader
from media_common.hevc import as_splice_point

_LARGEST_RELABELLED_FRAME = 64 << 20


def relabelled(file: FileReader, span: range) -> Iterator[bytes]:
    """Return the bytes of the frame at `span` as a splice point, which is just as long."""
    blocks = file.between(span.start, span.stop)
    if len(span) >= _LARGEST_RELABELLED_FRAME:
        return blocks
    frame, at = bytearray().join(blocks), 0
    while at + 4 < len(frame):
        frame[at + 4] = as_splice_point(frame[at + 4])
        at += 4 + int.from_bytes(frame[at : at + 4])
    return iter([bytes(frame)])
