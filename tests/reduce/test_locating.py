from dataclasses import replace

import pytest

from corpus_tasks.engine.raw import RawCache
from corpus_tasks.engine.runner import HostRunner
from corpus_tasks.media.scan.locators import decoded_seconds
from corpus_tasks.model.build import Build
from corpus_tasks.model.windows import Topic
from corpus_tasks.reduce.aiming import Aim
from corpus_tasks.reduce.locating import timeline_of
from corpus_tasks.subjects.lab import Lab, Specimen
from synthetic import Audio, BrokenSlice, Damaged, Matroska, Span, Video

SECONDS = 900
CAPTIONED = Matroska((Video(captions=Span(20, 60)), Audio()))
SHAPES = ("[h264] error while decoding MB N N, bytestream N",)
AIM = Aim(frozenset({Topic.CAPTIONS, Topic.DECODE_ERROR}), SHAPES)


@pytest.fixture
def lab(tmp_path):
    build, cache = Build(id="one", kind="command"), RawCache(tmp_path / "raw")
    return Lab(build, None, HostRunner(tmp_path), cache, tmp_path / "scratch")


def decoded(lab):
    return sorted(decoded_seconds(lab.cache.get(at.name)) for at in lab.cache.folder.glob("??/*"))


def test_a_scan_ends_once_its_aim_is_met_and_gives_what_a_whole_one_would(lab, media, tmp_path):
    recipe = Damaged(CAPTIONED, (BrokenSlice(at=10), BrokenSlice(at=800)))
    sample = Specimen.of(media(recipe, seconds=SECONDS), "a.mkv")
    first = timeline_of(lab, sample, AIM.depth, until=AIM)
    assert [round(site.window.start) for site in AIM.choose(first.sites)] == [10, 20]
    assert round(first.seconds) == SECONDS
    assert decoded(lab)[0] < SECONDS - 1

    other = replace(lab, cache=RawCache(tmp_path / "other"))
    whole = timeline_of(other, sample, AIM.depth)
    assert 800 in {round(site.window.start) for site in whole.sites}
    assert timeline_of(other, sample, AIM.depth, until=AIM) == first


def test_a_scan_that_misses_its_aim_serves_as_the_whole_one(lab, media):
    sample = Specimen.of(media(CAPTIONED, seconds=60), "a.mkv")
    assert timeline_of(lab, sample, AIM.depth, until=AIM) == timeline_of(lab, sample, AIM.depth)
    assert len(decoded(lab)) == 1
