import struct

import pytest

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential import flac
from corpus_tasks.media.sequential.crc import lame_crc16
from corpus_tasks.media.sequential.flac_frames import find_frames
from corpus_tasks.media.sequential.flac_metadata import read_blocks
from corpus_tasks.media.sequential.ogg_pages import CONTINUED, FIRST, LAST, PAGES
from corpus_tasks.model.windows import Window
from tests.media.cutting_helpers import MIDDLE, TWO, encoded, packets, payloads
from tests.media.sequential.clips import claimed_seconds, played, sample, spliced


def pages(path):
    with path.open("rb") as file:
        return list(PAGES.walk(FileReader(file), 0, path.stat().st_size))


def flac_frames(path):
    with path.open("rb") as file:
        reader = FileReader(file)
        return list(find_frames(reader, read_blocks(reader).end, reader.size, None))


def test_each_link_of_a_chain_brings_its_headers_and_its_end(tmp_path):
    second = encoded(".ogg", "-vn -t 9 -ac 2 -c:a libvorbis")
    chain = sample("vorbis").read_bytes() + second.read_bytes()
    clip, (kept,) = spliced("vorbis", chain, [Window(19.5, 20.5)], tmp_path)
    assert 17 < kept.start < 19.5 < 20.5 < kept.end < 22
    assert [p.flags & ~CONTINUED for p in pages(clip) if p.flags & ~CONTINUED] == [FIRST, LAST] * 2

    clip, (kept,) = spliced("vorbis", chain, [Window(24.5, 26.5)], tmp_path)
    assert played(clip) == ("", pytest.approx(kept.seconds, abs=0.05))
    assert [page.number for page in pages(clip)] == list(range(len(pages(clip))))


def test_a_damaged_page_stays_damaged_and_no_other_becomes_so(tmp_path):
    data, page = bytearray(sample("opus").read_bytes()), pages(sample("opus"))[12]
    data[page.stop - 9] ^= 1
    clip, _ = spliced("opus", data, [Window(9.5, 11.5)], tmp_path)
    assert [p.body for p in pages(clip) if p.error] == [
        data[page.stop - len(page.body) : page.stop]
    ]


def test_packets_that_span_pages_are_kept_whole_or_not_at_all(tmp_path):
    # Each page passes the first segment of its first packet to the page before.
    moved = pages(sample("ogg-flac"))
    for at in range(2, len(moved) - 2):
        a, b = moved[at : at + 2]
        moved[at] = a._replace(lacing=a.lacing + b.lacing[:1], body=a.body + b.body[:255])
        moved[at + 1] = b._replace(flags=CONTINUED, lacing=b.lacing[1:], body=b.body[255:])
    clip, _ = spliced("ogg-flac", b"".join(page.packed() for page in moved), TWO, tmp_path)

    assert payloads(clip) < payloads(sample("ogg-flac"))
    assert played(clip) == ("", pytest.approx(claimed_seconds(clip), abs=0.01))


def test_flac_frames_that_damage_took_leave_a_gap_in_the_numbers(tmp_path):
    data, frames = bytearray(sample("flac").read_bytes()), flac_frames(sample("flac"))
    start, stop = frames[260].offset, frames[262].offset
    data[start:stop] = bytes(stop - start)
    clip, _ = spliced("flac", data, [Window(9.3, 9.5)], tmp_path)

    assert [frame.number for frame in flac_frames(clip)] == [0, 1, 4, 5]
    assert claimed_seconds(clip) == pytest.approx(6 * 576 / 16_000)
    # Without the zeros, the frame before them is sound.
    clip.write_bytes(clip.read_bytes()[: flac_frames(clip)[2].offset - (stop - start)])
    assert played(clip) == ("", 2 * 576 / 16_000)


def test_flac_frames_keep_their_times_and_bytes_behind_silence(tmp_path):
    source, clip = sample("flac"), tmp_path / "clip.flac"
    *_, last = flac.splice(source, TWO, clip, keep_times=True)

    assert clip.read_bytes()[-2000:] in source.read_bytes()
    assert clip.stat().st_size < source.stat().st_size / 5
    assert played(clip) == ("", pytest.approx(last.end))
    assert claimed_seconds(clip) == pytest.approx(last.end)


def test_a_flac_seek_table_names_the_frames_of_the_clip(tmp_path):
    data, frames = sample("flac").read_bytes(), flac_frames(sample("flac"))
    points = [(f.number * 576, f.offset - frames[0].offset, 576) for f in frames[::90]]
    table = b"".join(struct.pack(">QQH", *point) for point in points)
    data = data[:42] + b"\x03" + len(table).to_bytes(3) + table + data[42:]
    clip, _ = spliced("flac", data, TWO, tmp_path)

    new, frames = clip.read_bytes()[46 : 46 + len(table)], flac_frames(clip)
    used = [point for point in struct.iter_unpack(">QQH", new) if point[0] < 2**64 - 1]
    assert len(used) == 1
    assert set(used) < {(f.number * 576, f.offset - frames[0].offset, 576) for f in frames}


@pytest.mark.parametrize("name", ["flac", "wav", "mp3"])
def test_the_clip_of_a_cut_off_file_claims_more_than_it_holds(name, tmp_path):
    data = sample(name).read_bytes()[: sample(name).stat().st_size * 49 // 50]
    clip, _ = spliced(name, data, [Window(15, 99)], tmp_path)
    if name == "wav":  # ffprobe goes by the file's size here.
        assert int.from_bytes(clip.read_bytes()[4:8], "little") > clip.stat().st_size + 9000
    else:
        assert claimed_seconds(clip) > played(clip)[1] + 0.1


def test_an_mp3_clip_has_its_tags_and_true_counts(tmp_path):
    data = sample("mp3").read_bytes()
    clip, _ = spliced("mp3", data, [*MIDDLE, Window(15.4, 16.1)], tmp_path)
    new, at = clip.read_bytes(), data.index(b"Info")
    start = at - 21

    assert (new[:at], new[-128:]) == (data[:at], data[-128:])
    assert struct.unpack_from(">II", new, at + 8) == (len(packets(clip)), len(new) - 128 - start)
    assert lame_crc16(b"123456789") == 0xBB3D


def test_the_chunks_after_a_wav_files_data_stay(tmp_path):
    tail = b"note\x04\0\0\0kept"
    data = bytearray(sample("wav").read_bytes() + tail)
    data[4:8] = (len(data) - 8).to_bytes(4, "little")
    new = spliced("wav", data, TWO, tmp_path)[0].read_bytes()

    at = new.index(b"data") + 8
    assert int.from_bytes(new[4:8], "little") == len(new) - 8
    assert new[at + int.from_bytes(new[at - 4 : at], "little") :] == tail
