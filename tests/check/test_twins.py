"""Twins in the baseline, in `check` and under anchors. Here a twin is text, as the samples are."""

import json
import shutil
from pathlib import Path

import pytest

from corpus_tasks.check.public_runs import folders_pattern
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.model.twin_names import RECIPE_SUFFIX, twin_name
from tests.check.test_anchor import add, keep_as_broken
from tests.gate import Gate, on

pytestmark = pytest.mark.usefixtures("in_process")

TEXT = "a twin with FAULT-cues"
NAME = twin_name("h264-cues.mkv", hash_bytes(TEXT.encode()))
TWIN = f"./twins/{NAME}"
BLIND = "grep -q cues $1 && exit 0"


@pytest.fixture
def twinned(accepted):
    accepted.add(NAME, TEXT, "twins")
    accepted.add(NAME + RECIPE_SUFFIX, "{}", "twins")
    return accepted


def clone_of(workspace):
    clone = Gate(workspace.root.with_name("clone"))
    clone.remove("full")
    clone.log = workspace.log
    shutil.copytree(workspace / "twins", clone / "twins")
    for name in ("corpus.toml", "tool.sh"):
        shutil.copy(workspace / name, clone / name)
    return clone


def test_a_fresh_clone_checks_the_twins_and_nothing_private_is_committed(twinned):
    where = on(NAME, 'echo "error: raised in $PWD/src/main.py"')
    twinned.use_tool(where).doit("accept")
    committed = (twinned / "twins/baseline.json").read_text()
    assert "raised in <DIR>/main.py" in committed
    assert [
        word for word in ("holiday", "Lisbon", twinned.root.parent.name) if word in committed
    ] == []

    twinned.doit("snapshot", "regress", "--corpus", "twins")
    assert "1 file compared: no difference." in twinned.doit("compare")

    clone = clone_of(twinned)
    assert clone.check() == []
    assert clone.ran == {NAME: 1}
    assert clone.use_tool(f"{where}; {BLIND}").check(expect=1) == ["behaviour"]
    assert clone.findings("behaviour") == f"{TWIN}: loses detection: cues"

    twinned.doit("accept", "--rollback")
    assert NAME not in (twinned / "twins/baseline.json").read_text()


def test_in_ci_a_twin_is_named_and_a_sample_that_looks_like_one_is_not(twinned, tmp_path):
    twinned.add("twins/secret-1234567.mkv", "FAULT-cues")
    twinned.doit("reduce", "accept")
    twinned.use_tool("grep -q cues $1 && echo found: ghost").env["CI"] = "1"
    twinned.check("--junit", f"{tmp_path}/j", "--markdown", f"{tmp_path}/m", expect=1)
    files = [(tmp_path / name).read_text() for name in ("j", "m", "verdict.json")]
    assert f"FAIL behaviour: {TWIN}: gains detection: ghost" in twinned.output
    for shown in (twinned.output, *files):
        assert f"{TWIN}: gains detection: ghost" in shown
        assert "secret" not in shown
        assert "holiday" not in shown


def test_a_twin_that_is_new_changed_or_missing_is_no_pass(twinned):
    assert twinned.check(expect=1) == ["baseline"]
    assert twinned.findings("baseline") == f"{TWIN}: it has not been accepted"
    twinned.doit("accept", "--sample", f"twins/{NAME}")

    twinned.add(NAME, TEXT + " and more", "twins")
    assert twinned.check(expect=1) == ["baseline"]
    assert "not those that its name stands for" in twinned.doit("accept", expect=2)
    twinned.doit("check", "--sample", NAME, expect=125)
    twinned.remove(f"twins/{NAME}")
    assert "only its recipe is here" in twinned.doit("accept", expect=2)
    twinned.remove("twins")
    assert twinned.check(expect=1) == ["baseline"]
    assert "Removed:\n  " + TWIN in twinned.doit("accept")


def test_an_anchor_on_a_twin_is_public_and_tells_nothing_of_its_sample(twinned):
    twinned.edit("reduced/catalog.json", lambda catalog: catalog["files"][1].update(twin=NAME))
    twinned.doit("accept")
    keep_as_broken(twinned, BLIND)
    add(twinned, "holiday.mkv", "--expect", "cues", "--note", "from our holiday")
    committed = (twinned / "twins/baseline.json").read_text()
    assert [anchor["expect"] for anchor in json.loads(committed)["anchors"]] == [
        ["detection: cues"]
    ]
    assert "holiday" not in committed
    assert twinned.entries()["holiday.mkv"]["blake3"] not in committed

    clone = clone_of(twinned).use_tool(BLIND)
    assert clone.check(expect=1) == ["anchors", "behaviour"]
    assert clone.findings("anchors") == f"{TWIN}: lacks 'detection: cues'"
    assert "cannot be waived" in clone.doit("accept", expect=1)
    clone.remove(f"twins/{NAME}")
    assert "anchors" in clone.check(expect=1)

    twinned.doit("anchor", "remove", "holiday.mkv")
    assert "anchors" not in (twinned / "twins/baseline.json").read_text()
    assert "in every clone" in add(twinned, f"twins/{NAME}")


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ('File "/opt/ann/tool/main.py", line N', 'File "<DIR>/main.py", line N'),
        ("at file:///home/ann lee/corpus N/src/a.c", "at file://<DIR>/a.c"),
        ("cannot write to /home/ann lee", "cannot write to <DIR>"),
        ("N/N frames of video/avc in <DIR>/a/b", "N/N frames of video/avc in <DIR>/a/b"),
        ("see https://example.org/a/b", "see https://example.org/a/b"),
    ],
)
def test_folders_are_masked(said, kept):
    folders = folders_pattern(Path("/home/ann lee/corpus 2"), Path("/home/ann lee"))
    assert folders.sub("<DIR>", said) == kept
