"""Tasks that only read work during another run, and where nothing can be written."""

import shutil

import pytest

from corpus_tasks.engine.lock import locked
from tests.filesystems import mounted
from tests.gate import Gate

READERS = {
    ("snapshots",): "in snapshots/",
    ("snapshots", "--verify"): "intact",
    ("compare",): "no difference",
    ("anchor", "list"): "no anchors",
    ("anchor",): "no anchors",
    ("status",): "Up to date",
    ("explain", "plain.mkv"): "exit 0",
    ("synth", "--list"): "broken-slice",
    ("list",): "reduce",
}


@pytest.fixture(scope="module")
def used(accepted_template, tmp_path_factory):
    root = shutil.copytree(accepted_template.root, tmp_path_factory.mktemp("used") / "workspace")
    workspace = Gate(root)
    workspace.doit("snapshot", "regress", "--corpus", "reduced")
    return workspace


def read_everything(workspace, restored):
    for words, said in READERS.items():
        assert said in workspace.doit(*words), words
    workspace.doit("restore", "--to", str(restored))
    assert (restored / "full/plain.mkv").read_text() == "nothing wrong"


def test_during_another_run(used, tmp_path):
    with locked(used / ".corpus"):
        read_everything(used, tmp_path / "restored")
        assert "is locked" in used.doit("anchor", "remove", "plain.mkv", expect=2)


def test_on_a_read_only_workspace(used, tmp_path):
    workspace = Gate(tmp_path / "unused")
    with mounted(tmp_path / "view", "--bind", "-o", "ro", used.root) as workspace.root:
        read_everything(workspace, tmp_path / "restored")


def test_on_a_read_only_workspace_without_its_cache(used, tmp_path):
    bare = shutil.copytree(used.root, tmp_path / "bare", ignore=shutil.ignore_patterns(".corpus"))
    workspace = Gate(tmp_path / "unused")
    with mounted(tmp_path / "view", "--bind", "-o", "ro", bare) as workspace.root:
        assert "no difference" in workspace.doit("compare")
