import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.mp4.boxes import top_level
from corpus_tasks.media.mp4.splice import splice
from corpus_tasks.model.windows import Window
from tests.media.cutting_helpers import (
    H264,
    MIDDLE,
    OPEN_HEVC,
    TWO,
    assert_faithful,
    decode_errors,
    encoded,
    ffprobe,
    packets,
    payloads,
    payloads_shown_in,
    windows,
)
from tests.needs import reference_data

PLAIN = f"{H264} -c:a aac"
FAST_START = f"{PLAIN} -movflags +faststart"


@settings(max_examples=8)
@given(windows)
def test_any_windows_give_a_valid_file_of_the_samples_own_frames(tmp_path_factory, wanted):
    sample, clip = encoded(".mp4", PLAIN), tmp_path_factory.mktemp("clip") / "clip.mp4"
    kept = splice(sample, wanted, clip)

    assert_faithful(clip, sample)
    assert payloads_shown_in(sample, wanted) <= payloads(clip) <= payloads(sample)
    assert take_inventory(clip).seconds == pytest.approx(sum(w.seconds for w in kept), abs=0.15)
    assert not any("D" in p["flags"] for p in packets(clip) if p["codec_type"] == "video")


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".mp4", FAST_START),
        (".mp4", f"{OPEN_HEVC} -c:a aac"),
        (".mp4", f"{PLAIN} -use_editlist 0 -movflags +negative_cts_offsets"),
        (".mov", f"{H264} -c:a pcm_s16le -timecode 01:00:00:00"),
    ],
    ids=["fast start", "open HEVC", "no edit list", "timecode and PCM"],
)
def test_layout_and_tracks_are_kept(suffix, options, tmp_path):
    sample, clip = encoded(suffix, options), tmp_path / "clip"
    splice(sample, TWO, clip)

    assert_faithful(clip, sample)
    assert [box.kind for box in top_level(clip)] == [box.kind for box in top_level(sample)]
    tags = ("-show_entries", "format_tags:stream_tags:stream_disposition")
    assert ffprobe(clip, *tags) == ffprobe(sample, *tags)


@pytest.mark.parametrize(
    "name",
    [
        "media3_dolbyVision-hdr.MOV",
        "media3_h265_with_metadata_track.mp4",
        "media3_sample_empty_track.mp4",
        "media3_sample_with_chapters.mp4",
    ],
)
def test_tracks_that_ffmpeg_cannot_write_are_kept(name, tmp_path):
    sample, clip = reference_data(f"public-media/{name}"), tmp_path / "clip"
    splice(sample, [Window(0, 0.03)], clip)

    described = ("-show_entries", "stream=codec_tag_string:stream_side_data")
    assert ffprobe(clip, *described) == ffprobe(sample, *described)
    assert clip.stat().st_size < sample.stat().st_size


def test_a_cut_off_file_stays_cut_off_at_its_end_only(tmp_path):
    whole, sample, clip = encoded(".mp4", FAST_START), tmp_path / "sample", tmp_path / "clip"
    sample.write_bytes(whole.read_bytes()[: whole.stat().st_size * 9 // 10])

    splice(sample, [Window(19, 99)], clip)
    assert "partial file" in decode_errors(clip)
    assert clip.stat().st_size < sample.stat().st_size / 5
    splice(sample, MIDDLE, clip)
    assert_faithful(clip, sample)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=4)), max_size=6), windows)
def test_damaged_tables_are_cut_or_refused(tmp_path_factory, changes, wanted):
    whole, folder = encoded(".mp4", FAST_START), tmp_path_factory.mktemp("damage")
    data, moov = bytearray(whole.read_bytes()), top_level(whole)[1]
    for share, new in changes:
        at = int(share**3 * moov.end)  # Mostly near the start, where the headers are.
        data[at : at + len(new)] = new
    (folder / "sample").write_bytes(data)

    with contextlib.suppress(CannotCut):
        assert splice(folder / "sample", wanted, folder / "clip")
        assert (folder / "clip").stat().st_size <= 3 * len(data)
