import errno
import os
import shutil
import time

import pytest

from corpus_tasks.engine.space import was_short
from corpus_tasks.errors import CannotCut, Incomplete
from corpus_tasks.media.cutting import cut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.remux.muxers import is_cut_off_avi
from corpus_tasks.media.tools import run_tool
from corpus_tasks.model.methods import Method
from corpus_tasks.model.windows import Window
from tests.filesystems import mounted
from tests.media.cutting_helpers import (
    H264,
    HEAD,
    MIDDLE,
    OPEN_MPEG2,
    TWO,
    assert_faithful,
    clip_of,
    encoded,
    ffmpeg,
    ffprobe,
    packets,
    payloads,
    payloads_shown_in,
    tool,
)
from tests.needs import other_ffmpeg, unavailable

B_FRAME_AVI = (".avi", "-c:v mpeg4 -vtag DX50 -bf 2 -g 24 -c:a libmp3lame")
CLUSTER = bytes.fromhex("1f43b675")


def described(path):
    entries = "stream=codec_name,codec_tag_string:stream_disposition:stream_tags=language,title"
    return [{"tags": {}} | stream for stream in ffprobe(path, "-show_entries", entries)["streams"]]


@pytest.fixture(params=["this ffmpeg", "the other ffmpeg"])
def either_ffmpeg(request, monkeypatch):
    """Call it once the sample is made."""

    def switch():
        if request.param == "the other ffmpeg":
            monkeypatch.setenv("PATH", f"{other_ffmpeg()}{os.pathsep}{os.environ['PATH']}")

    return switch


@pytest.fixture
def roomy(tmp_path):
    if was_short(tmp_path, time.monotonic()):
        unavailable("the temporary folder has less than 1 GB free")


@pytest.fixture(scope="module")
def matroska(tmp_path_factory):
    """With a cover, subtitles, names and languages, and with no tags and no default track."""
    folder = tmp_path_factory.mktemp("matroska")
    cover, cues, path = folder / "cover.jpg", folder / "cues.srt", folder / "sample.mkv"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=66x66", "-frames:v", "1", cover)
    cues.write_text("1\n00:00:03,500 --> 00:00:19,000\nHello\n")
    tool(
        *("mkvmerge", "-o", path, "--disable-track-statistics-tags", "--attach-file", cover),
        *("--no-global-tags", "--no-track-tags", "--default-track-flag", "-1:0"),
        *("--track-name", "0:a=b, 'c'", "--language", "1:de", encoded(".mkv", f"{H264} -c:a ac3")),
        *("--default-track-flag", "0:0", "--forced-display-flag", "0:1", cues),
    )
    return path


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".mp4", f"{H264} -c:a aac"),
        (".mov", "-c:v mjpeg -video_track_timescale 24 -c:a ac3 -timecode 01:00:00:00"),
        B_FRAME_AVI,
        (".wmv", "-c:v wmv2 -g 24 -c:a wmav2"),
        (".vob", f"{OPEN_MPEG2} -c:a mp2"),
        (".flv", f"{H264} -c:a aac"),
        (".ogg", "-vn -c:a libopus"),
    ],
    ids=lambda value: value if value.startswith(".") else "",
)
def test_ffmpeg_joins_two_windows_without_a_fault(suffix, options, either_ffmpeg, tmp_path):
    sample = encoded(suffix, options)
    either_ffmpeg()
    clip, kept = clip_of(sample, Method.FFMPEG, TWO, tmp_path)

    assert_faithful(clip, sample)
    assert described(clip) == described(sample)
    assert all(0 <= w.start - k.start <= 1 for k, w in zip(kept, TWO, strict=True))
    assert take_inventory(clip).seconds == pytest.approx(sum(w.seconds for w in kept), abs=0.3)


def pictures(path):
    return [packet for packet in packets(path) if packet["codec_type"] == "video"]


def assert_each_range_is_exact(sample, tmp_path):
    """Every frame of the spans that the cutter says it kept, and no other."""
    windows = [Window(start, start + 0.5) for start in (1.3, 6.1, 9.4, 12.7, 15.9, 18.6)]
    clip, kept = clip_of(sample, Method.FFMPEG, windows, tmp_path)
    origin = float(ffprobe(sample, "-show_format")["format"]["start_time"])
    times = (float(each["pts_time"]) - origin + 0.001 for each in pictures(sample))
    wanted = [
        picture["data_hash"]
        for picture, time in zip(pictures(sample), times, strict=True)
        if any(span.start <= time < span.end for span in kept)
    ]
    assert len(kept) == len(windows)
    assert [picture["data_hash"] for picture in pictures(clip)] == wanted
    assert_faithful(clip, sample)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".avi", "-r 24000/1001 -c:v mpeg4 -c:a libmp3lame"),
        (".avi", "-vf fps=30000/1001 -c:v mpeg4 -c:a ac3"),
        (".avi", "-r 25/2 -c:v mpeg4 -c:a pcm_s16le"),  # A shift can be half a frame exactly.
        (".ivf", "-r 30000/1001 -an -c:v libvpx -deadline realtime -g 12"),
        (".mov", "-r 25 -c:v mpeg4 -video_track_timescale 25 -ar 44100 -output_ts_offset 0.37"),
    ],
)
def test_a_coarse_time_base_loses_no_frame(suffix, options, either_ffmpeg, tmp_path):
    sample = encoded(suffix, options)
    either_ffmpeg()
    assert_each_range_is_exact(sample, tmp_path)


def test_each_range_of_an_avi_with_empty_frames_starts_at_a_keyframe(either_ffmpeg, tmp_path):
    sample = encoded(".avi", "-r 30000/1001 -c:v mpeg4 -c:a ac3")  # One frame in five is empty.
    either_ffmpeg()
    windows = [Window(start, start + 0.5) for start in (2.3, 7.3, 11.3, 15.3, 17.3)]
    clip, _ = clip_of(sample, Method.FFMPEG, windows, tmp_path)

    place = {picture["data_hash"]: at for at, picture in enumerate(pictures(sample))}
    held = {place[picture["data_hash"]]: picture for picture in pictures(clip)}
    firsts = [picture for at, picture in held.items() if at - 1 not in held]
    assert [picture["flags"][0] for picture in firsts] == ["K"] * len(windows)


def test_no_range_starts_at_the_placeholder_of_a_packed_keyframe(either_ffmpeg, tmp_path):
    if "libxvid" not in tool("ffmpeg", "-encoders").stdout:
        unavailable("this ffmpeg has no libxvid encoder")
    sample = encoded(".avi", "-vf fps=24000/1001 -c:v libxvid -bf 2 -g 24 -c:a libmp3lame")
    assert any("K" in each["flags"] and int(each["size"]) < 10 for each in pictures(sample))
    either_ffmpeg()
    for windows in (MIDDLE, TWO):
        assert_faithful(clip_of(sample, Method.FFMPEG, windows, tmp_path)[0], sample)


def test_a_time_base_finer_than_the_muxers_loses_no_frame(either_ffmpeg, tmp_path):
    source, sample = encoded(".mp4", "-r 30000/1001 -c:v mpeg4 -c:a ac3"), tmp_path / "fine.mkv"
    tool("mkvmerge", "-o", sample, "--timestamp-scale", "10000", source)
    either_ffmpeg()
    assert_each_range_is_exact(sample, tmp_path)


@pytest.mark.parametrize("windows", [HEAD, MIDDLE, (Window(19.5, 99),), (Window(50, 60),)])
def test_ffmpeg_keeps_the_frames_asked_for_and_hides_none(windows, tmp_path):
    sample = encoded(".mp4", f"{H264} -c:a aac")
    clip, (kept,) = clip_of(sample, Method.REGION_FFMPEG, windows, tmp_path)

    assert payloads_shown_in(sample, windows) <= payloads(clip) <= payloads(sample)
    assert 1 <= round(kept.seconds, 2) < 1.5
    assert not any("D" in p["flags"] for p in packets(clip) if p["codec_type"] == "video")


@pytest.mark.parametrize(
    ("method", "has_ietf", "has_tags"),
    [
        (Method.MKVMERGE, True, False),
        (Method.MKVMERGE_NOIETF, False, False),
        (Method.FFMPEG, False, False),
        (Method.FFMPEG_FIXIETF, True, False),
        (Method.FFMPEG_TAGS, False, True),
    ],
)
def test_each_matroska_remuxer_changes_only_what_it_says(
    matroska, method, has_ietf, has_tags, tmp_path
):
    clip, _ = clip_of(matroska, method, TWO, tmp_path)
    again, _ = clip_of(matroska, method, TWO, tmp_path)

    assert clip.read_bytes() == again.read_bytes()
    assert_faithful(clip, matroska)
    assert described(clip) == described(matroska)
    report = tool("mkvmerge", "-J", clip).stdout
    assert ("language_ietf" in report, "num_entries" in report) == (has_ietf, has_tags)
    assert clip.read_bytes().index(b"A_AC3") < clip.read_bytes().index(CLUSTER)


@pytest.mark.parametrize("method", [Method.ARTIFICIAL_CONTAINER, Method.SPLICE])
def test_a_renamed_mp4_keeps_subtitles_that_no_window_has(matroska, method, tmp_path):
    sample = tmp_path / "renamed.mkv"
    ffmpeg("-i", matroska, "-map", "0", "-c", "copy", "-c:s", "mov_text", "-f", "mp4", sample)
    clip, _ = clip_of(sample, method, (Window(19.2, 19.9),), tmp_path)

    assert_faithful(clip, sample)
    assert take_inventory(clip).container == take_inventory(sample).container
    assert take_inventory(clip).seconds < 1.5


def test_avi_frames_still_have_no_timestamps(tmp_path):
    clip, _ = clip_of(encoded(*B_FRAME_AVI), Method.FFMPEG, MIDDLE, tmp_path)

    assert any("pts_time" not in packet for packet in packets(clip))
    assert not is_cut_off_avi(clip)


def test_a_cut_off_avi_stays_cut_off(tmp_path):
    data, sample = encoded(*B_FRAME_AVI).read_bytes(), tmp_path / "sample.avi"
    sample.write_bytes(data[: len(data) * 3 // 4])
    clip, _ = clip_of(sample, Method.FFMPEG, (Window(14, 99),), tmp_path)

    assert is_cut_off_avi(clip)
    assert b"idx1" not in clip.read_bytes()
    assert take_inventory(clip).differences(take_inventory(sample)) == []


@pytest.mark.parametrize("method", [Method.MKVMERGE, Method.FFMPEG])
def test_names_change_nothing(matroska, method, tmp_path):
    odd = tmp_path / os.fsdecode(b"-@a:b 'c' \"d\" %03d [e] \xe9.m'kv")
    shutil.copyfile(matroska, odd)

    clip, _ = clip_of(odd, method, MIDDLE, tmp_path)
    assert clip.read_bytes() == clip_of(matroska, method, MIDDLE, tmp_path)[0].read_bytes()
    assert odd.read_bytes() == matroska.read_bytes()


def test_a_refusal_gives_the_tools_reason(matroska, tmp_path):
    with pytest.raises(CannotCut, match="codec subrip"):
        clip_of(matroska, Method.ARTIFICIAL_CONTAINER, HEAD, tmp_path)


@pytest.mark.parametrize("method", [Method.MKVMERGE, Method.FFMPEG])
def test_a_full_disk_is_not_blamed_on_the_sample(matroska, method, either_ffmpeg, tmp_path):
    either_ffmpeg()
    with (
        mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=32k", "tmpfs") as disk,
        pytest.raises(Incomplete, match="No space left"),
    ):
        clip_of(matroska, method, TWO, disk)


def test_a_read_only_disk_is_not_blamed_on_the_sample(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    with (
        mounted(tmp_path / "read-only", "--bind", "-o", "ro", folder) as disk,
        pytest.raises(Incomplete, match="Read-only file system"),
    ):
        run_tool("ffmpeg", "-f", "lavfi", "-i", "sine=d=0.1", "clip.wav", folder=disk)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has /dev/full")
def test_a_failed_write_on_a_roomy_disk_gives_no_clip(matroska, either_ffmpeg, roomy, tmp_path):
    either_ffmpeg()
    target = tmp_path / "clip"
    target.symlink_to("/dev/full")

    with pytest.raises(CannotCut, match="Error closing file"):
        cut(matroska, take_inventory(matroska), Method.FFMPEG_TAGS, TWO, target)


def with_tag(tmp_path, name, text):
    """A Matroska file with this tag on its first track."""
    tags, sample = tmp_path / "tags.txt", tmp_path / "sample.mkv"
    tags.write_text(f";FFMETADATA1\n{name}={text}\n")
    source = encoded(".mkv", f"{H264} -c:a ac3")
    ffmpeg("-i", source, "-i", tags, "-map_metadata:s:0", "1:g", "-c", "copy", sample)
    return sample


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG])
def test_a_samples_own_words_are_no_fault_of_the_machine(number, roomy, tmp_path):
    sample = with_tag(tmp_path, "language", words := os.strerror(number))

    with pytest.raises(CannotCut, match=f"mkvpropedit failed: .*{words}"):
        clip_of(sample, Method.FFMPEG_FIXIETF, MIDDLE, tmp_path)


def test_a_tool_that_succeeds_may_say_anything_on_a_small_disk(tmp_path):
    sample = with_tag(tmp_path, "title", words := "No space left on device")
    with mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=4m", "tmpfs") as disk:
        assert words in run_tool("mkvmerge", "-J", sample, folder=disk)


def test_a_title_too_long_for_a_command_line_is_no_missing_tool(tmp_path):
    sample = with_tag(tmp_path, "title", "long " * 220_000)

    with pytest.raises(CannotCut, match="too long"):
        clip_of(sample, Method.FFMPEG_FIXIETF, MIDDLE, tmp_path)
