"""Sidecars go with their sample into every run, and are part of its key."""

import pytest

from corpus_tasks.model.settings import SampleSettings
from corpus_tasks.workspace.samples import sidecar_names, sort_out
from tests.films import add_film
from tests.snapshots.freezing import detections, newest_run

SETTING = '[samples]\nsidecars = ["*.srt", "*.ac3"]\n'
# It reports each file beside the copy, and what that holds.
LISTING = (
    """for at in "${1%/*}"/*; do [ "$at" = "$1" ] || echo "found: ${at##*/} $(cat "$at")"; done"""
)
FOUND = {"a/film.mkv": ["film.ac3 sound", "film.en.srt words"], "other.mkv": []}


@pytest.fixture
def stocked(workspace):
    workspace.use_tool(LISTING, SETTING)
    files = {"a/film.mkv": "1", "a/film.en.srt": "words", "a/film.ac3": "sound", "other.mkv": "2"}
    for name, content in (files | {"a/filmed.srt": "no", "film.srt": "no"}).items():
        workspace.add(name, content)
    return workspace


def found_in(workspace, collection="full"):
    return {name: entry["detections"] for name, entry in workspace.entries(collection).items()}


def test_which_files_are_sidecars():
    settings = SampleSettings(sidecars=("*.SRT", "*.ac3", "*.json"))
    names = [
        *("a.b.mkv", "a.b.srt", "a.b.mkv.srt", "a.srt", "a.bc.srt", "d/a.b.srt", "a.b.ac3"),
        *("lone.ac3", "lone.en.ac3", "catalog.mkv", "catalog.json"),
    ]
    assert sort_out(names, settings) == (["a.b.mkv", "catalog.mkv", "lone.ac3", "lone.en.ac3"], 3)
    sidecars = sidecar_names(names, settings)
    assert sidecars.of("a.b.mkv") == ["a.b.ac3", "a.b.mkv.srt", "a.b.srt"]
    assert sidecars.of("lone.ac3") == sidecars.of("catalog.mkv") == []
    with pytest.raises(ValueError, match=r'write "\*\.srt"'):
        SampleSettings(sidecars=(".srt",))


def test_only_a_sample_whose_sidecars_change_is_run_again(stocked):
    stocked.use_tool(LISTING).doit("catalog:full")
    stocked.use_tool(LISTING, SETTING)
    assert stocked.runs().keys() == {"film.mkv", "other.mkv"}  # the latter for its clip
    assert found_in(stocked) == found_in(stocked, "reduced") == FOUND
    assert [each["name"] for each in stocked.entries()["a/film.mkv"]["outputs"]] == ["{stem}.mkv"]
    stocked.add("a/film.en.srt", "others")
    (stocked / "full/a/film.ac3").unlink()
    assert stocked.runs().keys() == {"film.mkv"}
    assert found_in(stocked, "reduced")["a/film.mkv"] == ["film.en.srt others"]
    assert stocked.contents("reduced/a") == {
        "reduced/a/film.mkv": b"1",
        "reduced/a/film.en.srt": b"others",
    }


def test_they_reach_regress_and_a_machine_with_only_the_clips(stocked):
    stocked.doit("reduce", "accept", "snapshot")
    for more in ((), ("--keep", "--corpus", "reduced")):
        assert stocked.runs("regress", "--sample", "film.mkv", *more) == {"film.mkv": 1}
        assert detections(newest_run(stocked)[1]) == {"a/film.mkv": FOUND["a/film.mkv"]}
    for name in ("full", "snapshots", ".corpus"):
        (stocked / name).rename(stocked.root.parent / f"moved-{name}")
    stocked.doit("check")
    (stocked / "reduced/a/film.en.srt").unlink()
    assert "film.en.srt words" in stocked.doit("check", expect=1)


def test_a_subject_changes_only_copies_and_those_count_as_outputs(stocked):
    stocked.use_tool('echo more >> "${1%.*}.en.srt"; rm -f "${1%.*}.ac3"', SETTING)
    stocked.doit("catalog:full")
    outputs = stocked.entries()["a/film.mkv"]["outputs"]
    assert {each["name"]: each["state"] for each in outputs} == {
        "{stem}.mkv": "unchanged",
        "{stem}.ac3": "gone",
        "{stem}.en.srt": "rewritten",
    }
    assert (stocked / "full/a/film.en.srt").read_text() == "words"
    assert (stocked / "full/a/film.ac3").read_text() == "sound"


def test_a_sample_is_not_run_without_a_sidecar_that_cannot_be_read(stocked):
    (stocked / "full/other.srt").symlink_to("unmounted/other.srt")
    assert stocked.runs("catalog:full", expect=2) == {"film.mkv": 1}
    assert "its sidecar other.srt cannot be read" in stocked.output


def test_a_cut_is_judged_with_them(workspace):
    workspace.use_tool('[ -e "${1%.*}.srt" ] || exit 1', SETTING)
    sample = add_film(workspace, "film.mkv", "late")
    workspace.add("film.srt", "words")
    workspace.doit("reduce")
    assert (workspace / "reduced/film.mkv").stat().st_size < sample.stat().st_size / 2
    assert "film.srt" in workspace.doit("explain", "film.mkv")
