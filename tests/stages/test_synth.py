"""`doit synth` and `doit catalog:synthetic`, as a user calls them."""

import os
import shutil

import pytest

from synthetic import Matroska

HEAD = "from dataclasses import replace\nfrom synthetic import *\n"
# These need no media tool, so they are quick under the logging subject.
TEXTS = (
    'FIXTURES = [Fixture("one", "", Verbatim(b"{}"), extension="mkv"), '
    'Fixture("two", "", Verbatim(b"FAULT-two"), extension="mkv")]'
)


def write_recipes(workspace, text):
    (workspace / "recipes.py").write_text(HEAD + text)


def shim_ffmpeg(workspace, script):
    """Put shell code in front of the real ffmpeg."""
    shim = workspace.root.parent / "bin" / "ffmpeg"
    shim.parent.mkdir()
    shim.write_text(f'#!/bin/sh\nREAL={shutil.which("ffmpeg")}\n{script}\nexec "$REAL" "$@"\n')
    shim.chmod(0o755)
    workspace.env["PATH"] = f"{shim.parent}:{os.environ['PATH']}"


def built(output):
    return {line.split()[2] for line in output.splitlines() if line.startswith("build ")}


@pytest.fixture
def texts(workspace):
    write_recipes(workspace, TEXTS.format("FAULT-one"))
    return workspace.use_tool()


def test_fixtures_are_proved_catalogued_and_then_start_no_tool(workspace):
    calls = workspace.root.parent / "calls"
    shim_ffmpeg(workspace, f"echo >> {calls}")
    assert "2 fixtures, 2 proved" in workspace.doit("synth:broken-slice", "synth:name-not-utf8")
    entries = workspace.entries("synthetic")
    assert entries["broken-slice.mkv"]["decode_subtypes"] == ["Decode-Generic"]
    assert {*entries, "catalog.json"} == set(os.listdir(workspace / "synthetic"))
    calls.unlink()
    assert "Up to date: 1 fixture, 1 proved" in workspace.doit("synth:broken-slice")
    assert not calls.exists()


def test_a_fixture_whose_defect_is_taken_out_fails_its_proof_every_time(workspace):
    write_recipes(workspace, 'FIXTURES = [replace(FIXTURES["broken-slice"], recipe=Matroska())]')
    for _ in range(2):
        output = workspace.doit("synth:broken-slice", expect=1)
        assert "missing signature 'Decode-Generic'; no error, where one is expected" in output


def test_a_missing_encoder_stops_only_the_fixtures_that_need_it(workspace):
    without_x265 = """case "$*" in
        *-encoders*) "$REAL" "$@" | grep -v x265; exit;;
        *libx265*) echo 'Unrecognized option' >&2; exit 1;; esac"""
    shim_ffmpeg(workspace, without_x265)
    output = workspace.doit("synth", "hlg", "clean", expect=2)
    assert "hlg: cannot be built: this ffmpeg has no libx265 encoder" in output
    assert [*workspace.entries("synthetic")] == ["clean.mkv"]


def test_options_come_from_the_call_and_then_from_the_settings(workspace, media):
    workspace.use_tool(settings='[synthetic]\nsize = "64x64"\nseconds = 2')
    workspace.doit("synth:clean", "--seconds", "1")
    wanted = media(Matroska(), size=(64, 64), seconds=1).read_bytes()
    assert (workspace / "synthetic/clean.mkv").read_bytes() == wanted
    assert "give even numbers" in workspace.doit("synth", "--size", "65x64", expect=3)
    assert "Did you mean 'clean'?" in workspace.doit("synth:claen", expect=3)


def test_changing_one_recipe_rebuilds_one_fixture(texts):
    assert "2 with no expectation" in texts.doit("synth", "one", "two")
    write_recipes(texts, TEXTS.format("FAULT-new"))
    assert texts.runs("synth", "one", "two") == {"one.mkv": 1}
    assert built(texts.output) == {"one"}
    found = {name: entry["detections"] for name, entry in texts.entries("synthetic").items()}
    assert found == {"one.mkv": ["new"], "two.mkv": ["two"]}


def test_an_edited_fixture_is_catalogued_as_it_is_then_set_aside_and_restored(texts):
    texts.doit("synth:one")
    texts.add("one.mkv", "FAULT-mine", "synthetic")
    texts.doit("catalog:synthetic")
    assert texts.entries("synthetic")["one.mkv"]["detections"] == ["mine"]
    assert texts.runs("synth:one") == {}
    assert texts.entries("synthetic")["one.mkv"]["detections"] == ["one"]
    assert (texts / "set-aside/synthetic/one.mkv").read_text() == "FAULT-mine"


def test_a_damaged_cache_never_reaches_the_collection(texts):
    texts.doit("synth:one")
    for file in (texts / ".corpus/synthetic").rglob("*.mkv"):
        file.write_text("damaged")
    assert built(texts.doit("synth:one")) == {"one"}
    assert (texts / "synthetic/one.mkv").read_text() == "FAULT-one"


def test_another_build_leaves_the_entries_that_were_not_asked_for_unfinished(texts):
    texts.doit("synth", "one", "two")
    texts.use_tool(before="# another build")
    assert texts.runs("synth:one") == {"one.mkv": 1}
    assert [each["file"] for each in texts.catalog("synthetic")["unfinished"]] == ["two.mkv"]
    assert texts.runs("catalog:synthetic") == {"two.mkv": 1}


def test_always_forget_and_clean(texts):
    texts.doit("synth:one")
    assert texts.runs("-a", "synth:one") == {"one.mkv": 1}
    texts.doit("forget", "synth")
    assert built(texts.doit("synth:one")) == {"one"}
    texts.add("baseline.json", "{}", "synthetic")
    texts.add("mine.mkv", "mine", "synthetic")
    texts.doit("clean", "synth")
    assert sorted(os.listdir(texts / "synthetic")) == ["baseline.json", "mine.mkv"]


def test_the_listing_builds_nothing(texts):
    listed = [line.split()[0] for line in texts.doit("synth", "--list").splitlines()]
    assert {"hdr10plus-cc", "one"} <= set(listed)
    assert not (texts / "synthetic").exists()


def test_the_first_catalog_builds_all_and_synth_removes_what_has_no_recipe(workspace):
    tiny = '[Fixture(n, "", Verbatim(b"x"), extension="mkv") for n in [*FIXTURES, {}]]'
    write_recipes(workspace.use_tool(), "FIXTURES = " + tiny.format('"extra"'))
    workspace.doit("catalog:synthetic")
    assert {"clean.mkv", "extra.mkv"} <= workspace.entries("synthetic").keys()
    write_recipes(workspace, "FIXTURES = " + tiny.format(""))
    assert workspace.runs("synth") == {}
    assert "extra.mkv" not in [
        *workspace.entries("synthetic"),
        *os.listdir(workspace / "synthetic"),
    ]
