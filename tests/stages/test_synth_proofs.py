"""A workspace's own recipes, and which expectations hold where."""

from dataclasses import replace

import pytest

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.engine.store import Store
from corpus_tasks.errors import BadFile
from corpus_tasks.model.observation import Observation
from corpus_tasks.plexcleaner.subject import PlexCleaner, PlexCleanerSettings
from corpus_tasks.stages.recipes import known_fixtures
from corpus_tasks.subjects.probe.subject import Probe, ProbeSettings
from synthetic import FIXTURES, Options

PROBE, PLEXCLEANER = ProbeSettings(), PlexCleanerSettings(kind="plexcleaner")
CLEAN = FIXTURES["clean"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("FIXTURES = [", "line 2: '[' was never closed"),
        ("\nOptions(seconds=0)", "line 3: BadRecipe: the length must be"),
        ("raise SystemExit(0)", "line 2: SystemExit"),
        ("", "must set FIXTURES to a list"),
        ("FIXTURES = [Fixture('../a', '', Matroska())]", "needs a name of letters"),
        ("FIXTURES = [Fixture('a', '', 'a.mkv')]", "needs a recipe"),
        ("FIXTURES = [Fixture('a', '', Video(), awkward_name='../full/a.mkv')]", "no slash"),
        ("FIXTURES = [Fixture('baseline', '', Video(), extension='json')]", "cannot be written"),
        ("FIXTURES = [Fixture('a', '', Video(), ProbeFindings('Tags'))]", "sets of names"),
        ("FIXTURES = [Fixture('a', '', Video())] * 2", "2 fixtures are named 'a'"),
        ("FIXTURES = [Fixture('Clean', '', Matroska())]", "2 fixtures write 'clean.mkv'"),
    ],
)
def test_a_broken_recipes_file_says_what_is_wrong(tmp_path, source, message):
    (tmp_path / "recipes.py").write_text(f"from synthetic import *\n{source}")
    with pytest.raises(BadFile, match=r"^recipes\.py") as raised:
        known_fixtures(FileCache(tmp_path, Store(tmp_path), StatIndex()))
    assert message in str(raised.value)


def mismatch(subject, settings, seen):
    return "; ".join(subject.expectation(settings, CLEAN, Options())(seen))


def test_the_librarys_claims_of_plexcleaner_hold_only_as_they_were_made():
    own_settings = PLEXCLEANER.model_copy(update={"settings": "mine.json"})
    assert PlexCleaner.expectation(PLEXCLEANER, CLEAN, Options())
    assert not PlexCleaner.expectation(PLEXCLEANER, CLEAN, Options(seconds=9))
    assert not PlexCleaner.expectation(own_settings, CLEAN, Options())
    assert PlexCleaner.expectation(own_settings, replace(CLEAN), Options())


def test_a_claim_holds_under_options_that_do_not_change_the_file():
    assert PlexCleaner.expectation(PLEXCLEANER, FIXTURES["deep-captions"], Options(seconds=9))


def test_a_bitrate_limit_of_the_users_own_decides_no_proof():
    strict = ProbeSettings(max_bitrate=1000)
    seen = Observation(result=True, detections=["Bitrate peak"])
    assert mismatch(Probe, PROBE, seen) == "unexpected detection 'Bitrate peak'"
    assert not mismatch(Probe, strict, seen)
    assert not Probe.expectation(strict, FIXTURES["bitrate-peak"], Options())


def test_a_crash_or_a_stray_error_fails_a_proof():
    seen = Observation(result=False, state=["signal 11"], error_shapes=["odd"])
    assert mismatch(Probe, PROBE, seen) == "unexpected error 'odd'; unexpected state 'signal 11'"
    assert mismatch(Probe, PROBE, Observation(result=False, state=["signal 6"]))


def test_plexcleaner_must_give_the_state_the_detections_and_the_failure():
    good = Observation(result=True, state=["Verified"])
    bad = Observation(result=False, detections=["Tags"], failed_operation="Verify")
    assert not mismatch(PlexCleaner, PLEXCLEANER, good)
    assert mismatch(PlexCleaner, PLEXCLEANER, bad) == (
        "missing state 'Verified'; unexpected detection 'Tags'; unexpected failure of 'Verify'"
    )
