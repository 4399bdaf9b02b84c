"""probe tells combing from what only misleads idet, also in an output of version 0.1."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.launcher import HostLauncher, Step, View
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.scan.locators import locate
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.spot_checks import SPOT
from corpus_tasks.media.scan.steps import DECODE, decode_step
from corpus_tasks.model.build import Build
from corpus_tasks.model.differences import difference
from corpus_tasks.model.windows import Topic
from corpus_tasks.subjects.probe.detections import Detection
from corpus_tasks.subjects.probe.subject import TOOLS, Probe
from corpus_tasks.subjects.runner import SubjectRunner, raw_key
from tests.needs import need_tools, other_ffmpeg
from tests.observing import observe_with_probe, raw_output

MOSTLY, PARTLY = Detection.INTERLACED_FRAMES, Detection.PARTLY_INTERLACED
SMALL = "testsrc2=s=160x128"
WOVEN = f"{SMALL}:r=50,scroll=h=0.01,tinterlace=interleave_top,setfield=prog"
BOTTOM_FIRST = WOVEN.replace("top", "bottom")
LINE_DOUBLED = "testsrc2=s=160x64:r=25,scale=160:128:flags=neighbor,setsar=1,scroll=v=1/64"
# Stripes that rise by four lines in a frame, as credits do. Most of their edges are on odd lines.
ROLLING = "color=s=160x128:r=25,geq='40+180*lt(mod(Y+4*N+1+gt(X,100),14),4)':128:128"
MISLEADING = {
    "sharp": ("testsrc2=s=1280x720:r=24", 2),
    "blurred": ("testsrc2=s=320x180:r=24,gblur=sigma=1.5", 5),
    "line-doubled": (LINE_DOUBLED, 2),
    "rolling": (ROLLING, 2),
}


class IdetAlone(Probe):
    """Runs what version 0.1 ran."""

    def steps(self, view):
        names = (step.name for step in Probe().steps(view))
        return [*map(Step, names, self.identifying_commands(view))]


def encode(file, graph, seconds, *options):
    need_tools(*TOOLS)
    codec = ("-c:v", "libx264", "-preset", "ultrafast", "-g", "24", "-threads", "1", *options)
    argv = ("ffmpeg", "-v", "error", "-lavfi", graph, "-t", str(seconds), *codec, file)
    subprocess.run(argv, check=True)
    return file


def joined(*parts):
    """Returns a graph that shows each source for its seconds."""
    pieces = (f"{source},trim=0:{seconds}[p{n}];" for n, (source, seconds) in enumerate(parts))
    labels = (f"[p{n}]" for n in range(len(parts)))
    return "".join((*pieces, *labels, f"concat={len(parts)},fps=25"))


def combing_in(observation):
    return {MOSTLY, PARTLY} & {*observation.detections}


def misleads_idet(file):
    with raw_output(IdetAlone(), file) as raw:
        return bool(Scan(raw).frames.combing.spans)


@pytest.fixture(params=["ffmpeg on PATH", "other ffmpeg"])
def probe(request, monkeypatch):
    """Only the observation uses the other ffmpeg, so the media are the same."""

    def observe(file):
        with monkeypatch.context() as patch:
            if request.param == "other ffmpeg":
                patch.setenv("PATH", f"{other_ffmpeg()}{os.pathsep}{os.environ['PATH']}")
            return observe_with_probe(file)

    return observe


@pytest.mark.parametrize("name", MISLEADING)
def test_progressive_video_that_misleads_idet_is_not_combed(probe, tmp_path, name):
    file = encode(tmp_path / "a.mkv", *MISLEADING[name])
    assert misleads_idet(file)
    assert combing_in(probe(file)) == set()


@pytest.mark.parametrize("graph", [WOVEN, BOTTOM_FIRST], ids=["top first", "bottom first"])
def test_a_moment_of_woven_video_is_combed(probe, tmp_path, graph):
    assert combing_in(probe(encode(tmp_path / "a.mkv", graph, 0.6))) == {MOSTLY}


def test_only_the_woven_part_of_a_misleading_video_is_a_site(tmp_path):
    graph = joined((LINE_DOUBLED, 4), (WOVEN, 2), (LINE_DOUBLED, 4))
    with raw_output(Probe(), encode(tmp_path / "a.mkv", graph, 10)) as raw:
        assert combing_in(Probe().read(raw)) == {PARTLY}
        (site,) = locate(raw, [Topic.INTERLACED])
    assert site.window == pytest.approx((4, 6), abs=0.6)


def test_the_checks_go_on_after_the_picture_changes_size(probe, tmp_path):
    parts = ((LINE_DOUBLED, 1), (f"{WOVEN},pad=176:144", 1), (LINE_DOUBLED, 1.5))
    stream = tmp_path / "joined.h264"
    stream.write_bytes(
        b"".join(encode(tmp_path / f"{n}.h264", *part).read_bytes() for n, part in enumerate(parts))
    )
    assert combing_in(probe(stream)) == {PARTLY}


@pytest.mark.parametrize(
    ("filters", "options", "combing"),
    [
        ("format=yuv444p,crop=159:119:0:0", (), {MOSTLY}),
        ("format=yuv444p,crop=1:1", (), set()),
        ("format=yuv420p10le", ("-x264-params", "colormatrix=ICtCp:transfer=smpte2084"), {MOSTLY}),
        ("null", ("-x264-params", "colormatrix=YCgCo"), {MOSTLY}),
        ("format=bgr0", ("-c:v", "ffv1"), {MOSTLY}),
    ],
    ids=["odd size", "one pixel", "ICtCp", "YCgCo", "RGB"],
)
def test_the_checks_fail_on_no_picture(probe, tmp_path, filters, options, combing):
    seen = probe(encode(tmp_path / "a.mkv", f"{WOVEN},{filters}", 1, *options))
    assert (seen.result, seen.error_shapes, combing_in(seen)) == (True, (), combing)


def test_the_build_id_and_the_key_of_a_scan_are_those_of_version_0_1():
    view = View(Path("/media"), Path("/out"), Path("/config"), "sample.ext")
    commands = Probe().identifying_commands(view)
    assert key_of(commands).startswith("2d1615c1a3264ecd")
    assert decode_step(view.alias).argv in commands


def upgraded(file, tmp_path):
    """Returns what is read from version 0.1's output of a file, and the steps added to it."""
    scratch, hashed_file = tmp_path / "scratch", HashedFile.of(file, file.name)
    build, cache = Build(id="1", kind="probe"), RawCache(tmp_path / "cache")
    runner = SubjectRunner(build, Probe(), HostLauncher(scratch), cache, scratch)
    with runner.run(IdetAlone(), hashed_file) as raw:
        old = cache.put(raw_key(hashed_file, build), raw)
    decoded = old.text(f"{DECODE}.stdout")
    seen, new = runner.observe(hashed_file), runner.raw(hashed_file)
    assert new.text(f"{DECODE}.stdout") == decoded
    assert not difference(Probe().read(new), seen)
    return seen, [*new.exit_codes.keys() - old.exit_codes.keys()]


@pytest.mark.parametrize(
    ("parts", "name", "combing", "checks"),
    [
        ([("color=s=160x128:r=25", 1)], "a.mkv", set(), [0]),
        ([(LINE_DOUBLED, 2)], "a.mkv", set(), [1]),
        ([(LINE_DOUBLED, 3), (WOVEN, 1)], "a.mkv", {PARTLY}, [1]),
        ([(LINE_DOUBLED, 45)], "a.mkv", set(), range(2, 13)),
        ([(LINE_DOUBLED, 12), (WOVEN, 33)], "a.mp4", {MOSTLY}, range(2, 13)),
        ([(LINE_DOUBLED, 33), (WOVEN, 12)], "a.ts", {PARTLY}, range(2, 13)),
    ],
    ids=["plain", "short false", "short mixed", "long false", "long true", "long stream"],
)
def test_an_old_output_comes_to_say_what_a_new_run_does(tmp_path, parts, name, combing, checks):
    seconds = sum(seconds for _, seconds in parts)
    file = encode(tmp_path / name, joined(*parts), seconds, "-g", "200")
    seen, added = upgraded(file, tmp_path)
    assert seen == observe_with_probe(file)
    assert combing_in(seen) == combing
    assert len(added) in checks
    assert all(step.startswith(SPOT) for step in added)


def test_an_old_finding_stands_if_its_check_crashes(tmp_path, monkeypatch):
    """The subject's ffmpeg may be an image's, and cope with more than this machine's."""
    file, shim = encode(tmp_path / "a.mkv", WOVEN, 1), tmp_path / "ffmpeg"
    real = shutil.which("ffmpeg")
    shim.write_text(f'#!/bin/sh\ncase "$*" in *scdet*) kill -SEGV $$;; esac\nexec {real} "$@"\n')
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    seen, added = upgraded(file, tmp_path)
    assert (seen.result, combing_in(seen), len(added)) == (True, {MOSTLY}, 1)
