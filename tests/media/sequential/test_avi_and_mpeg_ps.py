import re
import struct

import pytest

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential import avi_index
from corpus_tasks.media.sequential.avi_layout import read_layout
from corpus_tasks.media.sequential.riff import Chunk
from tests.media.cutting_helpers import MIDDLE, TWO, assert_faithful, packets, payloads
from tests.media.sequential.clips import played, sample, spliced


def layout_and_entries(path):
    with path.open("rb") as file:
        layout = read_layout(reader := FileReader(file))
        return layout, list(avi_index.read_entries(reader, layout))


def as_open_dml(path):
    """Move the movie's second half to a RIFF chunk of its own, and index both in ffmpeg's room."""
    data, (layout, entries) = bytearray(path.read_bytes()), layout_and_entries(path)
    half = entries[len(entries) // 2].offset
    entries = [e._replace(offset=e.offset + 24 * (e.offset >= half)) for e in entries]
    rest, data = data[half : layout.movie.stop], data[:half]
    layout.movie.field(-4).put(data, half - layout.movie.start)
    data[4:8] = struct.pack("<I", half - 8)
    for number, name in enumerate((b"00dc", b"01wb")):
        at = data.index(b"JUNK", layout.streams[number].header.offset)
        room = Chunk(at, b"indx", int.from_bytes(data[at + 4 : at + 8], "little"))
        data[at : at + 4] = room.name
        index = avi_index.stream_index(number, name, [e for e in entries if e.name == name])
        start = half + 24 + len(rest)
        avi_index.point_super_index(data, room, range(start, start + len(index)), 0)
        rest += index
    lists = (b"RIFF", len(rest) + 16, b"AVIXLIST", len(rest) + 4, b"movi")
    return data + struct.pack("<4sI8sI4s", *lists) + rest


@pytest.mark.parametrize(
    "read", [lambda path: path.read_bytes(), as_open_dml], ids=["idx1", "odml"]
)
def test_the_index_of_an_avi_clip_names_each_chunk(read, tmp_path):
    clip, _ = spliced("avi", read(sample("avi")), TWO, tmp_path)
    data, (layout, entries) = clip.read_bytes(), layout_and_entries(clip)

    assert_faithful(clip, sample("avi"))
    assert int.from_bytes(data[4:8], "little") == len(data) - 8
    assert all(struct.unpack_from("<4sI", data, e.offset) == (e.name, e.size) for e in entries)
    assert sum(entry.size > 0 for entry in entries) == len(packets(clip))
    frames = sum(entry.name == b"00dc" for entry in entries)
    assert {chunk.field(at).get(data) for chunk, at in layout.frame_counts} == {frames}


def test_an_avi_file_that_lost_its_index_gives_a_clip_without_one(tmp_path):
    clip, _ = spliced("avi", sample("avi").read_bytes()[:-40_000], TWO, tmp_path)
    assert b"idx1" not in clip.read_bytes()
    assert played(clip)[0] == ""


@pytest.mark.parametrize("name", ["mpg", "vob"])
def test_a_program_stream_clip_has_only_whole_frames_and_an_even_clock(name, tmp_path):
    clip, _ = spliced(name, sample(name).read_bytes(), TWO, tmp_path)
    assert payloads_of(clip) < payloads_of(sample(name))
    assert_faithful(clip, sample(name))


def payloads_of(path):
    return {payload for _, payload in payloads(path)}


def test_a_window_is_given_the_sequence_header_that_only_the_start_has(tmp_path):
    data = sample("mpg").read_bytes()
    first = data.index(b"\0\0\x01\xb3") + 12
    rest = re.sub(rb"\0\0\x01\xb3.{8}(?=\0\0\x01\xb8)", bytes(12), data[first:], flags=re.DOTALL)
    clip, kept = spliced("mpg", data[:first] + rest, MIDDLE, tmp_path)

    assert kept[0].start > 8
    assert_faithful(clip, sample("mpg"))
