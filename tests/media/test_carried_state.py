"""A window that depends on something earlier in the file takes it along."""

import contextlib
import random
import re
import struct
from dataclasses import replace

import pytest

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.matroska import splice as matroska
from corpus_tasks.media.mp4 import splice as mp4
from corpus_tasks.media.mp4.boxes import Box
from corpus_tasks.media.transport import splice as transport
from corpus_tasks.media.transport.ts_packets import TsFile
from corpus_tasks.model.windows import Window
from media_common.mp4_boxes import find_all
from tests.media.cutting_helpers import (
    H264,
    TWO,
    decode_errors,
    encoded,
    ffmpeg,
    ffprobe,
    payloads,
    tool,
)

LATE = [Window(6.2, 6.6)]
PARAMETER_SETS = re.compile(b"\0\0\0\1\x67.+?\0\0\0\1\x68.+?(?=\0\0\0?\1)", re.DOTALL)


def four_seconds(path, size, *options):
    source = ("-f", "lavfi", "-i", f"testsrc2=s={size}:r=25:d=4")
    ffmpeg(*source, *H264.split(), "-g", "25", "-bf", "0", *options, path)
    return path


def pictures(path):
    argv = ("-i", path, "-an", "-autoscale", "0", "-fps_mode", "passthrough", "-f", "framecrc", "-")
    lines = tool("ffmpeg", "-v", "error", *argv).stdout.splitlines()
    return [line.split(",")[5] for line in lines if not line.startswith("#")]


@pytest.fixture(scope="module")
def changing(tmp_path_factory):
    """An MP4 file whose size changes at 4 s, by parameter sets that only that keyframe has."""
    folder = tmp_path_factory.mktemp("changing")
    streams = [four_seconds(folder / f"{s}.h264", s).read_bytes() for s in ("64x64", "96x48")]
    once = (PARAMETER_SETS.search(s)[0] + PARAMETER_SETS.sub(b"", s) for s in streams)
    (folder / "both.h264").write_bytes(b"".join(once))
    ffmpeg("-i", folder / "both.h264", "-c", "copy", folder / "sample.mp4")
    return folder / "sample.mp4"


@pytest.mark.parametrize(("suffix", "splicer"), [(".mp4", mp4), (".mkv", matroska)])
def test_parameter_sets_that_changed_earlier_come_along(suffix, splicer, changing, tmp_path):
    sample, clip = tmp_path / f"sample{suffix}", tmp_path / f"clip{suffix}"
    ffmpeg("-i", changing, "-c", "copy", sample)

    assert [window.start for window in splicer.splice(sample, LATE, clip)] == [4, 6]
    assert decode_errors(clip) == ""
    assert set(pictures(sample)[155:165]) <= set(pictures(clip))
    assert [window.start for window in splicer.splice(sample, [Window(2.2, 2.4)], clip)] == [2]


def test_a_second_sample_description_stays_with_its_samples(tmp_path):
    first, second = (four_seconds(tmp_path / f"{s}.mp4", s) for s in ("64x64", "96x48"))
    sample, clip, listing = tmp_path / "sample.mp4", tmp_path / "clip.mp4", tmp_path / "list"
    listing.write_text(f"file '{first}'\nfile '{second}'\n")
    ffmpeg("-f", "concat", "-safe", "0", "-auto_convert", "0", "-i", listing, "-c", "copy", sample)

    def moov_of(path):
        (place,) = find_all(data := path.read_bytes(), b"moov")
        return data[: place.start], Box.parse(b"moov", data[place.body : place.end])

    (head, moov), stbl = moov_of(sample), (b"trak", b"mdia", b"minf", b"stbl")
    entries = b"".join(moov_of(path)[1].need(*stbl, b"stsd").body[8:] for path in (first, second))
    start = int.from_bytes(moov.need(*stbl, b"stco").body[8:12])
    middle = start + sum(struct.unpack_from(">100I", moov.need(*stbl, b"stsz").body, 12))
    bodies = {
        b"stsd": struct.pack(">II", 0, 2) + entries,
        b"stsc": struct.pack(">8I", 0, 2, 1, 100, 1, 2, 100, 2),
        b"stco": struct.pack(">4I", 0, 2, start, middle),
    }
    moov = moov.rewritten(lambda box: replace(box, body=bodies.get(box.kind, box.body)))
    sample.write_bytes(head + bytes(moov))
    mp4.splice(sample, LATE, clip)

    assert decode_errors(clip) == ""
    assert set(pictures(second)[55:65]) <= set(pictures(clip))


def test_a_later_program_table_comes_before_the_frames_that_it_describes(tmp_path):
    sample, clip = tmp_path / "sample.ts", tmp_path / "clip.ts"
    first = four_seconds(tmp_path / "a.ts", "64x64")
    sound = ("-f", "lavfi", "-i", "sine=d=4", "-c:a", "ac3", "-c:v", "copy", "-pat_period", "9")
    later = ("-output_ts_offset", "4", "-tables_version", "1", tmp_path / "b.ts")
    ffmpeg("-i", first, *sound, *later)
    sample.write_bytes(first.read_bytes() + (tmp_path / "b.ts").read_bytes())
    transport.splice(sample, LATE, clip)

    with clip.open("rb") as file:
        stream = list(TsFile(file).packets(0, clip.stat().st_size))
    tables = [packet for packet in stream if packet.pid == 0x1000]
    assert [packet.payload[6] >> 1 & 0x1F for packet in tables[:2]] == [0, 1]
    assert tables[1].offset < next(packet for packet in stream if packet.pid == 0x100).offset
    assert [track.format for track in take_inventory(clip).tracks] == ["h264", "ac3"]


@pytest.mark.parametrize("frames", ["-bf 0", "-bf 3"])
def test_intra_refresh_is_cut_from_a_refresh_that_ends_before_the_window(frames, tmp_path):
    sample = encoded(".ts", f"{H264} {frames} -intra-refresh 1 -an")
    kept = transport.splice(sample, TWO, clip := tmp_path / "clip.ts")

    assert kept[-1].start > 9
    assert sum(window.seconds for window in kept) < 12
    assert decode_errors(clip) == ""
    assert payloads(clip) <= payloads(sample)
    whole = pictures(sample)
    shown = {picture for start, end in TWO for picture in whole[round(start * 24) : int(end * 24)]}
    assert shown <= set(pictures(clip))


def test_only_a_clip_that_keeps_an_endless_subtitle_lasts_as_long(tmp_path):
    sample, clip, text = tmp_path / "sample.mkv", tmp_path / "clip.mkv", tmp_path / "text.srt"
    text.write_text("1\n00:00:15,500 --> 04:00:15,500\nendless\n")
    ffmpeg("-i", encoded(".mp4", f"{H264} -c:a aac"), "-i", text, "-c", "copy", sample)

    (kept,) = matroska.splice(sample, TWO[1:], clip)
    (subtitle,) = ffprobe(clip, "-select_streams", "s", "-show_packets")["packets"]
    assert kept.seconds < 2
    assert float(subtitle["duration_time"]) == 4 * 3600
    assert take_inventory(clip).seconds == pytest.approx(4 * 3600, abs=2)
    (kept,) = matroska.splice(sample, TWO[:1], clip)
    assert take_inventory(clip).seconds == pytest.approx(kept.seconds, abs=0.2)


@pytest.mark.parametrize(
    ("suffix", "options", "splicer", "rounds"),
    [
        (".ts", f"{H264} -bf 0 -intra-refresh 1 -an", transport, 12),
        (".mov", f"{H264} -c:a pcm_mulaw -movflags +faststart", mp4, 60),
    ],
    ids=["intra refresh", "PCM"],
)
def test_damaged_or_cut_off_files_are_cut_or_refused(suffix, options, splicer, rounds, tmp_path):
    whole, chance, cut = encoded(suffix, options).read_bytes(), random.Random(1), 0
    for _ in range(rounds):
        data = bytearray(whole)
        for _ in range(8):
            data[int(chance.random() ** 4 * len(data))] = chance.randrange(256)
        (tmp_path / "sample").write_bytes(data[: chance.randrange(2 * len(data))])
        start = chance.uniform(0, 25)
        with contextlib.suppress(CannotCut):
            assert splicer.splice(
                tmp_path / "sample", [Window(start, start + 1)], tmp_path / "clip"
            )
            cut += 1
    assert cut > rounds / 2
