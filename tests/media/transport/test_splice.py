import contextlib
import os
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.transport.splice import splice
from corpus_tasks.media.transport.ts_packets import NULL_PID, TsFile
from corpus_tasks.model.windows import Window
from media_common.mpeg_clock import read_pcr, ticks_between
from tests.media.cutting_helpers import (
    H264,
    MIDDLE,
    OPEN_HEVC,
    OPEN_MPEG2,
    SECONDS,
    TWO,
    assert_faithful,
    decode_errors,
    encoded,
    ffmpeg,
    packets,
    payloads,
    payloads_shown_in,
    steps,
    tool,
    windows,
)
from tests.needs import reference_data

PLAIN = f"{H264} -c:a ac3"


@pytest.fixture
def sample():
    return encoded(".ts", PLAIN)


@pytest.fixture
def clip(tmp_path):
    return tmp_path / "clip.ts"


def written(tmp_path, data):
    path = tmp_path / "sample.ts"
    path.write_bytes(data)
    return path


def transport_packets(path):
    with path.open("rb") as file:
        source = TsFile(file)
        return list(source.packets(0, source.size))


def continuity_faults(path):
    last, faults = {}, 0
    for packet in transport_packets(path):
        if packet.pid in last and packet.pid != NULL_PID:
            faults += packet.counter != (last[packet.pid] + packet.has_payload) % 16
        last[packet.pid] = packet.counter
    return faults


def place_of_frame(path, seconds):
    frames = [packet for packet in packets(path) if packet["codec_type"] == "video"]
    return int(frames[round(seconds * 24)]["pos"])


@settings(max_examples=8)
@given(windows)
def test_any_windows_give_a_valid_stream_of_the_samples_own_frames(tmp_path_factory, wanted):
    sample, clip = encoded(".ts", PLAIN), tmp_path_factory.mktemp("clip") / "clip.ts"
    kept = splice(sample, wanted, clip)

    assert_faithful(clip, sample)
    assert payloads_shown_in(sample, wanted) <= payloads(clip) <= payloads(sample)
    assert sum(w.seconds for w in kept) <= sum(w.seconds + 1.3 for w in wanted)
    assert continuity_faults(clip) == 0
    references = [read_pcr(p.data) for p in transport_packets(clip) if p.has_pcr]
    assert all(0 < ticks_between(*pair) < 45_000 for pair in pairwise(references))
    assert tool("mkvmerge", "-o", clip.with_suffix(".mkv"), clip).returncode == 0


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".ts", f"{OPEN_HEVC} -c:a aac"),
        (".ts", f"{OPEN_MPEG2} -c:a mp2"),
        (".m2ts", f"{PLAIN} -muxrate 400k"),
        (".ts", f"{PLAIN} -output_ts_offset 95433"),
        (".ts", "-vn -c:a mp2"),
        (
            ".ts",
            f"-map 0 -map 1 -map 0 -map 1 {PLAIN} -g:v:1 31 -program st=0:st=1 -program st=2:st=3",
        ),
    ],
    ids=["open HEVC", "open MPEG-2", "padded M2TS", "wrap", "radio", "two programs"],
)
def test_joins_cause_no_fault(suffix, options, clip):
    sample = encoded(suffix, options)
    kept = splice(sample, TWO, clip)

    assert_faithful(clip, sample)
    assert continuity_faults(clip) == 0
    assert all(
        k.start <= w.start and w.end <= k.end + 0.001 for k, w in zip(kept, TWO, strict=True)
    )
    assert clip.stat().st_size < sample.stat().st_size / 3


def test_packets_with_error_correction_keep_it(sample, clip, tmp_path):
    data = b"".join(packet.data + b"\1" * 16 for packet in transport_packets(sample))
    splice(written(tmp_path, data), TWO, clip)

    assert_faithful(clip, sample)
    assert set(clip.read_bytes()[203::204]) == {1}


def test_keyframes_are_found_without_their_flag(sample, clip, tmp_path):
    data = bytearray(sample.read_bytes())
    for packet in transport_packets(sample):
        if packet.says_random_access:
            data[packet.offset + 5] &= ~0x40

    assert splice(written(tmp_path, data), MIDDLE, clip)[0].start == pytest.approx(9, abs=0.02)
    assert_faithful(clip, sample)


def test_parameter_sets_that_only_the_start_has_are_brought_along(sample, clip, tmp_path):
    data, sps, filler = sample.read_bytes(), b"\0\0\1\x67", b"\0\0\1\x0c"
    start = data.index(sps) + len(sps)
    source = written(tmp_path, data[:start] + data[start:].replace(sps, filler))

    assert splice(source, MIDDLE, clip)[0].start == 0
    assert_faithful(clip, sample)


def test_a_track_that_ends_early_is_still_there(clip):
    sample = encoded(".ts", f"{H264} -c:a mp2 -af atrim=0:1")
    splice(sample, MIDDLE, clip)

    assert take_inventory(clip).differences(take_inventory(sample)) == []
    assert decode_errors(clip) == ""


def test_garbage_and_a_lost_packet_inside_a_window_stay(sample, clip, tmp_path):
    data, garbage = sample.read_bytes(), b"lost sync " * 30
    at = place_of_frame(sample, 15.6)
    source = written(tmp_path, data[:at] + garbage + data[at + 188 :])
    splice(source, TWO, clip)

    assert garbage in clip.read_bytes()
    assert continuity_faults(clip) == continuity_faults(source) == 1


def test_a_cut_off_end_stays_cut_off(sample, clip, tmp_path):
    data = sample.read_bytes()[: place_of_frame(sample, 18) + 188 + 100]
    source = written(tmp_path, data)

    splice(source, [Window(17.5, 99)], clip)
    assert clip.stat().st_size % 188 == 100
    assert clip.read_bytes()[-100:] == data[-100:]
    splice(source, MIDDLE, clip)
    assert_faithful(clip, sample)


def test_time_carries_on_where_the_clock_is_set_back(sample, clip, tmp_path):
    source = written(tmp_path, sample.read_bytes() * 2)

    splice(source, [Window(SECONDS + w.start, SECONDS + w.end) for w in MIDDLE], clip)
    assert payloads_shown_in(sample, MIDDLE) <= payloads(clip)
    assert_faithful(clip, sample)
    splice(source, [Window(SECONDS - 1, SECONDS + 1)], clip)
    assert min(steps(clip)) == pytest.approx(-SECONDS, abs=0.1)
    assert clip.stat().st_size < sample.stat().st_size / 4


def test_frames_that_overflow_their_pes_packets_are_kept_whole(clip):
    name = "shaka_hls-ts-muxed-aac-h264-with-overflow-nalus_fileSequence0.ts"
    sample = reference_data(f"public-media/{name}")
    splice(sample, [Window(0, 0.5), Window(8, 8.5)], clip)

    assert take_inventory(clip).differences(take_inventory(sample)) == []
    assert [line for line in decode_errors(clip).splitlines() if "monotonic" not in line] == []
    assert continuity_faults(clip) == 0


def test_reading_follows_the_clip_and_not_the_sample(sample, clip, tmp_path, monkeypatch):
    long = tmp_path / "long.ts"
    ffmpeg("-stream_loop", "99", "-i", sample, "-c", "copy", long)
    sizes, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda *call: sizes.append(call[1]) or pread(*call))

    (kept,) = splice(long, [Window(1500, 1501)], clip)
    assert 1499 <= kept.start <= 1500
    assert sum(sizes) < 6_000_000 < long.stat().st_size / 5


edits = st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 5, 188, 10**4, 10**7]), st.binary())


@settings(max_examples=60)
@given(st.lists(edits, max_size=20), st.integers(0, 23), st.integers(0, 255), windows)
def test_damage_is_cut_or_refused(tmp_path_factory, changes, column, byte, wanted):
    data = bytearray(encoded(".ts", PLAIN).read_bytes())
    every_seventh_packet = slice(column, None, 7 * 188)
    data[every_seventh_packet] = bytes([byte]) * len(data[every_seventh_packet])
    for share, gone, new in changes:
        at = int(share * len(data))
        data[at : at + gone] = new
    folder = tmp_path_factory.mktemp("damage")
    source = written(folder, data)

    with contextlib.suppress(CannotCut):
        assert splice(source, wanted, folder / "clip")
        assert (folder / "clip").stat().st_size <= 2 * source.stat().st_size


@given(st.binary(max_size=400), st.integers(0, 50))
def test_what_is_no_stream_is_refused(tmp_path_factory, noise, count):
    folder = tmp_path_factory.mktemp("noise")
    with pytest.raises(CannotCut):
        splice(written(folder, noise.ljust(188, b"G") * count), MIDDLE, folder / "clip")


def test_a_clock_that_is_set_far_back_does_not_become_a_wrap(sample, clip, tmp_path):
    long = tmp_path / "long.ts"
    ffmpeg("-stream_loop", "4", "-i", sample, "-c", "copy", long)
    source = written(tmp_path, long.read_bytes() + sample.read_bytes())
    splice(source, [Window(5 * SECONDS - 2, 5 * SECONDS + 2)], clip)

    assert min(steps(clip)) == pytest.approx(min(steps(source)), abs=0.1)
    assert clip.stat().st_size < sample.stat().st_size / 2


def test_a_recovery_point_without_parameter_sets_is_a_keyframe(clip, tmp_path):
    source = tmp_path / "remuxed.ts"
    ffmpeg("-i", encoded(".mkv", f"{H264} -x264-params open-gop=1 -an"), "-c", "copy", source)

    assert splice(source, MIDDLE, clip)[-1].start == pytest.approx(9, abs=0.02)
