"""A long file's decode in parts says what one decode of all of it says."""

import os
import random
import subprocess
from dataclasses import replace

import pytest

from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.supervision import Scope
from corpus_tasks.media.scan import parts
from corpus_tasks.media.scan.locators import locate
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.model.windows import Topic
from corpus_tasks.subjects.probe.subject import Probe
from synthetic import Audio, BrokenAudio, BrokenSlice, Damaged, Matroska, Span, Video
from tests.media.changing_files import H264, encode
from tests.needs import other_ffmpeg
from tests.observing import raw_output

PICTURE = "color=s=64x48:d=16,noise=c0s=20:c0f=t"
SOUND = ("-f", "lavfi", "-i", "sine=d=16:r=48000")


class Undivided(Probe):
    def steps(self, view):
        return [replace(step, instead=None) for step in super().steps(view)]


@pytest.fixture
def decodes(monkeypatch):
    """Makes 16 seconds long enough for two parts, and lists the decodes."""
    commands, run = [], HostLauncher.run

    def noting(self, argv, *more):
        commands.extend([argv] if argv[0] == "ffmpeg" else [])
        return run(self, argv, *more)

    monkeypatch.setattr(parts, "LONG_BYTES", 0)
    monkeypatch.setattr(parts, "LONG_FRAMES", 300)
    monkeypatch.setattr(HostLauncher, "run", noting)
    return commands


@pytest.fixture(params=["ffmpeg on PATH", "other ffmpeg"])
def read(request, monkeypatch):
    """Only the subject uses the other ffmpeg, so the media are the same."""

    def read(subject, file):
        with monkeypatch.context() as patch:
            if request.param == "other ffmpeg":
                patch.setenv("PATH", f"{other_ffmpeg()}{os.pathsep}{os.environ['PATH']}")
            with raw_output(subject, file) as raw:
                assert not [*raw.folder.glob("part-*")]
                return subject.read(raw), locate(raw)

    return read


def test_findings_and_sites_on_both_sides_of_a_joint_are_kept(decodes, read, media):
    video = Video(combed=(Span(6, 12),), captions=Span(7, 13))
    damage = (BrokenSlice(2.3), BrokenAudio(13.5), BrokenSlice(14.3))
    file = media(Damaged(Matroska((video, Audio())), damage), seconds=16)
    seen, sites = read(Probe(), file)
    # Without the loop filter, this video would pass for mostly combed.
    assert ["-skip_loop_filter" in argv for argv in decodes] == [True, True, False, False]
    expected, true_sites = read(Undivided(), file)
    assert seen == expected
    assert {Topic.DECODE_ERROR, Topic.CAPTIONS, Topic.INTERLACED} <= {each.topic for each in sites}
    for site, true in zip(*map(by_kind, (sites, true_sites)), strict=True):
        assert (site.topic, site.label) == (true.topic, true.label)
        assert site.window == pytest.approx(true.window, abs=0.7 if site.label else 0.15)


def by_kind(sites):
    """Returns the first and the last site of each kind, since ffmpeg 8 may split those between."""
    kinds = sorted({(site.topic, site.label) for site in sites})
    alike = [[site for site in sites if (site.topic, site.label) == kind] for kind in kinds]
    return [each[end] for each in alike for end in (0, -1)]


@pytest.mark.parametrize(
    ("name", "codecs"),
    [
        ("a.ts", ("-c:v", "mpeg2video", "-bf", "2", "-c:a", "ac3")),
        ("a.mp4", (*H264, "-bf", "2", "-x264-params", "open-gop=1", "-c:a", "ac3")),
    ],
)
def test_a_scratched_file_has_the_same_errors(decodes, read, tmp_path, name, codecs):
    file = encode(tmp_path / name, PICTURE, *SOUND, "-b:a", "48k", "-threads", "1", *codecs)
    data, draw = bytearray(file.read_bytes()), random.Random(1)
    for share in (0.1, 0.2, 0.3, 0.8, 0.85):
        at = int(len(data) * share)
        data[at : at + 300] = draw.randbytes(300)
    file.write_bytes(data)
    seen = read(Probe(), file)[0]
    assert len(decodes) == 2
    assert seen.error_shapes
    assert seen == read(Undivided(), file)[0]


def test_parts_that_disagree_are_not_believed(decodes, read, tmp_path):
    """The second part starts from the file's header, and so misses the parameter sets at 2 s."""
    start = encode(tmp_path / "a.h264", "smptebars=s=48x64:d=2", *H264, "-coder", "cabac")
    rest = encode(tmp_path / "b.mkv", "smptebars=s=64x48:d=14", *H264)
    units = remux(rest, tmp_path / "b.h264").read_bytes().split(b"\0\0\1")
    later = [unit for unit in units[5:] if unit[0] & 0x1F not in (7, 8)]
    start.write_bytes(start.read_bytes() + b"\0\0\1".join([*units[:5], *later]))
    file = remux(start, tmp_path / "a.mp4")
    seen = read(Probe(), file)[0]
    assert ["-t" in argv or "-ss" in argv for argv in decodes] == [True, True, False]
    assert seen == read(Undivided(), file)[0]
    assert not seen.error_shapes


def remux(source, target):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-c", "copy", target], check=True)
    return target


def test_a_file_whose_times_name_two_places_is_not_divided(decodes, tmp_path):
    file = encode(tmp_path / "a.ts", PICTURE, *H264)
    file.write_bytes(file.read_bytes() * 2)
    with raw_output(Probe(), file) as raw:
        assert Scan(raw).frames.combing.frames == 800
    assert len(decodes) == 1


def test_a_combed_video_of_10_bits_is_measured_again_in_full(decodes, read, tmp_path):
    woven = "testsrc2=s=96x64:r=50:d=16,scroll=h=0.01,tinterlace=interleave_top,setfield=prog"
    file = encode(tmp_path / "a.mkv", woven, *H264, "-pix_fmt", "yuv420p10le")
    assert "Interlaced frames" in read(Probe(), file)[0].detections
    assert [parts.NARROW_IDET in " ".join(argv) for argv in decodes] == [True, True, False, False]


def test_idle_cores_change_no_command_and_no_finding(decodes, tmp_path):
    file = encode(tmp_path / "a.mkv", PICTURE, *H264)
    outcomes = []
    for idle in (0, 3):
        decodes.clear()
        with Scope(idle).entered(), raw_output(Probe(), file) as raw:
            commands = sorted(raw.masked(" ".join(argv)) for argv in decodes)
            outcomes.append((commands, Probe().read(raw), Scan(raw).frames))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][2].combing.frames == 400
