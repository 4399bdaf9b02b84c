import os
from dataclasses import replace

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.model.build import Build
from corpus_tasks.model.windows import Topic
from corpus_tasks.reduce.aiming import Aim, Depth
from corpus_tasks.reduce.locating import faults_of, scan_keys, scan_like, timeline_of, whole_scan
from corpus_tasks.subjects.probe.subject import Probe
from corpus_tasks.subjects.runner import SubjectRunner
from synthetic import BrokenSlice, Damaged, Matroska
from tests.needs import other_ffmpeg
from tests.observing import raw_output

SHAPES = ("[h264] error while decoding MB N N, bytestream N",)


@pytest.fixture
def runner(tmp_path):
    build, cache = Build(id="one", kind="command"), RawCache(tmp_path / "raw")
    return SubjectRunner(build, None, HostLauncher(tmp_path), cache, tmp_path / "scratch")


def decoded(runner):
    return [at for at in runner.cache.places() if "decode" in runner.cache.get(at.name).exit_codes]


def test_one_decode_serves_every_build_name_and_depth(runner, media):
    path = media(Damaged(Matroska(), (BrokenSlice(5.3),)), seconds=8)
    sample = HashedFile.of(path, "a.mkv")
    first = timeline_of(runner, sample, Depth.DECODE)
    other = replace(runner, build=Build(id="two", kind="command"))
    assert faults_of(other, HashedFile.of(path, "b.webm")) == first
    assert timeline_of(other, sample, Depth.PACKETS) == first
    assert Topic.DECODE_ERROR in {site.topic for site in first.sites}
    assert len(decoded(runner)) == 1
    assert first.keyframes[0] < first.keyframes[1] < first.keyframes[-1] < 8
    assert {at.name for at in runner.cache.places()} == {*scan_keys(sample)}


def test_probes_own_output_is_the_scan(runner, media):
    sample = HashedFile.of(media(Damaged(Matroska(), (BrokenSlice(5.3),)), seconds=8), "a.mkv")
    runner = replace(runner, subject=Probe())
    runner.observe(sample)
    assert Topic.DECODE_ERROR in {site.topic for site in faults_of(runner, sample).sites}
    assert len(decoded(runner)) == 1


def test_the_keys_of_the_scans_are_those_of_version_0_2(tmp_path):
    (tmp_path / "a").touch()
    keys = scan_keys(HashedFile.of(tmp_path / "a", "a.mkv"))
    assert [key[:12] for key in keys] == ["b2ce3c9ffea3", "1a05316c77cd"]


def test_errors_are_compared_only_between_scans_by_one_release(runner, media, monkeypatch):
    sample = HashedFile.of(media(Damaged(Matroska(), (BrokenSlice(5.3),)), seconds=8), "a.mkv")
    old = Scan(whole_scan(runner, sample))
    assert scan_like(old, runner, sample).raw == old.raw
    monkeypatch.setenv("PATH", f"{other_ffmpeg()}{os.pathsep}{os.environ['PATH']}")
    faults_of(runner, sample)
    assert len(decoded(runner)) == 1
    with raw_output(Probe(), sample.path) as raw:
        new = Scan(raw).table.libavformat
        assert scan_like(Scan(raw), runner, sample).table.libavformat == new
    assert new != old.table.libavformat


class OtherLauncher:
    """A launcher that is not the host's, as an image's is not."""

    def __init__(self, inner):
        self.view, self.run = inner.view, inner.run

    def with_environment(self, _):
        return self


@pytest.mark.parametrize(("damage", "decodes"), [((BrokenSlice(5.3),), 1), ((), 2)])
def test_an_image_decodes_again_only_for_errors_that_the_host_does_not_see(
    runner, media, damage, decodes
):
    recipe = Damaged(Matroska(), damage) if damage else Matroska()
    sample = HashedFile.of(media(recipe, seconds=8), "a.mkv")
    runner = replace(runner, launcher=OtherLauncher(runner.launcher))
    faults_of(runner, sample)
    timeline_of(runner, sample, Depth.DECODE, until=Aim(frozenset({Topic.DECODE_ERROR}), SHAPES))
    timeline_of(runner, sample, Depth.COMBING)
    assert len(decoded(runner)) == decodes
