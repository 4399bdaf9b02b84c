"""This module finds a file's chapter tracks, and moves the chapters that its `chpl` box lists."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from corpus_tasks.media.frame_choice import ROUNDING
from corpus_tasks.media.mp4.boxes import Box
from corpus_tasks.media.mp4.sample_choice import MovieRange, shifts_of
from media_common.mp4_boxes import find_all

_TICKS_PER_SECOND = 10_000_000


def chapter_track_ids(moov: Box) -> set[int]:
    """Return the IDs of the tracks that some other track names as its chapters."""
    references = (tref.body for trak in moov.children if (tref := trak.find(b"tref")))
    return {
        int.from_bytes(body[at : at + 4])
        for body in references
        for chap in find_all(body, b"chap")
        for at in range(chap.body, min(chap.end, len(body)), 4)
    }


def with_moved_chapters(moov: Box, parts: Sequence[MovieRange]) -> Box:
    """Return `moov` with the clip's times in `chpl`, if the clip holds some of every chapter.

    Otherwise the list stays as it is, like the rest of the header.
    """
    children = (
        replace(box, body=_moved(box.body, parts)) if box.kind == b"udta" else box
        for box in moov.children
    )
    return replace(moov, children=tuple(children))


def _moved(udta: bytes, parts: Sequence[MovieRange]) -> bytes:
    fields = list(_start_fields(udta))
    starts = [int.from_bytes(udta[field]) / _TICKS_PER_SECOND for field in fields]
    shifts, edited = shifts_of(parts), bytearray(udta)
    for field, (start, end) in zip(fields, pairwise([*starts, math.inf]), strict=True):
        at = bisect_right(parts, start + ROUNDING, key=lambda part: part.end)
        if at == len(parts) or parts[at].start >= end:
            return udta
        if shifts[at]:
            seconds = max(start, parts[at].start) + shifts[at]
            edited[field] = round(max(seconds, 0) * _TICKS_PER_SECOND).to_bytes(8)
    return bytes(edited)


def _start_fields(udta: bytes) -> Iterator[slice]:
    """Yield the place of each chapter's start. A title and its length follow each of them."""
    for chpl in find_all(udta, b"chpl")[:1]:
        with suppress(IndexError):  # The box is cut short.
            at = chpl.body + (9 if udta[chpl.body] else 5)
            for _ in range(udta[at - 1]):
                title = udta[at + 8]
                yield slice(at, at + 8)
                at += 9 + title
