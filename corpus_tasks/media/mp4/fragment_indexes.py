"""This module rewrites the `sidx` and `mfra` boxes, so that they list the clip's fragments."""

import struct
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise

from corpus_tasks.media.mp4.boxes import read_box
from corpus_tasks.media.mp4.fragment_choice import Moves
from corpus_tasks.media.mp4.fragments import FilePart, FragmentedFile
from media_common.mp4_boxes import BoxLocation, find_all, header, walk_inside

_REFERENCE = struct.Struct(">III")
_NAMES_INDEX = 1 << 31

Position = Callable[[int], int]  # from an offset in the source to the one in the clip


class FragmentIndexes:
    """A writer of the clip's indexes. Their sizes do not depend on the positions in them."""

    def __init__(self, source: FragmentedFile, moves: Moves) -> None:
        self._source, self._moves = source, moves
        self._fragments = {p.header.start: p for p in source.parts if p.header and not p.is_init}
        self._offsets = list(self._fragments)

    def sidx(self, box: BoxLocation, position: Position) -> bytes:
        """Return the segment index for the clip, or nothing if it would list no fragment."""
        body = read_box(self._source.file, box)[box.body - box.start :]
        head = struct.Struct(">IIIQQHH" if body[0] else ">IIIIIHH")
        flags, track, timescale, time, distance, reserved, count = head.unpack_from(body)
        start = box.end + distance
        kept: list[tuple[range, int, int, int, int]] = []
        for size, ticks, access in _REFERENCE.iter_unpack(body[head.size :][: count * 12]):
            span = range(start, start + size % _NAMES_INDEX)
            if (change := self._change(span, track, timescale)) is not None:
                earlier, shorter = change
                kept.append((span, size & _NAMES_INDEX, time - earlier, ticks - shorter, access))
            start, time = span.stop, time + ticks
        if not kept:
            return b""
        # Each reference starts where the one before ends, in bytes and in time.
        edges = [*(position(row[0].start) for row in kept), position(kept[-1][0].stop)]
        times = [*(row[2] for row in kept), kept[-1][2] + kept[-1][3]]
        rows = (
            _REFERENCE.pack(row[1] | b - a, max(until - since, 0), row[4])
            for row, (a, b), (since, until) in zip(
                kept, pairwise(edges), pairwise(times), strict=True
            )
        )
        place = max(times[0], 0), edges[0] - position(box.end)
        body = head.pack(flags, track, timescale, *place, reserved, len(kept)) + b"".join(rows)
        return header(b"sidx", len(body)) + body

    def mfra(self, box: BoxLocation, init: FilePart, position: Position) -> bytes:
        """Return the random access box for the clip. `init` is the init segment before it."""
        data = read_box(self._source.file, box)
        content = b""
        for child in walk_inside(data, find_all(data, b"mfra")[0]):
            body = data[child.body : child.end]
            if child.kind == b"tfra":
                rows = list(self._tfra_rows(body, init, position))
                body = body[:12] + len(rows).to_bytes(4) + b"".join(rows)
            elif child.kind == b"mfro":
                body = body[:4] + (len(content) + 24).to_bytes(4)
            content += header(child.kind, len(body)) + body
        return header(b"mfra", len(content)) + content

    def _change(self, span: range, track: int, timescale: int) -> tuple[int, int] | None:
        """Return how much earlier and shorter a reference gets, or None if none of it is left."""
        first, stop = (bisect_left(self._offsets, offset) for offset in (span.start, span.stop))
        # One that names no fragment, as in a file that is cut off, stays with the one before it.
        offsets = self._offsets[first:stop] or self._offsets[max(first - 1, 0) : first]
        parts = [self._fragments[offset] for offset in offsets]
        if not any(part in self._moves for part in parts):
            return None
        holding = [part for part in parts if track in part.runs]
        if not (kept := [part for part in holding if part in self._moves]):
            return 0, 0
        skipped = kept[0].runs[track].dts - holding[0].runs[track].dts
        earlier = self._moves[kept[0]][track].shift - skipped
        shorter = sum(part.runs[track].ticks for part in holding if part not in self._moves)
        shorter += sum(part.shortened.lost_ticks[track] for part in kept if part.shortened)
        own = self._source.tracks[track].timescale
        return earlier * timescale // own, shorter * timescale // own

    def _tfra_rows(self, body: bytes, init: FilePart, position: Position) -> Iterator[bytes]:
        track, widths, count = struct.unpack_from(">III", body, 4)
        rest = sum((widths >> bits & 3) + 1 for bits in (0, 2, 4))
        row = struct.Struct(f">QQ{rest}s" if body[0] else f">II{rest}s")
        for time, offset, numbers in row.iter_unpack(body[16:][: count * row.size]):
            # In files that were joined end to end, offsets count from their own init segment.
            base = init.span.start if init.span.start + offset in self._fragments else 0
            if (part := self._fragments.get(base + offset)) and part in self._moves:
                move = self._moves[part].get(track)
                time = max(time - move.shift, 0) if move else time
                yield row.pack(time, position(base + offset) - position(base), numbers)
