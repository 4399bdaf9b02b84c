"""The outputs of a full sample are judged by their header, two excerpts and their end."""

import os
import shutil

import pytest

from tests.media.fingerprint_helpers import ENCODE, ffmpeg, fingerprint, make_recording, sentences
from tests.needs import need_tools, other_ffmpeg

COPY = "-map 0 -c copy"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    need_tools("ffmpeg", "ffprobe")
    folder = tmp_path_factory.mktemp("large")
    short = make_recording(folder / "short.mkv")
    long = ffmpeg(None, f"-stream_loop 14 -i {short} {COPY}", folder / "film.mkv")
    os.truncate(long, 17 << 20)
    return long


@pytest.fixture(scope="module")
def before(source):
    return fingerprint(source, ffmpeg(source, f"{COPY} -c:a ac3", source.with_name("a.mkv")))


def test_only_excerpts_are_decoded(before):
    [media] = before[1].media
    assert not media.whole
    assert 100 < media.tracks[0].decoded_frames < 200
    assert media.tracks[0].copied == 100


def test_silence_in_its_later_part_is_found(source, before, tmp_path):
    silenced = f"{COPY} -c:a ac3 -af \"volume=0:enable='gt(t,30)'\""
    after = fingerprint(source, ffmpeg(source, silenced, tmp_path / "a.mkv"))
    assert sentences(before, after) == ["audio 1 now has silence where it had none"]


def test_an_end_that_is_cut_off_is_found(source, before, tmp_path):
    output = shutil.copy(source.with_name("a.mkv"), tmp_path / "a.mkv")
    os.truncate(output, output.stat().st_size * 4 // 5)
    said = sentences(before, fingerprint(source, output))
    assert any(sentence.startswith("video 1 lasts 4") for sentence in said), said


def test_sound_that_stops_early_is_found(source, before, tmp_path):
    output = ffmpeg(source, f"{COPY} -c:a ac3 -af atrim=end=50", tmp_path / "a.mkv")
    assert "audio 1 now has an early end" in sentences(before, fingerprint(source, output))


def test_other_keyframes_are_no_change(source, tmp_path):
    near, far = (
        fingerprint(source, ffmpeg(source, f"{ENCODE} -g {frames}", tmp_path / f"{frames}.mkv"))
        for frames in (10, 500)
    )
    assert sentences(near, far) == []


def test_another_ffmpeg_on_the_host_is_no_change(source, before, monkeypatch):
    monkeypatch.setenv("PATH", f"{other_ffmpeg()}:{os.environ['PATH']}")
    assert sentences(before, fingerprint(source, source.with_name("a.mkv"))) == []
