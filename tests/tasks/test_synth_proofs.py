"""A workspace's own recipes, and which expectations hold where."""

from dataclasses import replace

import pytest

from corpus_tasks.corpus.synthesis.proof import expectation, mismatch
from corpus_tasks.corpus.synthesis.recipes import known_fixtures
from corpus_tasks.engine.memory import Memory
from corpus_tasks.engine.store import Store
from corpus_tasks.engine.survey import Survey
from corpus_tasks.errors import BadFile
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.settings import PlexCleanerSettings, ProbeSettings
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
        known_fixtures(Memory(tmp_path, Store(tmp_path), Survey()))
    assert message in str(raised.value)


def test_the_librarys_claims_of_plexcleaner_hold_only_as_they_were_made():
    own_settings = PLEXCLEANER.model_copy(update={"settings": "mine.json"})
    assert expectation(CLEAN, "plexcleaner", PLEXCLEANER, Options()) is CLEAN.plexcleaner
    assert expectation(CLEAN, "plexcleaner", PLEXCLEANER, Options(seconds=9)) is None
    assert expectation(CLEAN, "plexcleaner", own_settings, Options()) is None
    assert expectation(replace(CLEAN), "plexcleaner", own_settings, Options()) is CLEAN.plexcleaner


def test_a_claim_holds_under_options_that_do_not_change_the_file():
    deep = FIXTURES["deep-captions"]
    assert expectation(deep, "plexcleaner", PLEXCLEANER, Options(seconds=9)) is deep.plexcleaner


def test_a_bitrate_limit_of_the_users_own_decides_no_proof():
    strict = ProbeSettings(max_bitrate=1000)
    seen = Observation(result=True, detections=["Bitrate peak"])
    assert mismatch(CLEAN.probe, seen, PROBE) == "unexpected detection 'Bitrate peak'"
    assert mismatch(CLEAN.probe, seen, strict) is None
    assert expectation(FIXTURES["bitrate-peak"], "probe", strict, Options()) is None


def test_a_crash_or_a_stray_error_fails_a_proof():
    seen = Observation(result=False, state=["signal 11"], error_shapes=["odd"])
    assert mismatch(CLEAN.probe, seen, PROBE) == (
        "unexpected error 'odd'; unexpected state 'signal 11'"
    )
    assert mismatch(CLEAN.probe, Observation(result=False, state=["signal 6"]), PROBE)


def test_plexcleaner_must_give_the_state_the_detections_and_the_failure():
    good = Observation(result=True, state=["Verified"])
    bad = Observation(result=False, detections=["Tags"], failed_operation="Verify")
    assert mismatch(CLEAN.plexcleaner, good, PLEXCLEANER) is None
    assert mismatch(CLEAN.plexcleaner, bad, PLEXCLEANER) == (
        "missing state 'Verified'; unexpected detection 'Tags'; unexpected failure of 'Verify'"
    )
