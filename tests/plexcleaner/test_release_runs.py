"""`--together` and `--plugin`, on a stand-in, and on PlexCleaner where PLEXCLEANER_IMAGE is set."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.plexcleaner.plugins import Plugin, PluginBuilder, tag_of
from corpus_tasks.plexcleaner.release_run import paths_for
from corpus_tasks.plexcleaner.run_folder import read_run
from tests.filesystems import sh
from tests.needs import need_tools
from tests.snapshots.freezing import files_under, newest_run

STAND_IN = Path(__file__).with_name("stand_in.py")
# The assembly that it builds is the project file's text.
DOTNET = """#!/bin/sh
grep -q broken "$2" && { echo "Plugin.cs(1,1): error CS1002: ; expected"; exit 1; }
mkdir -p "$6" && cp "$2" "$6/$(basename "$2" .csproj).dll"
"""


def executable(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def frozen(workspace, tmp_path):
    """Two of its samples share a stem. The stand-in gives each file's text as its state."""
    program = executable(tmp_path / "pc", f"#!{sys.executable} -IS\n{STAND_IN.read_text()}")
    workspace.configure(f'[subject]\nkind = "plexcleaner"\nexecutable = "{program}"')
    for name, text in (("a.mkv", "One"), ("a.avi", "Two"), ("deep/a.mkv", "Three")):
        workspace.add(name, text)
    (workspace / "Good.dll").write_text("sound")
    (workspace / "Bad.dll").write_text("not an assembly")
    return workspace


def states(run):
    return {entry["file"]: entry["state"] for entry in run["files"]}


def test_together_keeps_one_stem_apart_and_writes_a_folder_like_the_originals(frozen):
    frozen.doit(
        "snapshot", "regress", "--together", "--mode", "full", "--keep", "--plugin", "Good.dll"
    )
    folder, run = newest_run(frozen)
    assert folder.name.startswith("9.8.7-full-full-together-")
    assert states(run) == {"a.mkv": ["One"], "a.avi": ["Two"], "deep/a.mkv": ["Three"]}
    assert set(files_under(folder / "processed").values()) == {
        b"processed %s and plugged" % text for text in (b"One", b"Two", b"Three")
    }
    recorded = read_run(folder)
    assert (len(recorded.observations), recorded.build_info.mode) == (3, "full")
    for name, expected in (("PlexCleaner.json", True), ("PlexCleaner.defaults.json", False)):
        assert json.loads((folder / name).read_text())["ProcessOptions"]["DeInterlace"] is expected


def test_a_folder_run_that_breaks_off_keeps_its_log_and_observes_nothing(frozen):
    frozen.add("z.mkv", "fatal")
    assert "wrote no results" in frozen.doit("snapshot", "regress", "--together", expect=2)
    folder, run = newest_run(frozen)
    assert (run["files"], len(run["incomplete"])) == ([], 4)
    assert "z.mkv" in (folder / "PlexCleaner_process.log").read_text()


def test_a_plugin_that_does_not_load_fails_the_run(frozen):
    plugins = ("--plugin", "Bad.dll", "--plugin", "Good.dll")
    assert "Failed to load plugin" in frozen.doit(
        "snapshot", "regress", "--keep", *plugins, expect=1
    )
    folder, run = newest_run(frozen)
    assert [bool(plugin["failure"]) for plugin in run["plugins"]] == [True, False]
    assert (folder / "processed/a.avi/a.mkv").read_text() == "processed Two and plugged"


NAMES = [
    folder + name for folder in ("", "d/", "same-stem-2/") for name in ("a.mkv", "A.MKV", "a.avi")
]


@given(st.lists(st.sampled_from(NAMES), unique=True))
def test_no_two_seats_share_a_stem_and_every_name_is_kept(names):
    seats = paths_for(names)
    assert len({seat.lower().rpartition(".")[0] for seat in seats.values()}) == len(names)
    assert all(f"/{seats[name]}".endswith(f"/{name}") for name in names)


def test_the_tag_of_a_version():
    tags = ["3.9.9-g719141e284", "3.9.96", "3.9.96-gabc", "4.0-g1", "4.0-g2"]
    assert [tag_of(each, tags) for each in ("3.9.9", "3.9.96")] == ["3.9.9-g719141e284", "3.9.96"]
    for version in ("3.9", "4.0"):
        with pytest.raises(CorpusError, match=version):
            tag_of(version, tags)


def test_an_example_is_built_from_the_tag_of_the_images_version(tmp_path, monkeypatch):
    need_tools("git")
    executable(tmp_path / "dotnet", DOTNET)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    project = tmp_path / "clone/Plugins/Tidy/Tidy.csproj"
    project.parent.mkdir(parents=True)
    git = ("git", "-C", tmp_path / "clone", "-c", "user.name=t", "-c", "user.email=t@invalid")
    sh(*git, "init")
    for tag, text in (("1.0-gabc123", "older"), ("2.0", "broken")):
        project.write_text(text)
        sh(*git, "add", ".")
        sh(*git, "commit", "-m", tag)
        sh(*git, "tag", tag)

    def build(version, name="Tidy", source="clone"):
        return PluginBuilder(source, version, tmp_path, tmp_path / "scratch").plugins([Path(name)])

    assert build("1.0") == (Plugin("Tidy", b"older"),)
    with pytest.raises(CorpusError, match="error CS1002"):
        build("2.0")
    with pytest.raises(WrongCall, match="Did you mean 'Tidy'"):
        build("1.0", "Tidi")
    with pytest.raises(CorpusError, match="--source"):
        build("1.0", source="absent")
    with pytest.raises(CorpusError, match="`version` label"):
        build("")


def test_live_together_agrees_with_each_file_alone(workspace):
    if not (image := os.environ.get("PLEXCLEANER_IMAGE")):
        pytest.skip("PLEXCLEANER_IMAGE does not name an image of PlexCleaner")
    workspace.configure(f'[subject]\nkind = "plexcleaner"\nimage = "{image}"')
    recipe = "ffmpeg -v error -f lavfi -i color=s=160x120:d=1 -f lavfi -i sine=d=1 -c:a ac3"
    for name in ("a.mkv", "a.mp4"):
        subprocess.run([*recipe.split(), workspace / "full" / name], check=True)
    (workspace / "Bad.dll").write_text("not an assembly")
    words = ("snapshot", "regress", "--no-pull", "--together", "--plugin", "Bad.dll")
    assert "Failed to load plugin" in workspace.doit(*words, expect=1)
    assert newest_run(workspace)[1]["files"] == workspace.catalog()["files"]
