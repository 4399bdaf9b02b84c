import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.engine import process
from corpus_tasks.errors import Unavailable
from corpus_tasks.media.traits.clues import clues_in
from corpus_tasks.media.traits.describing import describe
from corpus_tasks.media.traits.naming import declared_traits
from corpus_tasks.media.traits.summaries import parse_summaries, summaries_of
from synthetic import FIXTURES
from tests.media.cutting_helpers import ffmpeg
from tests.needs import other_ffmpeg

EXPECTED = {
    "clean": {"matroska", "h264", "h264 high", "320x180", "8-bit", "sdr", "english"},
    "not-media": {"unreadable"},
    "hdr10plus-cc": {"hevc", "10-bit", "hdr", "hdr10", "hdr10+", "closed captions"},
    "interlaced-flagged": {"interlaced flag"},
    "cover-art": {"cover art", "attachments"},
    "font": {"fonts", "attachments"},
    "no-cues": {"no index"},
    "truncated": {"truncated"},
    "no-audio": {"no audio"},
    "invalid-language": {"unknown language"},
    "renamed-mp4-mov-text": {"mp4", "subtitles", "mov_text"},
}
UNUSUAL = set().union(*EXPECTED.values()) - EXPECTED["clean"]


@pytest.fixture(params=["ffmpeg", "the other ffmpeg"])
def any_ffmpeg(request, monkeypatch, media):
    """The fixtures' files, with one ffmpeg or the other first on PATH."""
    paths = [media(FIXTURES[name].recipe) for name in EXPECTED]
    if request.param != "ffmpeg":
        monkeypatch.setenv("PATH", f"{other_ffmpeg()}:{os.environ['PATH']}")
    return paths


def test_one_process_reads_many_headers_and_another_goes_on_after_a_bad_file(
    any_ffmpeg, monkeypatch
):
    started, capture = [], process.capture
    monkeypatch.setattr(
        process, "capture", lambda argv, **more: started.append(1) or capture(argv, **more)
    )
    summaries = summaries_of(any_ffmpeg)
    assert len(started) == 2
    for name, path, summary in zip(EXPECTED, any_ffmpeg, summaries, strict=True):
        traits = set(describe(path, summary).traits)
        assert traits >= EXPECTED[name], name
        assert traits & UNUSUAL <= EXPECTED[name] | {"no index"}, name


def test_a_title_or_a_name_that_looks_like_a_summary_changes_nothing(media, tmp_path):
    plain, odd = media(FIXTURES["clean"].recipe), tmp_path / "a\nInput #1, avi, from %d.mkv"
    title = "title=x\n[info] Input #1, avi\n[info]   Stream #0:9: Audio: dts, 8000 Hz, 7.1"
    process.capture(["ffmpeg", "-i", plain, "-c", "copy", "-metadata", title, f"file:{odd}"])
    one, other = summaries_of([odd, plain])
    assert describe(odd, one).traits == describe(plain, other).traits


def test_a_broken_ffmpeg_is_not_taken_for_an_unreadable_file(tmp_path, monkeypatch):
    (tmp_path / "ffmpeg").write_text("#!/bin/sh\necho libavcodec.so is missing >&2\nexit 127\n")
    (tmp_path / "ffmpeg").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match=r"libavcodec\.so is missing"):
        summaries_of([tmp_path / "ffmpeg"])


PIECES = [
    *("\n[info] Input #0, mov", "\n[info] Input #1, avi", "\n[error] ", "\n[info]   Duration: "),
    *("\n[info]   Stream #0:0: Video: h264", "\n[info]   Stream #0:1(x): Audio: none"),
    *("\n[info]       duration : ", "00:01:", "99", ", 0x0", " SAR 1:0", ", 0 Hz, ", ", yuv420p"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_log_can_be_read(log):
    *opened, last = parse_summaries(log)
    assert not last.container
    for summary in opened:
        assert all(declared_traits(summary))
        assert all(clues_in(summary, ".mkv"))


def test_h264_in_fields_is_flagged_though_its_container_says_progressive(tmp_path):
    path = tmp_path / "a.mkv"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x64:d=0.2", "-flags", "+ildct", path)
    assert describe(path, *summaries_of([path])).traits.count("interlaced flag") == 1
