"""A clip's damage is new only if its sample lacks it in the windows that were kept."""

import subprocess

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.matroska.splice import splice
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.model.build import Build
from corpus_tasks.model.windows import Window
from corpus_tasks.reduce.damage import added_damage
from corpus_tasks.subjects.runner import SubjectRunner
from synthetic import BrokenAudio, BrokenSlice, Damaged, Matroska
from tests.media.changing_files import encode, flv_tags, flv_with_new_header

CLAIM = "a header that claims more than the file holds"


@pytest.fixture
def runner(tmp_path):
    build, cache = Build(id="one", kind="command"), RawCache(tmp_path / "raw")
    return SubjectRunner(build, None, HostLauncher(tmp_path), cache, tmp_path / "scratch")


@pytest.fixture
def added(runner, tmp_path):
    def find(clip, sample, *kept):
        if isinstance(clip, bytes):
            (tmp_path / "clip").write_bytes(clip)
            clip = tmp_path / "clip"
        files = (HashedFile.of(path, sample.name) for path in (clip, sample))
        return added_damage(runner, *files, [Window(*window) for window in kept])

    return find


def test_a_clean_clip_costs_no_scan_of_its_sample_and_caches_nothing(
    added, runner, media, tmp_path
):
    sample, clip = media(Matroska(), seconds=12), tmp_path / "clip"
    assert added(clip, sample, *splice(sample, [Window(1, 2), Window(8, 9)], clip)) == []
    assert not [*runner.cache.places()]


def test_the_tail_under_the_first_header_is_refused(added, tmp_path):
    sample = flv_with_new_header(tmp_path, "64x48", "48x64")
    head, tags = sample.read_bytes()[:13], flv_tags(sample)
    first, second = (tag for tag in tags if tag.is_header)

    def clip(header):
        return head + header.data + b"".join(tag.data for tag in tags if tag.second >= 7)

    assert added(clip(first), sample, (7, 8)) == ["decode errors in h264"]
    assert added(clip(second), sample, (7, 8)) == []


def test_a_flac_clip_may_not_claim_the_length_of_its_sample(added, tmp_path):
    sample = encode(tmp_path / "a.flac", "anoisesrc=d=20:r=8000:seed=1")
    data = bytearray(sample.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = bytes(2000)
    sample.write_bytes(data)
    for start, end in ((9, 11), (18, 20)):
        cut = ("-ss", str(start), "-to", str(end), "-c", "copy")
        subprocess.run(["ffmpeg", "-v", "quiet", "-y", "-i", sample, *cut, tmp_path / "b.flac"])
        (phrase,) = added(tmp_path / "b.flac", sample, (start, end))
        assert phrase.startswith(f"{CLAIM} (20.0 s for ")


def test_a_wav_clip_may_claim_too_much_only_if_its_sample_does(added, tmp_path):
    sample = encode(tmp_path / "a.wav", "sine=d=10:r=8000")
    data = sample.read_bytes()
    assert CLAIM in added(data[:20_000], sample, (0, 1.2))
    sample.write_bytes(data[:100_000])
    assert added(data[:20_000], sample, (0, 1.2), (6, 6.3)) == []


def test_errors_are_old_only_in_the_windows_and_the_codec_that_have_them(added, media, tmp_path):
    def damaged(*damage):
        return media(Damaged(Matroska(), damage), seconds=30)

    sample, clip = damaged(BrokenSlice(5.3)), tmp_path / "clip"
    windows = [Window(4, 7), Window(20, 26)]
    kept = splice(sample, windows, clip)
    assert added(clip, sample, *kept) == []
    assert added(clip, sample, (10, 13), (20, 26)) == ["decode errors in h264"]
    for damage, decoder in ((BrokenSlice(24.3), "h264"), (BrokenAudio(5.3), "ac3")):
        clip.unlink()
        kept = splice(damaged(BrokenSlice(5.3), damage), windows, clip)
        assert added(clip, sample, *kept) == [f"decode errors in {decoder}"]


def test_an_error_after_many_of_its_kind_is_not_new(added, media, tmp_path):
    damage = [BrokenSlice(second + 0.3) for second in (*range(MAX_SITES + 2), 28)]
    sample, clip = media(Damaged(Matroska(), tuple(damage)), seconds=30), tmp_path / "clip"
    assert added(clip, sample, *splice(sample, [Window(28, 29)], clip)) == []


def test_a_cut_off_end_is_old_only_where_the_sample_is_cut_off(added, media, tmp_path):
    data, sample = media(Matroska(), seconds=12).read_bytes(), tmp_path / "a.mkv"
    sample.write_bytes(data[: len(data) * 3 // 4])
    assert added(data[: len(data) // 4], sample, (0, 3)) == ["a cut-off end"]
    clip = tmp_path / "end"
    assert added(clip, sample, *splice(sample, [Window(7, 12)], clip)) == []


def test_a_missing_parameter_set_is_named(added, tmp_path):
    sample = encode(tmp_path / "a.ts", "testsrc2=s=64x48:d=6", "-c:v", "libx264", "-g", "50")
    data = sample.read_bytes()
    clip = data[: 188 * 3] + data[len(data) // 188 // 2 * 188 :]
    assert "a missing parameter set" in added(clip, sample, (3, 6))


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts", "flv"])
def test_original_timestamps_are_no_damage(added, tmp_path, suffix):
    sample = encode(tmp_path / f"a.{suffix}", "testsrc2=s=64x48:d=1", "-c:v", "libx264")
    late = "testsrc2=s=64x48:d=2,setpts='PTS+(100+50*gte(T,1))/TB'"
    options = ("-c:v", "libx264", "-bf", "0", "-copyts", "-fps_mode", "passthrough")
    clip = encode(tmp_path / f"b.{suffix}", late, *options)
    assert added(clip, sample, (100, 101), (151, 152)) == []


def test_a_file_that_cannot_be_opened_is_damaged_only_if_its_sample_can_be(added, tmp_path):
    sample = encode(tmp_path / "a.mp4", "testsrc2=s=64x48:d=2")
    data = sample.read_bytes()
    assert added(data[:2000], sample) == ["a header that ffmpeg cannot read"]
    sample.write_bytes(data[: data.rindex(b"moov") - 100])
    assert added(data[:2000], sample) == []
