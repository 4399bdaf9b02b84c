import contextlib
import random
import struct

import pytest
from hypothesis import Phase, given, settings

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.mp4.boxes import top_level
from corpus_tasks.media.mp4.splice import splice
from corpus_tasks.model.windows import Window
from media_common.mp4_boxes import find_all
from tests.media.cutting_helpers import (
    H264,
    MIDDLE,
    OPEN_HEVC,
    TWO,
    assert_faithful,
    decode_errors,
    encoded,
    ffmpeg,
    packets,
    payloads,
    payloads_shown_in,
    windows,
)

PLAIN = f"{H264} -c:a aac"
STREAMED = "-movflags frag_keyframe+empty_moov+default_base_moof"
INDEXED = "-movflags frag_keyframe+dash+global_sidx"


@pytest.fixture
def clip(tmp_path):
    return tmp_path / "clip.mp4"


def fragmented(folder, options, codecs=PLAIN):
    path = folder / "sample.mp4"
    ffmpeg("-i", encoded(".mp4", codecs), "-c", "copy", *options.split(), path)
    return path


def boxes(path, kind):
    return [box for box in top_level(path) if box.kind == kind]


def assert_indexes_fit(clip):
    data, moofs = clip.read_bytes(), boxes(clip, b"moof")
    numbers = [data[box.body + 4 : box.end] for box in find_all(data, b"moof", b"mfhd")]
    assert [int.from_bytes(number) for number in numbers] == list(range(1, len(moofs) + 1))
    for tfra in find_all(data, b"mfra", b"tfra"):
        offsets = [at for _, at in struct.iter_unpack(">QQ3x", data[tfra.body + 16 : tfra.end])]
        assert offsets
        assert set(offsets) <= {box.start for box in moofs}
    for mfra in boxes(clip, b"mfra"):
        assert int.from_bytes(data[-4:]) == mfra.end - mfra.start
    for sidx in boxes(clip, b"sidx"):
        at = sidx.end + int.from_bytes(data[sidx.body + 20 : sidx.body + 28])
        for (size,) in struct.iter_unpack(">I8x", data[sidx.body + 32 : sidx.end]):
            assert at in {box.start for box in moofs}
            at += size
        assert at in {box.end for box in boxes(clip, b"mdat")}


@settings(max_examples=3, phases=[Phase.generate])
@given(windows)
def test_any_windows_give_whole_fragments_of_the_sample(tmp_path_factory, wanted):
    folder = tmp_path_factory.mktemp("clip")
    sample, clip = fragmented(folder, STREAMED), folder / "clip.mp4"
    kept = splice(sample, wanted, clip)

    assert_faithful(clip, sample)
    assert_indexes_fit(clip)
    assert payloads_shown_in(sample, wanted) <= payloads(clip) <= payloads(sample)
    data = clip.read_bytes()
    assert all(data[box.start : box.end] in sample.read_bytes() for box in boxes(clip, b"mdat"))
    assert take_inventory(clip).seconds == pytest.approx(sum(w.seconds for w in kept), abs=0.2)


@pytest.mark.parametrize(
    ("options", "codecs"),
    [
        ("-movflags frag_keyframe", PLAIN),
        (INDEXED, PLAIN),
        ("-movflags frag_keyframe+dash+delay_moov", PLAIN),
        ("-movflags frag_keyframe+empty_moov+separate_moof -frag_duration 300000", PLAIN),
        ("-f ismv", PLAIN),
        (STREAMED, f"{OPEN_HEVC} -c:a aac"),
    ],
    ids=["samples in moov", "one index", "many indexes", "tracks apart", "no tfdt", "open HEVC"],
)
def test_each_layout_gives_a_sound_clip(options, codecs, clip, tmp_path):
    sample = fragmented(tmp_path, options, codecs)
    kept = splice(sample, TWO, clip)

    assert_faithful(clip, sample)
    assert_indexes_fit(clip)
    assert take_inventory(clip).seconds == pytest.approx(sum(w.seconds for w in kept), abs=0.4)
    assert clip.stat().st_size < sample.stat().st_size / 3


def test_fragments_can_keep_their_times(clip, tmp_path):
    sample = fragmented(tmp_path, STREAMED)
    splice(sample, TWO, clip, keep_times=True)

    timed = [{(p["data_hash"], p["pts_time"]) for p in packets(path)} for path in (clip, sample)]
    assert timed[0] < timed[1]


def test_a_declared_length_fits_the_clip(clip, tmp_path):
    sample = fragmented(tmp_path, f"{STREAMED}+skip_trailer")
    data = bytearray(sample.read_bytes())
    (moov,), (mvex,) = find_all(data, b"moov"), find_all(data, b"moov", b"mvex")
    data[mvex.body : mvex.body] = struct.pack(">I4sII", 16, b"mehd", 0, 20_000)
    for box in (moov, mvex):
        data[box.start : box.start + 4] = (box.end - box.start + 16).to_bytes(4)
    sample.write_bytes(data)
    (kept,) = splice(sample, MIDDLE, clip)

    declared = int.from_bytes(clip.read_bytes()[mvex.body + 12 : mvex.body + 16])
    assert declared / 1000 == pytest.approx(kept.seconds, abs=0.2)


@pytest.mark.parametrize(
    ("wanted", "inits"),
    [
        ([Window(5.3, 5.4)], 1),
        ([Window(30.3, 30.4)], 2),
        ([Window(5.3, 5.4), Window(50.5, 50.6)], 3),
    ],
)
def test_init_segments_up_to_the_last_window_stay(wanted, inits, clip, tmp_path):
    sample = fragmented(tmp_path, STREAMED)
    sample.write_bytes(sample.read_bytes() * 3)
    kept = splice(sample, wanted, clip)

    assert len(boxes(clip, b"moov")) == len(boxes(clip, b"ftyp")) == inits
    assert len(boxes(clip, b"moof")) == min(inits, 2)
    assert kept[-1].start <= wanted[-1].start < kept[-1].end


def test_a_cut_off_file_stays_cut_off_at_its_end_only(clip, tmp_path):
    sample = fragmented(tmp_path, STREAMED)
    sample.write_bytes(sample.read_bytes()[: boxes(sample, b"mdat")[-3].body + 2000])

    splice(sample, [Window(19, 99)], clip)
    assert "partial file" in decode_errors(clip)
    splice(sample, MIDDLE, clip)
    assert decode_errors(clip) == ""


def test_damaged_or_cut_off_files_are_cut_or_refused(clip, tmp_path):
    sample, chance, cut = fragmented(tmp_path, INDEXED), random.Random(1), 0
    whole, headers = sample.read_bytes(), [b for b in top_level(sample) if b.kind != b"mdat"]
    for _ in range(150):
        data = bytearray(whole)
        for box in chance.choices(headers, k=4):
            data[min(box.start + int(chance.expovariate(0.02)), box.end - 1)] = chance.randrange(
                256
            )
        sample.write_bytes(data[: chance.randrange(2 * len(data))])
        start = chance.uniform(0, 25)
        with contextlib.suppress(CannotCut):
            assert splice(sample, [Window(start, start + 2)], clip)
            assert clip.stat().st_size <= len(data)
            cut += 1
    assert cut > 75


@pytest.mark.parametrize("options", [STREAMED, INDEXED, "-movflags frag_keyframe+empty_moov"])
def test_a_long_fragment_ends_soon_after_its_window(options, clip, tmp_path):
    sample = fragmented(tmp_path, options, f"{PLAIN} -g 144")
    wanted = [Window(0.5, 1), Window(12.5, 13.3)]
    kept = splice(sample, wanted, clip)

    assert_faithful(clip, sample)
    assert_indexes_fit(clip)
    assert payloads_shown_in(sample, wanted) <= payloads(clip) <= payloads(sample)
    assert (seconds := sum(window.seconds for window in kept)) < 2.8
    assert take_inventory(clip).seconds == pytest.approx(seconds, abs=0.2)
