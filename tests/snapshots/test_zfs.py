"""The ZFS path, against a real pool."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from corpus_tasks.engine.clones import Clones
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import settle
from corpus_tasks.engine.lock import locked
from corpus_tasks.engine.zfs import ZfsRefused, dataset_of, destroy, make_clone, marks
from corpus_tasks.model.layout import Layout
from corpus_tasks.workspace.builds import owner_of
from corpus_tasks.workspace.zfs_copies import with_zfs_copy
from tests.filesystems import mounted, sh
from tests.snapshots.freezing import (
    EAGER,
    copy_of,
    detections,
    files_under,
    forget_owners,
    freeze,
    manifests,
    newest_run,
    object_of,
    objects,
)
from tests.workspaces import Workspace

# It tells which file it was given and what is beside it, and then ruins it.
TELLS = """
echo "found: inode $(stat -c %i "$1") on $(findmnt -no SOURCE -T "$1") with $(ls -A "${1%/*}")"
grep -ao 'FAULT-[a-z]*' "$1" | sed 's/FAULT-/found: /'
echo ruined > "$1"
"""


@pytest.fixture
def dataset(zfs_pool):
    return zfs_pool.create("media")


@pytest.fixture
def on_zfs(dataset, workspace):
    """Only full/ is in the dataset."""
    name, folder = dataset
    (workspace / "full").rmdir()
    (workspace / "full").symlink_to(folder)
    workspace.use_tool(settings=f'[snapshots]\ndataset = "{name}"')
    workspace.add("deep/a.mkv", "FAULT-one")
    return workspace


@pytest.fixture
def clones(dataset, tmp_path):
    name, folder = dataset
    (folder / "a.mkv").write_text("one")
    sh("zfs", "snapshot", f"{name}@first")
    return Clones(name, "me", tmp_path / "clones", print)


def tell(workspace, dataset):
    workspace.use_tool(TELLS, f'[snapshots]\ndataset = "{dataset}"')


def assert_met_in_a_clone(found, dataset, sample):
    """A clone keeps inode numbers, which a copy within it would not."""
    (told,) = (each for each in found if each.startswith("inode"))
    assert told.startswith(f"inode {sample.stat().st_ino} on {dataset}/corpus-work-")
    assert told.endswith(" with <FILE>")  # Alone, and under the name that is masked.
    assert sample.read_text() == "FAULT-one"


@contextmanager
def holding(folder):
    """Keeps a mount busy."""
    holder = subprocess.Popen(["sleep", "600"], cwd=folder)
    try:
        yield
    finally:
        holder.kill()
        holder.wait()


def test_the_dataset_of_a_path(dataset, zfs_pool, tmp_path):
    name, folder = dataset
    (tmp_path / "link").symlink_to(folder)
    assert dataset_of(tmp_path / "link/not yet/there") == name
    assert dataset_of(zfs_pool.top) == zfs_pool.name
    assert dataset_of(Path("/proc/self")) is None


def test_cataloguing_copies_no_sample_and_keeps_scratch_out_of_the_dataset(dataset, zfs_pool):
    name, folder = dataset
    workspace = Workspace(folder / "workspace")
    workspace.log = zfs_pool.top / "runs.log"
    tell(workspace, name)
    sample = workspace.add("deep/a.mkv", "FAULT-one")
    os.link(workspace.add("b.mkv", "FAULT-two"), workspace / "full/c.mkv")
    before = zfs_pool.names()
    workspace.doit("catalog:full")
    found = detections(workspace.catalog())
    assert_met_in_a_clone(found["deep/a.mkv"], name, sample)
    # These two are one file, so each needs a copy.
    for twin in ("b.mkv", "c.mkv"):
        assert "two" in found[twin]
        assert zfs_pool.name not in found[twin][0]
    assert zfs_pool.names() == before


def test_a_snapshot_stores_no_sample_and_restores_them_all(on_zfs, dataset, zfs_pool, tmp_path):
    name, folder = dataset
    (tmp_path / "elsewhere.mkv").write_text("FAULT-linked")
    (folder / "linked.mkv").symlink_to(tmp_path / "elsewhere.mkv")
    on_zfs.doit("snapshot")
    assert "Nothing has changed" in on_zfs.doit("snapshot")
    (manifest,) = manifests(on_zfs)
    places = {at["file"]: at for at in manifest["files"]}
    assert places["full/deep/a.mkv"]["in_dataset"] == "deep/a.mkv"
    assert places["full/catalog.json"]["blake3"] not in objects(on_zfs)
    frozen = files_under(folder)
    shutil.rmtree(folder / "deep")
    shutil.rmtree(on_zfs / ".corpus")
    (tmp_path / "elsewhere.mkv").unlink()

    on_zfs.doit("restore", "--to", tmp_path / "back")
    assert files_under(tmp_path / "back/full") == frozen
    assert (tmp_path / "back/reduced/deep/a.mkv").exists()
    assert zfs_pool.names() == {zfs_pool.name, name, manifest["zfs"]}
    sh("zfs", "destroy", manifest["zfs"])
    assert "is gone" in on_zfs.doit("snapshots", "--verify", expect=1)


def test_regress_uses_a_clone_of_the_users_own_snapshot(on_zfs, dataset, zfs_pool):
    name, folder = dataset
    tell(on_zfs, name)
    sh("zfs", "snapshot", f"{name}@by-hand")
    on_zfs.add("later.mkv", "FAULT-later")
    assert "Writes to the collection: 0" in on_zfs.doit("regress")
    run = newest_run(on_zfs)[1]
    assert (run["snapshot"], [*detections(run)]) == ("@by-hand", ["deep/a.mkv"])
    assert_met_in_a_clone(detections(run)["deep/a.mkv"], name, folder / "deep/a.mkv")
    assert zfs_pool.names() == {zfs_pool.name, name, f"{name}@by-hand"}


def test_gc_destroys_only_what_this_workspace_made(on_zfs, dataset, zfs_pool, tmp_path):
    name, _ = dataset
    sh("zfs", "snapshot", f"{name}@corpus-looks-like-ours")
    on_zfs.doit("snapshot")
    on_zfs.rules()
    on_zfs.doit("snapshot")
    old, new = (manifest["zfs"] for manifest in manifests(on_zfs))
    shutil.copytree(on_zfs.root, tmp_path / "copy")
    assert "another workspace's" in Workspace(tmp_path / "copy").doit("gc", "--keep", "1")
    assert old in zfs_pool.names()

    on_zfs.doit("gc", "--keep", "1")
    assert zfs_pool.names() == {zfs_pool.name, name, f"{name}@corpus-looks-like-ours", new}


@pytest.mark.parametrize("released", [False, True])
def test_a_copy_that_links_to_the_dataset_destroys_nothing(on_zfs, zfs_pool, released):
    for text in ("one", "two"):
        on_zfs.add("b.mkv", text)
        freeze(on_zfs)
    if released:
        forget_owners(on_zfs)
    before = zfs_pool.names()
    assert "--unshared" in copy_of(on_zfs).doit(*EAGER)
    assert zfs_pool.names() == before


@pytest.mark.parametrize("released", [False, True])
def test_a_copy_that_mounts_the_dataset_destroys_nothing(on_zfs, dataset, zfs_pool, released):
    for text in ("one", "two"):
        on_zfs.add("b.mkv", text)
        freeze(on_zfs)
    if released:
        forget_owners(on_zfs)
    before, copy = zfs_pool.names(), copy_of(on_zfs)
    (copy / "full").unlink()
    with mounted(copy / "full", "--bind", dataset[1]):
        assert "--unshared" in copy.doit(*EAGER)
    assert zfs_pool.names() == before


def test_older_snapshots_of_a_dataset_that_is_mounted_as_full_are_pruned(workspace, zfs_pool):
    name = f"{zfs_pool.name}/media"
    sh("zfs", "create", "-o", f"mountpoint={workspace / 'full'}", name)
    workspace.configure(f'[snapshots]\ndataset = "{name}"')
    for text in ("one", "two"):
        workspace.add("a.mkv", text)
        newest = freeze(workspace)
    forget_owners(workspace)
    workspace.doit(*EAGER)
    assert zfs_pool.names() == {zfs_pool.name, name, newest.zfs}


def test_a_clone_in_the_workspaces_place_destroys_nothing(dataset, zfs_pool):
    name, folder = dataset
    workspace = Workspace(folder / "workspace")
    workspace.configure(f'[snapshots]\ndataset = "{name}"')
    for text in ("one", "two"):
        workspace.add("a.mkv", text)
        freeze(workspace)
    sh("zfs", "snapshot", f"{name}@fork")
    sh("zfs", "clone", f"{name}@fork", f"{name}-fork")
    sh("zfs", "unmount", name)
    before = zfs_pool.names()
    Workspace(zfs_pool.top / "media-fork/workspace").doit(*EAGER)
    assert zfs_pool.names() == before


def test_a_snapshot_that_zfs_does_not_tell_of_is_left(on_zfs, zfs_pool, tmp_path):
    for text in ("precious", ""):
        on_zfs.add("b.mkv", text)
        freeze(on_zfs)
    before = zfs_pool.names()
    (shim := tmp_path / "bin/zfs").parent.mkdir()
    shim.write_text(
        f'#!/bin/sh\ncase "$*" in *createtxg*) exit 1;; esac\nexec {shutil.which("zfs")} "$@"'
    )
    shim.chmod(0o755)
    on_zfs.env["PATH"] = f"{shim.parent}:{os.environ['PATH']}"
    assert "cannot tell what it holds" in on_zfs.doit("gc", "--keep", "1")
    assert zfs_pool.names() == before


def test_a_stored_copy_that_is_lost_is_no_copy(on_zfs):
    old = freeze(on_zfs).name
    on_zfs.use_tool()
    freeze(on_zfs)
    object_of(on_zfs, "FAULT-one").unlink()
    assert f"Spared the snapshot {old}" in on_zfs.doit("gc", "--keep", "1")


def test_a_workspace_that_moved_within_its_dataset_prunes_its_snapshots(dataset, zfs_pool):
    name, folder = dataset
    workspace = Workspace(folder / "before")
    workspace.configure(f'[snapshots]\ndataset = "{name}"')
    for text in ("one", "two"):
        workspace.add("a.mkv", text)
        newest = freeze(workspace)
    Workspace(workspace.root.rename(folder / "after")).doit(*EAGER)
    assert zfs_pool.names() == {zfs_pool.name, name, newest.zfs}


def test_a_destroyed_snapshot_holds_no_copy(on_zfs):
    freeze(on_zfs)
    on_zfs.add("b.mkv", "new")
    sh("zfs", "destroy", freeze(on_zfs).zfs)
    assert "last stored copy of:\n  full/deep/a.mkv" in on_zfs.doit("gc", "--keep", "1")


@pytest.mark.parametrize("with_properties", [True, False])
def test_a_received_snapshot_is_intact(on_zfs, dataset, zfs_pool, with_properties):
    name, _ = dataset
    sent = freeze(on_zfs).zfs
    stream = subprocess.check_output(["zfs", "send", *["-R"] * with_properties, sent])
    destroy(sent)
    name += "-received"
    subprocess.run(["zfs", "receive", name], input=stream, check=True)
    (on_zfs / "full").unlink()
    (on_zfs / "full").symlink_to(zfs_pool.top / name.partition("/")[2])
    on_zfs.use_tool(settings=f'[snapshots]\ndataset = "{name}"')
    assert "intact" in on_zfs.doit("snapshots", "--verify")
    assert "by you" not in on_zfs.doit("snapshots")
    assert bool(marks(name)) == with_properties


def test_another_snapshot_under_the_same_name_is_not_believed(on_zfs):
    name = freeze(on_zfs).zfs
    destroy(name)
    on_zfs.add("deep/a.mkv", "FAULT-two")
    sh("zfs", "snapshot", name)
    assert f"it is not in {name}" in on_zfs.doit("regress", expect=2)


def test_a_recursive_snapshot_during_a_run_is_kept_and_named(on_zfs, dataset, zfs_pool):
    name, _ = dataset
    on_zfs.use_tool(f"zfs snapshot -r {name}@hourly", f'[snapshots]\ndataset = "{name}"')
    said = on_zfs.doit("catalog:full")
    (theirs,) = (each for each in zfs_pool.names() if "/corpus-" in each and "@hourly" in each)
    for output in (said, on_zfs.doit("gc")):
        assert f"`zfs destroy {theirs}`" in output
    sh("zfs", "destroy", theirs)
    on_zfs.doit("gc")
    assert zfs_pool.names() == {zfs_pool.name, name, f"{name}@hourly"}


def test_a_reader_and_a_run_leave_each_others_clones_alone(on_zfs, dataset, zfs_pool, tmp_path):
    name, _ = dataset
    snapshot = freeze(on_zfs).zfs
    before = zfs_pool.names()
    clones = Clones(name, owner_of(Layout(on_zfs.root)), tmp_path / "clones", print)
    with locked(on_zfs / ".corpus"), clones.of(snapshot, writable=False) as view:
        on_zfs.doit("restore", "--to", tmp_path / "back")
        assert "intact" in on_zfs.doit("snapshots", "--verify")
        assert (view / "deep/a.mkv").exists()
    with clones.for_a_reader().of(snapshot, writable=False) as view:
        on_zfs.doit("gc")
        assert (view / "deep/a.mkv").exists()
    assert zfs_pool.names() == before

    with subprocess.Popen(["true"]) as ended:
        mark = f"scratch of {clones.owner}-{ended.pid}"
    make_clone(snapshot, f"{name}/left", mark, tmp_path / "left/view", writable=False)
    assert clones.sweep() == [f"{name}/left"]


def test_an_inherited_mark_is_no_licence_to_destroy(clones, zfs_pool):
    with clones.of(f"{clones.dataset}@first", writable=True) as top:
        theirs = f"{dataset_of(top)}@hourly"
        sh("zfs", "snapshot", theirs)
    with pytest.raises(ZfsRefused, match="did not make"):
        destroy(theirs)
    assert clones.sweep() == []

    # The clone cannot go while it has that snapshot, so it makes way for the next.
    with clones.of(f"{clones.dataset}@first", writable=True) as top:
        assert theirs.startswith(f"{dataset_of(top)}@")
        assert (top / "a.mkv").read_text() == "one"
    (aside,) = (name for name in zfs_pool.names() if name.endswith("-aside@hourly"))
    sh("zfs", "destroy", aside)
    assert clones.sweep() == [aside.removesuffix("@hourly")]


def test_a_busy_clone_is_rolled_back_or_passed_over_and_swept_later(clones, dataset, zfs_pool):
    name, folder = dataset
    (folder / "a.mkv").write_text("two")
    sh("zfs", "snapshot", f"{name}@second")
    before = zfs_pool.names()
    with ExitStack() as holders:
        with clones.of(f"{name}@first", writable=True) as busy:
            holders.enter_context(holding(busy))
            (busy / "a.mkv").unlink()
        with clones.of(f"{name}@first", writable=True) as top:
            assert (top, (top / "a.mkv").read_text()) == (busy, "one")
        with clones.of(f"{name}@second", writable=True) as top:
            assert (top / "a.mkv").read_text() == "two"
        assert clones.sweep() == []
    assert len(clones.sweep()) == 1
    assert zfs_pool.names() == before


def test_a_zfs_copy_of_other_bytes_or_behind_a_link_is_not_used(clones, dataset):
    _, folder = dataset
    sample = folder / "a.mkv"
    (folder / "link").symlink_to(folder)
    settle(sample.stat())
    with clones.of_now() as top:
        assert with_zfs_copy(HashedFile.of(sample, "a.mkv"), top, "a.mkv").ready_zfs_copy
        assert not with_zfs_copy(HashedFile.of(sample, "a.mkv"), top, "link/a.mkv").ready_zfs_copy
        sample.write_text("two")
        with_zfs_copy(HashedFile.of(sample, "a.mkv"), top, "a.mkv").hand_over(top / "given")
        assert (top / "given").read_text() == "two"
