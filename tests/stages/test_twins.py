"""`doit twin`, as a user calls it. The subject reports a file's audio codec."""

import json
import os
import shutil
import subprocess

import pytest

from corpus_tasks import open_corpus
from corpus_tasks.engine.hashing import hash_file
from synthetic import Audio, Matroska
from tests.git import staged_by_git
from tests.needs import other_ffmpeg
from tests.workspaces import Workspace

CODEC = """ffprobe -v quiet -show_entries stream=codec_name -of csv=p=0 "$1" | sed 's/^/found: /'"""
# No twin has the sample's title, so under this build none can match.
READS_THE_TITLE = f"""{CODEC}; grep -qa Zebrafinch "$1" && echo 'found: a bird'"""
FILM, ALIKE, TEXT = "Zebrafinch/first.mka", "Zebrafinch second.mka", "Zebrafinch notes.mkv"


@pytest.fixture(scope="module")
def made(tmp_path_factory, media):
    """A workspace after `doit twin`: two samples that are alike, and one that can have no twin."""
    workspace = Workspace(tmp_path_factory.mktemp("twins") / "workspace")
    workspace.use_tool(CODEC)
    plain = media(Matroska((Audio(),)), seconds=1)
    for name, title in ((FILM, "Zebrafinch one"), (ALIKE, "Zebrafinch two")):
        place = workspace / "full" / name
        subprocess.run(["mkvmerge", "-q", "-o", place, "--title", title, plain], check=True)
    workspace.add(TEXT, "FAULT-text")
    workspace.output = workspace.doit("twin")
    return workspace


@pytest.fixture
def workspace(made, tmp_path):
    copy = Workspace(shutil.copytree(made.root, tmp_path / "workspace"))
    copy.log = made.log
    return copy


def twin_of(workspace, name=FILM):
    return workspace.entries("reduced")[name].get("twin")


def reason_of(workspace, name=FILM):
    return workspace.entries("reduced")[name].get("twin_reason")


def signatures(workspace):
    return {
        at.name: (at.stat().st_ino, at.stat().st_mtime_ns) for at in (workspace / "twins").iterdir()
    }


def change_the_build(workspace, line):
    script = (workspace / "tool.sh").read_text()
    (workspace / "tool.sh").write_text(script.replace(CODEC, line))


def test_samples_share_a_twin_that_git_takes_whole_and_nothing_else(made, workspace):
    twin = twin_of(made)
    assert twin == twin_of(made, ALIKE)
    assert (twin_of(made, TEXT), reason_of(made)) == (None, None)
    assert f"{TEXT}: no twin: {reason_of(made, TEXT)}" in made.output
    assert "twins for 2 of 3 samples (66%)" in made.output
    for name, content in made.contents("twins").items():
        assert b"zebrafinch" not in (name.encode() + content).lower()

    workspace.add(".gitignore", "*.mka\n/*/baseline*.json\n", "")
    workspace.add(".gitattributes", "* text eol=crlf\n", "")
    workspace.add("baseline.json", "{}", "twins")
    workspace.add("holiday-20190704.mp4", "private", "twins")
    staged = {name for name in staged_by_git(workspace.root) if name.startswith("twins/")}
    public = (twin, f"{twin}.json", "baseline.json", ".gitignore", ".gitattributes")
    assert staged == {f"twins/{name}" for name in public}
    shutil.rmtree(workspace / "twins")
    subprocess.run(["git", "-C", workspace.root, "checkout-index", "-a", "-q"], check=False)
    assert made.contents("twins").items() <= workspace.contents("twins").items()


def test_a_twin_is_a_target_that_is_made_again_when_it_is_lost(made, workspace):
    twin, before = twin_of(made), made.contents("twins")
    assert workspace.runs("twin") == {}
    assert workspace.doit("twin").endswith(workspace.output.splitlines()[-1] + "\n")
    assert f"twins/{twin}" in workspace.doit("list", "--all", "twin")
    assert f"removed twins/{twin}" in workspace.doit("clean", "twin")
    assert not twin_of(workspace)
    assert "its twin is missing" in workspace.doit("status", "twin")
    workspace.add(twin, "my own", "twins")
    workspace.doit(f"twins/{twin}")
    assert workspace.contents("twins") == before
    assert (workspace / "set-aside/twins" / twin).read_text() == "my own"
    assert twin_of(workspace, ALIKE) == twin


def test_the_catalog_follows_the_samples_and_a_plain_run_makes_no_twin(made, workspace):
    before = signatures(workspace)
    (workspace / "full" / FILM).rename(workspace / "full/moved.mka")
    (workspace / "full" / ALIKE).unlink()
    workspace.add("new.mkv", "FAULT-new")
    workspace.doit()
    assert twin_of(workspace, "moved.mka") == twin_of(made)
    assert "not made yet" in reason_of(workspace, "new.mkv")
    shutil.rmtree(workspace / ".corpus")
    workspace.doit()
    assert twin_of(workspace, "moved.mka") == twin_of(made)
    assert signatures(workspace) == before


def test_a_twin_outlives_its_samples(workspace):
    before = signatures(workspace)
    for name in (FILM, ALIKE):
        (workspace / "full" / name).unlink()
    assert "twins/ holds 1 more" in workspace.doit("twin")
    workspace.doit("clean", "twin")
    assert signatures(workspace) == before


def test_another_build_and_another_ffmpeg_keep_the_committed_bytes(made, workspace):
    before = signatures(workspace)
    change_the_build(workspace, f"{CODEC} # another build")
    workspace.doit()
    assert (twin_of(workspace), "out of date" in reason_of(workspace)) == (None, True)
    workspace.env["PATH"] = f"{other_ffmpeg()}:{os.environ['PATH']}"
    workspace.doit("forget", f"twin:{FILM}")
    workspace.doit("twin")
    assert twin_of(workspace) == twin_of(workspace, ALIKE) == twin_of(made)
    assert signatures(workspace) == before


@pytest.mark.parametrize("baseline", ["twins/baseline.json", None])
def test_a_twin_that_no_longer_matches_stays_only_if_it_is_pinned(made, workspace, baseline):
    twin = workspace / "twins" / twin_of(made)
    if baseline:
        workspace.add(baseline, json.dumps({"key": hash_file(twin)}), "")
    (workspace / "corpus.toml").write_text(
        (made / "corpus.toml").read_text() + "[reduce]\nmax_runs=4"
    )
    change_the_build(workspace, READS_THE_TITLE)
    output = workspace.doit("twin")
    assert "a bird" in reason_of(workspace)
    workspace.doit("clean", "twin")
    assert twin.exists() == ("`doit check` shows" in output) == bool(baseline)


def test_one_sample_is_reduced_and_twinned_alone(workspace):
    for name in ("a.mkv", "b.mkv"):
        workspace.add(name, f"FAULT-{name}")
    assert "Did you mean" in workspace.doit("twin", "--sample", "aa.mkv", expect=3)
    workspace.doit("twin", "--sample", "a.mkv")
    assert "`doit twin`" not in reason_of(workspace, "a.mkv")
    assert "b.mkv" not in workspace.entries("reduced")


def test_the_api_gives_each_samples_twin_or_the_reason(made, workspace):
    entries = open_corpus(workspace.root).twin().entries
    assert entries[FILM].twin == twin_of(made)
    assert entries[TEXT].twin_reason == reason_of(made, TEXT) is not None
