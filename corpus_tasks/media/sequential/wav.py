"""This splicer copies the blocks of a WAV or RF64 file, and all of its other chunks."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.fields import Field
from corpus_tasks.media.sequential.riff import Chunk, chunks, parse_chunk
from corpus_tasks.media.sequential.runs import CutPoint, choose_runs, kept_windows
from corpus_tasks.model.windows import Window

_PCM = {0x01, 0x03, 0x06, 0x07}  # integers, floats, A-law and mu-law
_BLOCK_CODECS = {0x02, 0x11, 0x31}  # Microsoft's and IMA's ADPCM, and GSM
_EXTENSIBLE = 0xFFFE
_RIFF_SIZE = Field(4, 4, "little")
_LONGEST_HEAD = 1 << 26
# More bytes than this after the data, if they are in no chunk, are sound that the header left out.
_MOST_JUNK = 4096


class _Blocks(NamedTuple):
    size: int
    samples: int
    rate: int


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write `windows` of a WAV file to `target`, and return the spans kept."""
    with source.open("rb") as file, target.open("wb") as out:
        reader = FileReader(file)
        found = _head_chunks(reader)
        head = bytearray(reader.read(0, found[b"data"].start))
        blocks = _blocks(head, found[b"fmt "])
        wide = found.get(b"ds64")
        size = wide.field(8, 8) if wide else found[b"data"].field(-4)
        data = _data(reader, len(head), size.get(head))
        runs = choose_runs(_cut_points(data, blocks, windows), windows).runs
        kept = kept_windows(runs)
        out.write(head)
        for run in runs:
            out.writelines(reader.between(run.start.offset, run.stop.offset))
        copied = out.tell() - len(head)
        has_spare_padding = (len(data) - copied) % 2 and reader.read(data.stop, 1) == b"\0"
        out.writelines(reader.between(data.stop + bool(has_spare_padding), reader.size))

        samples = [amount // blocks.size * blocks.samples for amount in (len(data), copied)]
        (wide.field(0, 8) if wide else _RIFF_SIZE).fit(head, reader.size - 8, out.tell() - 8)
        size.fit(head, len(data), copied)
        if size.get(head) < copied:
            size.put(head, size.get(head) // blocks.size * blocks.size)
        if wide:
            wide.field(16, 8).fit(head, *samples)
        if fact := found.get(b"fact"):
            fact.field(0).fit(head, *samples)
        out.seek(0)
        out.write(head)
    return kept


def _head_chunks(reader: FileReader) -> dict[bytes, Chunk]:
    found: dict[bytes, Chunk] = {}
    if reader.read(0, 4) in (b"RIFF", b"RF64", b"BW64"):
        for chunk in chunks(reader, 12, _LONGEST_HEAD):
            found.setdefault(chunk.name, chunk)
            if chunk.name == b"data" and b"fmt " in found:
                return found
    raise CannotCut("the file does not begin as WAV does, with a format and then data")


def _blocks(head: bytearray, form: Chunk) -> _Blocks:
    codec, rate, size = (form.field(*place).get(head) for place in ((0, 2), (4, 4), (12, 2)))
    if codec == _EXTENSIBLE:
        codec = form.field(24, 2).get(head)
    samples = form.field(18, 2).get(head) if codec in _BLOCK_CODECS else int(codec in _PCM)
    if not (size and samples and rate):
        raise CannotCut("the WAV file's sound is not in blocks of one size")
    return _Blocks(size, samples, rate)


def _data(reader: FileReader, start: int, claimed: int) -> range:
    """Return where the sound really is, whatever the header claims."""
    stop = min(start + claimed, reader.size)
    after = (parse_chunk(reader, at) for at in (stop, stop + claimed % 2))
    is_followed = any(chunk and chunk.stop <= reader.size + 1 for chunk in after)
    is_tagged = reader.read(stop, 4).lstrip(b"\0").startswith(b"ID3")
    is_true = claimed and (is_followed or is_tagged or reader.size - stop <= _MOST_JUNK)
    return range(start, stop if is_true else reader.size)


def _cut_points(
    data: range, blocks: _Blocks, windows: Sequence[Window]
) -> Iterator[CutPoint[None]]:
    """Yield the data's ends, and the points around each window. All but the last are even."""
    bytes_a_second = blocks.size * blocks.rate / blocks.samples
    step = math.lcm(blocks.size, 2)
    places = {0, len(data)}
    for window in windows:
        start, end = (min(max(at * bytes_a_second, 0), len(data)) / step for at in window)
        places |= {math.floor(start) * step, min(math.ceil(end) * step, len(data))}
    return (CutPoint(data.start + at, at / bytes_a_second, None) for at in sorted(places))
