"""Each entry, clip and fixture is a doit task, and a user's own tasks are ordinary ones."""

import json
import os

import pytest

from tests.gate import on
from tests.workspaces import DOIT

AWKWARD = ["a.mkv", "-x=1 *{y}%3D.mkv", os.fsdecode(b"deep/caf\xe9:1.mkv")]


@pytest.fixture
def three(workspace):
    workspace.use_tool()
    for number, name in enumerate(AWKWARD):
        workspace.add(name, f"FAULT-x {number}")
    return workspace


def own_tasks(workspace, source, *, below=False):
    dodo = (workspace / "dodo.py").read_text()
    (workspace / "dodo.py").write_text(dodo + source if below else source + "\n" + dodo)


@pytest.mark.parametrize("name", AWKWARD, ids=range(3))
def test_one_clip_can_be_made_described_forgotten_and_cleaned(three, name):
    base, task = name.rpartition("/")[2], f"reduce:{name}"
    assert "status: run (its entry is stale)" in three.doit("info", task)
    assert {*three.runs(f"reduced/{name}")} == {base}
    assert [*three.entries("reduced")] == [name]
    assert not three.runs(task)
    assert "status: up-to-date\ntargets: reduced/" in three.doit("info", task)

    three.doit()
    three.doit("forget", task)
    assert "run (forgotten)" in three.doit("info", task)
    assert three.runs() == {base: 1}
    three.doit("forget", f"catalog:full:{name}")
    assert three.runs(f"catalog:full:{name}") == {base: 1}

    before = three.contents("reduced")
    three.doit("clean", task)
    assert before.keys() - three.contents("reduced").keys() == {f"reduced/{name}"}
    assert not three.runs(task)
    assert three.contents("reduced") == before


def test_every_listed_name_can_be_typed_back(three):
    assert "reduce:a.mkv" not in three.doit("list")
    three.doit("reduce:a.mkv")
    listed = [line.rstrip() for line in three.doit("list", "--all", "--status", "-q").splitlines()]
    assert {"U reduce:a.mkv", "U catalog:full:a.mkv", "R synth:clean"} <= {*listed}
    due = [line[2:] for line in listed if line.startswith("R reduce:")]
    assert due == ["reduce:-x%3D1 %2A{y}%253D.mkv", "reduce:deep/caf%E9:1.mkv"]
    assert len(three.runs(*due)) == 2
    three.doit("reduce", "accept")
    assert "U reduce" in three.doit("list", "--status", "-q", "reduce")
    assert "status: up-to-date" in three.doit("info", "reduce")
    assert "Did you mean 'a.mkv'" in three.doit("reduce:aa.mkv", expect=3)


def test_the_catalogs_the_coverage_and_a_fixture_are_targets(three):
    for target in (
        "full/catalog.json",
        "reduced/catalog.json",
        "reduced/coverage.json",
        "synthetic/clean.mkv",
    ):
        assert not (three / target).exists()
        three.doit(target)
        assert (three / target).exists()
    three.doit("synth:broken-slice")
    three.doit("clean", "synth:clean")
    assert [path.name for path in (three / "synthetic").glob("*.mkv")] == ["broken-slice.mkv"]


def test_doits_reporters_see_a_task_for_each_stale_file_and_no_other(three):
    def outcomes(*, expect=0):
        three.doit("-r", "json", "-o", "tasks.json", "reduce", expect=expect)
        tasks = json.loads((three / "tasks.json").read_text())["tasks"]
        return {task["name"]: task["result"] for task in tasks if not task["name"].startswith("_")}

    assert len(outcomes()) == 8
    three.add("a.mkv", "FAULT-y")
    names = ("catalog:full:a.mkv", "catalog:full", "reduce:a.mkv", "reduce")
    assert outcomes() == dict.fromkeys(names, "success")


PACK = """
def task_pack():
    return {
        "actions": ["echo packing; cat reduced/a.mkv > pack.txt"],
        "file_dep": ["reduced/a.mkv"],
        "targets": ["pack.txt"],
        "clean": True,
    }

def task_publish():
    return {"actions": ["echo publishing"], "task_dep": ["reduce"]}
"""


@pytest.mark.parametrize("program", ["doit", "corpus-tasks"])
def test_a_users_task_builds_its_clip_first_and_is_skipped_when_up_to_date(three, program):
    own_tasks(three, PACK, below=program == "doit")
    three.prefix = ["sh", "-c", f'exec {DOIT.with_name(program)} "$@"']
    assert {*three.runs("pack")} == {"a.mkv"}
    assert (three / "pack.txt").read_text() == "FAULT-x 0"
    assert "-- pack" in three.doit("pack.txt")
    three.add("a.mkv", "FAULT-changed")
    assert "packing" in three.doit("pack")
    assert (three / "pack.txt").read_text() == "FAULT-changed"

    assert "U pack" in three.doit("list", "--status")
    assert "reduced/a.mkv" in three.doit("info", "pack")
    three.doit("forget", "pack")
    assert "packing" in three.doit("pack")
    three.doit("clean", "pack")
    assert not (three / "pack.txt").exists()
    assert (three / "reduced/a.mkv").exists()

    assert "publishing" in three.doit("publish")
    assert len(three.entries("reduced")) == 3
    assert not three.runs()


def test_a_users_task_does_not_run_after_what_it_needs_has_failed(three):
    own_tasks(three, PACK)
    three.use_tool(on("a.mkv", "kill -9 $$"))
    for words in (["pack"], ["publish"], ["--continue", "reduce", "publish"]):
        output = three.doit(*words, expect=2)
        assert "packing" not in output
        assert "publishing" not in output
    assert len(three.entries("reduced")) == 2
    three.use_tool(on("1.mkv", "kill -9 $$"))
    assert "packing" in three.doit("pack")


def test_tasks_run_in_order_and_see_what_those_before_them_did(three):
    own_tasks(
        three,
        """
from doit import create_after, get_var

DOIT_CONFIG = {"default_tasks": ["fetch", "sizes"]}

def task_fetch():
    return {
        "actions": ["echo FAULT-%(fault)s > full/new.mkv"],
        "params": [{"name": "fault", "long": "fault", "default": get_var("fault", "new")}],
    }

def task_fail():
    return {"actions": ["false"]}

@create_after(executed="reduce")
def task_sizes():
    for clip in Path("reduced").glob("new*.mkv"):
        yield {"name": clip.name, "actions": [f"wc -c {clip}"], "file_dep": [clip]}
""",
        below=True,
    )
    assert "10 reduced/new.mkv" in three.doit()
    three.doit("catalog:full", "fetch", "--fault", "later", "reduce:new.mkv")
    assert three.entries("reduced")["new.mkv"]["detections"] == ["later"]
    three.doit("fetch", "fault=variable", "reduce")
    assert three.entries("reduced")["new.mkv"]["detections"] == ["variable"]
    assert not three.runs("fail", "accept", expect=1)
