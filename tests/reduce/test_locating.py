from dataclasses import replace

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.scan.locators import decoded_seconds
from corpus_tasks.model.build import Build
from corpus_tasks.model.windows import Topic
from corpus_tasks.reduce.aiming import Aim
from corpus_tasks.reduce.locating import timeline_of
from corpus_tasks.subjects.runner import SubjectRunner
from synthetic import Audio, BrokenSlice, Damaged, Matroska, Span, Video

SECONDS = 900
CAPTIONED = Matroska((Video(captions=Span(20, 60)), Audio()))
SHAPES = ("[h264] error while decoding MB N N, bytestream N",)
AIM = Aim(frozenset({Topic.CAPTIONS, Topic.DECODE_ERROR}), SHAPES)


@pytest.fixture
def runner(tmp_path):
    build, cache = Build(id="one", kind="command"), RawCache(tmp_path / "raw")
    return SubjectRunner(build, None, HostLauncher(tmp_path), cache, tmp_path / "scratch")


def decoded(runner):
    return sorted(
        decoded_seconds(runner.cache.get(at.name)) for at in runner.cache.folder.glob("??/*")
    )


def test_a_scan_ends_once_its_aim_is_met_and_gives_what_a_whole_one_would(runner, media, tmp_path):
    recipe = Damaged(CAPTIONED, (BrokenSlice(at=10), BrokenSlice(at=800)))
    sample = HashedFile.of(media(recipe, seconds=SECONDS), "a.mkv")
    first = timeline_of(runner, sample, AIM.depth, until=AIM)
    assert [round(site.window.start) for site in AIM.choose(first.sites)] == [10, 20]
    assert round(first.seconds) == SECONDS
    assert decoded(runner)[0] < SECONDS - 1

    other = replace(runner, cache=RawCache(tmp_path / "other"))
    whole = timeline_of(other, sample, AIM.depth)
    assert 800 in {round(site.window.start) for site in whole.sites}
    assert timeline_of(other, sample, AIM.depth, until=AIM) == first


def test_a_scan_that_misses_its_aim_serves_as_the_whole_one(runner, media):
    sample = HashedFile.of(media(CAPTIONED, seconds=60), "a.mkv")
    assert timeline_of(runner, sample, AIM.depth, until=AIM) == timeline_of(
        runner, sample, AIM.depth
    )
    assert len(decoded(runner)) == 1
