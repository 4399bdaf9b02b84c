"""Changes mid-stream and overlong packets are located in real files, in a cutter's time."""

import subprocess
from itertools import pairwise

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.scan.changes import Change
from corpus_tasks.media.scan.locators import LEAP
from corpus_tasks.media.scan.resets import ResetFinder, RunningClock
from corpus_tasks.model.build import Build
from corpus_tasks.model.windows import Topic
from corpus_tasks.reduce.keeping import left_out, sites_to_keep
from corpus_tasks.reduce.locating import faults_of
from corpus_tasks.subjects.runner import SubjectRunner
from tests.media.changing_files import H264, encode, flv_with_new_header
from tests.needs import need_tools

HEVC = ("-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=none:keyint=25")


@pytest.fixture
def scan(tmp_path):
    build, cache = Build(id="one", kind="command"), RawCache(tmp_path / "raw")
    runner = SubjectRunner(build, None, HostLauncher(tmp_path), cache, tmp_path / "scratch")
    return lambda path: faults_of(runner, HashedFile.of(path, path.name))


def changes_at(located, *seconds):
    """The labels of all changes, each of whose windows must reach across one of these times."""
    sites = [site for site in located.sites if site.topic is Topic.CHANGE]
    for site in sites:
        assert any(site.window.start < at < site.window.end for at in seconds), site
        assert site.window.seconds < 1
    return {site.label for site in sites}


def joined(target, *parts):
    """Return the parts, each a source with its options, one after the other in one file."""
    target.write_bytes(b"".join([encode(target, *part).read_bytes() for part in parts]))
    return target


def test_a_new_flv_header_is_a_change_and_a_repeated_one_is_not(scan, tmp_path):
    changed = scan(flv_with_new_header(tmp_path, "64x48", "48x64"))
    assert changes_at(changed, 4) == {Change.PARAMETER_SETS, Change.PICTURE}
    assert not changes_at(scan(flv_with_new_header(tmp_path, "64x48", "64x48")))


@pytest.mark.parametrize("codec", [H264, HEVC], ids=["h264", "hevc"])
def test_new_parameter_sets_are_found_in_mpeg_ts_and_matroska(scan, tmp_path, codec):
    first, second = "testsrc2=s=64x64:d=3", "testsrc2=s=64x64:d=2,setsar=2"
    later = ("-output_ts_offset", "3")
    stream = joined(tmp_path / "a.ts", (first, *codec), (second, *codec, *later))
    assert changes_at(scan(stream), 3) - {Change.PICTURE} == {Change.PARAMETER_SETS}
    subprocess.run(["ffmpeg", "-v", "quiet", "-i", stream, "-c", "copy", tmp_path / "a.mkv"])
    assert changes_at(scan(tmp_path / "a.mkv"), 3) - {Change.PICTURE} == {Change.PARAMETER_SETS}


def test_time_runs_on_after_a_clock_reset(scan, tmp_path):
    parts = (("testsrc2=s=64x48:d=3", *H264),) * 2 + (("testsrc2=s=48x64:d=2", *H264),)
    located = scan(joined(tmp_path / "a.ts", *parts))
    assert located.seconds == pytest.approx(8, abs=0.1)
    assert changes_at(located, 3, 6) == {Change.CLOCK, Change.PARAMETER_SETS, Change.PICTURE}
    at_three = {(site.topic, site.label) for site in located.sites if 2 < site.window.start < 4}
    assert at_three >= {(Topic.CHANGE, Change.CLOCK), (Topic.TIMESTAMPS, "0/video")}
    assert not at_three & {(Topic.CHANGE, Change.PICTURE), (Topic.CHANGE, Change.PARAMETER_SETS)}


@pytest.mark.parametrize("name", ["a.ts", "a.mpg"])
def test_a_clock_that_is_set_back_by_minutes_has_not_wrapped(scan, tmp_path, name):
    first = ("testsrc2=s=64x48:d=3", "-c:v", "mpeg2video", "-output_ts_offset", "500")
    located = scan(joined(tmp_path / name, first, ("testsrc2=s=48x64:d=3", "-c:v", "mpeg2video")))
    assert located.seconds == pytest.approx(6, abs=0.2)
    assert {Change.CLOCK, Change.PICTURE} <= changes_at(located, 3)


@pytest.mark.parametrize(
    ("name", "pictures", "sound", "leaps"),
    [
        ("a.mkv", "60*gte(T,3)", "60*gte(T,3)", 1),
        ("a.ts", "60*gte(T,3)", "60*gte(T,3)", 1),
        ("a.mp4", "60*gte(T,3)", None, 1),
        ("a.mkv", "0", "60*gte(T,3)", 0),
        ("a.mkv", "15*N", None, 0),
        ("a.mkv", "60*gte(T,5.9)", None, 0),
    ],
    ids=["Matroska", "MPEG-TS", "MP4", "one track", "slideshow", "last frames"],
)
def test_a_lasting_leap_of_all_tracks_is_a_site(scan, tmp_path, name, pictures, sound, leaps):
    options = ("-vf", f"setpts='PTS+{pictures}/TB'", "-fps_mode", "passthrough", *H264)
    if sound:
        options = ("-f", "lavfi", "-i", "sine=d=6", "-af", f"asetpts='PTS+{sound}/TB'", *options)
    seconds = 66 if pictures == "0" else 6
    located = scan(encode(tmp_path / name, f"testsrc2=s=64x48:d={seconds}", *options))
    windows = [site.window for site in located.sites if site.label == LEAP]
    assert len(windows) == leaps
    assert all(2 < start < 2.97 and 63 < end < 64 for start, end in windows)


@pytest.mark.parametrize(
    ("option", "change"), [(("-ar", "32000"), Change.SAMPLE_RATE), (("-ac", "2"), Change.CHANNELS)]
)
def test_a_change_of_sound_is_named(scan, tmp_path, option, change):
    part = ("sine=d=3:r=48000", "-c:a", "ac3")
    stream = joined(tmp_path / "a.ts", part, (*part, *option, "-output_ts_offset", "3"))
    assert changes_at(scan(stream), 3) == {change}


def test_a_stream_that_begins_late_is_a_change(scan, tmp_path):
    sound = ("-itsoffset", "7", "-f", "lavfi", "-i", "sine=d=2")
    stream = encode(tmp_path / "a.ts", "testsrc2=s=64x48:d=9", *sound, *H264)
    assert changes_at(scan(stream), 7) == {Change.NEW_STREAM}


def test_the_second_header_of_a_fragmented_mp4_is_located(scan, tmp_path):
    flags = "frag_keyframe+empty_moov+default_base_moof+skip_trailer"
    later = ("-output_ts_offset", "3", "-avoid_negative_ts", "disabled")
    first = ("testsrc2=s=64x48:d=3", *H264, "-movflags", flags)
    second = ("testsrc2=s=48x64:d=2", *H264, "-movflags", f"{flags}+frag_discont", *later)
    assert changes_at(scan(joined(tmp_path / "a.mp4", first, second)), 3) == {Change.FILE_HEADER}


def test_time_runs_on_across_the_links_of_an_ogg_chain(scan, tmp_path):
    links = (
        (f"anoisesrc=d=3:r=16000:seed={n}", "-c:a", "libvorbis", "-ac", str(1 + n // 2))
        for n in range(3)
    )
    located = scan(joined(tmp_path / "a.ogg", *links))
    assert located.seconds == pytest.approx(9, abs=0.1)
    assert Change.NEW_STREAM in changes_at(located, 3, 6)
    starts = [site.window.start for site in located.sites if site.label == Change.NEW_STREAM]
    assert [*map(round, starts)] == [3, 6]


def test_an_endless_subtitle_is_located_and_is_not_the_length(scan, tmp_path):
    need_tools("mkvmerge")
    times = (("00:00:02", "00:00:03"), ("00:00:09", "04:00:09"), ("00:00:15", "00:00:16"))
    lines = (f"{n}\n{a},000 --> {b},000\nline\n\n" for n, (a, b) in enumerate(times, 1))
    (tmp_path / "a.srt").write_text("".join(lines))
    sound = encode(tmp_path / "a.flac", "sine=d=20:r=8000")
    subprocess.run(["mkvmerge", "-q", "-o", tmp_path / "a.mkv", sound, tmp_path / "a.srt"])
    located = scan(tmp_path / "a.mkv")
    assert located.seconds == pytest.approx(20, abs=0.1)
    (site,) = sites_to_keep(located)
    assert (site.topic, round(site.window.start)) == (Topic.LONG_PACKET, 9)
    assert left_out(located, [site.window._replace(start=14, end=16)]) == [
        "the overlong packet of track 1 (subtitle) at 9.0 s"
    ]


@pytest.mark.parametrize(
    ("stamps", "last"),
    [
        ([*range(50), *range(30)], 80),
        ([*range(50), 9000, *range(51, 80)], 80),
        ([*range(50), 9000, 9001, 9002, *range(53, 80)], 80),
        ([*range(50), 0, *range(51, 80)], 80),
        ([*range(50), *range(50), *range(20)], 120),
        ([*range(50), *range(500, 550), *range(20)], 570),
    ],
)
def test_a_reset_counts_and_a_wild_timestamp_does_not(stamps, last):
    finder = ResetFinder()
    for before, after in pairwise(stamps):
        finder.add((before + 1) / 10, after / 10)
    clock = RunningClock(finder.resets)
    assert [clock.time_of(stamp / 10) for stamp in stamps][-1] == pytest.approx((last - 1) / 10)
