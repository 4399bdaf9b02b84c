"""Snapshots on an ordinary disk, on btrfs and on a full one."""

import json
import os
import shutil
from pathlib import Path

import pytest

from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.lock import locked
from corpus_tasks.errors import BadFile, CorpusError
from corpus_tasks.model.layout import Layout
from corpus_tasks.snapshots.backend import Fault
from corpus_tasks.tasks.init import init
from tests.filesystems import mounted
from tests.git import staged_by_git
from tests.snapshots.freezing import (
    files_under,
    freeze,
    manifests,
    object_of,
    objects,
    snapshot_store_of,
    stocked,
)
from tests.workspaces import Workspace


def damage(path):
    path.chmod(0o600)
    path.write_bytes(path.read_bytes().swapcase())


def test_it_restores_byte_for_byte_once_the_samples_and_the_cache_are_gone(workspace, tmp_path):
    stocked(workspace, '[paths]\nrules = "my-rules.json"')
    (workspace / "my-rules.json").write_text("{}")
    for name in ("-x = {y}%: 'z'.mkv", "n" * 249 + ".mkv", os.fsdecode(b"caf\xe9.mkv"), "notes"):
        workspace.add(name, os.fsencode(name))
    workspace.add("fixture.mkv", "made up", "synthetic")
    workspace.doit("reduce", "accept")
    workspace.doit("snapshot")
    frozen = workspace.contents("full", "reduced", "synthetic")
    for name in ("corpus.toml", "my-rules.json", "baseline.json"):
        frozen[name] = (workspace / name).read_bytes()
    assert {"full/catalog.json", "reduced/catalog.json", "reduced/deep/b.mkv"} < frozen.keys()
    for folder in ("full", "reduced", ".corpus"):
        shutil.rmtree(workspace / folder)

    workspace.doit("restore", "--to", tmp_path / "back")
    assert files_under(tmp_path / "back") == frozen
    workspace.doit("restore", "--to", ".")
    assert workspace.contents("full", "reduced").items() < frozen.items()
    assert (workspace / "full/a.mkv").stat().st_nlink == 1


def test_only_a_change_makes_a_snapshot_and_only_what_changed_is_stored(workspace, tmp_path):
    stocked(workspace).doit("snapshot")
    before = {name: path.stat().st_ino for name, path in objects(workspace).items()}
    os.utime(workspace / "full/a.mkv")
    assert "Nothing has changed" in workspace.doit("snapshot")
    assert len(manifests(workspace)) == 1

    with (workspace / "full/a.mkv").open("r+") as in_place:
        in_place.write("FAULT-new")
    workspace.doit("snapshot")
    after = {name: path.stat().st_ino for name, path in objects(workspace).items()}
    first, second = manifests(workspace)
    new = {at["file"] for at in second["files"] if at["blake3"] not in before}
    assert {name for name in new if name.endswith(".mkv")} == {"full/a.mkv", "reduced/a.mkv"}
    assert before.items() < after.items()
    assert first["name"] in workspace.doit("snapshots")
    workspace.doit("restore", first["name"], "--to", tmp_path / "old")
    assert (tmp_path / "old/full/a.mkv").read_text() == "FAULT-one"


def test_no_snapshot_is_made_when_the_catalog_fails(workspace):
    stocked(workspace, before='case "$1" in */a.mkv) kill -KILL $$;; esac')
    assert "no snapshot was made" in workspace.doit("snapshot", expect=2)
    assert not manifests(workspace)


def test_a_damaged_object_is_caught_never_restored_and_mended(workspace, tmp_path):
    stocked(workspace).doit("snapshot")
    damage(object_of(workspace, "FAULT-one"))
    assert "full/a.mkv: its stored copy is damaged" in workspace.doit(
        "snapshots", "--verify", expect=1
    )
    assert "full/a.mkv" in workspace.doit("restore", "--to", tmp_path / "back", expect=2)
    restored = files_under(tmp_path / "back")
    assert "full/a.mkv" not in restored
    assert "full/deep/b.mkv" in restored
    workspace.doit("snapshot")
    assert "intact" in workspace.doit("snapshots", "--verify")


def test_rot_that_the_stat_cache_cannot_see_is_caught_and_mended(workspace):
    workspace.add("a.mkv", "sound")
    snapshot, rotten = freeze(workspace), object_of(workspace, "sound")
    damage(rotten)
    snapshot_store_of(workspace).workspace.file_cache.wrote(rotten, hash_bytes(b"sound"))
    assert snapshot_store_of(workspace).verify(snapshot) == [
        Fault("full/a.mkv", "its stored copy is damaged")
    ]
    assert freeze(workspace) == snapshot
    assert snapshot_store_of(workspace).verify(snapshot) == []


def test_a_sample_of_the_files_is_always_the_same(workspace):
    for number in range(20):
        workspace.add(f"{number}.mkv", str(number))
    snapshot = freeze(workspace)
    shutil.rmtree(workspace / "snapshots/objects")
    faults = snapshot_store_of(workspace).verify(snapshot, sample=3)
    assert [fault.reason for fault in faults] == ["its stored copy is missing"] * 3
    assert snapshot_store_of(workspace).verify(snapshot, sample=3) == faults


def test_a_file_that_changes_on_its_way_in_is_not_stored(workspace):
    workspace.add("a.mkv", "before")
    store = snapshot_store_of(workspace)
    store.workspace.journal.started = lambda job: workspace.add("a.mkv", "after!")
    with pytest.raises(CorpusError):
        store.take()
    assert "changed" in dict(store.workspace.journal.problems)["full/a.mkv"]
    assert not objects(workspace)
    assert not manifests(workspace)


@pytest.mark.parametrize("name", ["full/b.mkv", "../a.mkv"])
def test_a_manifest_whose_list_has_changed_is_refused(workspace, name):
    workspace.add("a.mkv", "one")
    path = workspace / "snapshots" / f"{freeze(workspace).name}.json"
    path.write_text(path.read_text().replace('"full/a.mkv"', json.dumps(name)))
    with pytest.raises(BadFile, match="damaged"):
        snapshot_store_of(workspace).snapshots()


def test_restore_looks_before_it_writes_anything(workspace, tmp_path):
    freeze(stocked(workspace))
    for obstacle in ("full/deep/b.mkv", "full/deep"):
        to = tmp_path / obstacle.replace("/", "-")
        (to / obstacle).parent.mkdir(parents=True)
        (to / obstacle).write_text("mine")
        assert "in the way" in workspace.doit("restore", "--to", to, expect=2)
        assert files_under(to) == {obstacle: b"mine"}
    assert "inside full/" in workspace.doit("restore", "--to", "full/x", expect=2)
    assert "no snapshot 'other'" in workspace.doit("restore", "other", "--to", "x", expect=3)


@pytest.mark.parametrize("to", ["restored/january", "../beside", "..", "."])
def test_git_takes_nothing_that_was_restored(workspace, tmp_path, to):
    list(init(Layout(workspace.root)))
    stocked(workspace, '[paths]\nrules = "notes/rules.json"')
    workspace.add("rules.json", "{}", "notes")
    freeze(workspace)
    for folder in ("full", "notes"):
        shutil.rmtree(workspace / folder)
    before = staged_by_git(tmp_path)
    workspace.doit("restore", "--to", to)
    assert (workspace / to / "full/deep/b.mkv").exists()
    assert {Path(path).name for path in staged_by_git(tmp_path) - before} == {".gitignore"}
    assert "corpus.toml" not in (workspace / ".gitignore").read_text()


def test_git_takes_nothing_from_linked_snapshots(workspace, tmp_path):
    (tmp_path / "disk").mkdir()
    (stocked(workspace) / "snapshots").symlink_to(tmp_path / "disk")
    staged_by_git(tmp_path)
    freeze(workspace)
    assert not [path for path in staged_by_git(tmp_path) if path.startswith("disk/")]


def test_readers_work_during_a_run_and_on_a_read_only_workspace(workspace, tmp_path):
    freeze(stocked(workspace))
    with locked(workspace / ".corpus"):
        workspace.doit("restore", "--to", tmp_path / "during")
        assert "intact" in workspace.doit("snapshots", "--verify")
    with mounted(tmp_path / "read-only", "--bind", "-o", "ro", workspace.root) as point:
        workspace.root = point
        workspace.doit("restore", "--to", tmp_path / "after")
        assert "intact" in workspace.doit("snapshots", "--verify")
    assert (tmp_path / "after/full/a.mkv").read_text() == "FAULT-one"
    assert files_under(tmp_path / "during") == files_under(tmp_path / "after")


def test_free_space_is_checked_first(workspace, small_disk):
    stocked(workspace).add("big.bin", bytes(5 << 20))
    (workspace / "snapshots").symlink_to(small_disk)
    assert "MB free" in workspace.doit("snapshot", expect=2)
    assert not files_under(small_disk)


def test_on_btrfs_a_gigabyte_takes_under_a_hundredth_of_that(btrfs):
    workspace = Workspace(btrfs / "workspace")
    with (workspace / "full/big.mkv").open("wb") as big:
        for _ in range(1000):
            big.write(b"x" * 10**6)
        os.fsync(big.fileno())

    def used():
        os.sync()
        return shutil.disk_usage(btrfs).used

    before = used()
    assert freeze(workspace).size == 10**9
    assert before > 10**9
    assert used() - before < 10**7
