"""What `gc` frees, and what it must keep."""

import os
import shutil

import pytest

from corpus_tasks.engine.hashing import hash_bytes
from tests.filesystems import mounted
from tests.snapshots.freezing import (
    EAGER,
    copy_of,
    files_under,
    forget_owners,
    freeze,
    manifests,
    objects,
    snapshot_store_of,
    stocked,
)
from tests.workspaces import Workspace


def snapshot_with(workspace, text):
    workspace.add("a.mkv", text)
    workspace.doit("snapshot")
    return manifests(workspace)[-1]["name"]


def cached_outputs(workspace):
    """The subject's, without the listings of tracks."""
    return {log.parent for log in (workspace / ".corpus/raw").glob("??/*/command.stdout")}


def test_it_keeps_the_newest_and_what_the_baseline_needs(workspace):
    accepted = snapshot_with(stocked(workspace), "FAULT-accepted")
    workspace.doit("accept")
    doomed, newest = (snapshot_with(workspace, text) for text in ("FAULT-doomed", "FAULT-newest"))
    before = files_under(workspace / "snapshots")
    assert f"Would remove the snapshot {doomed}" in workspace.doit(*EAGER, "--dry-run")
    workspace.doit("gc", "--keep", "0", expect=3)
    assert files_under(workspace / "snapshots") == before

    assert f"Spared the snapshot {accepted}" in workspace.doit(*EAGER)
    left = manifests(workspace)
    assert [manifest["name"] for manifest in left] == [accepted, newest]
    assert objects(workspace).keys() == {at["blake3"] for each in left for at in each["files"]}
    assert hash_bytes(b"FAULT-doomed") not in objects(workspace)


def freeze_each(workspace, *texts):
    """A snapshot for each content of a.mkv. Gives their names."""
    return [workspace.add("a.mkv", text) and freeze(workspace).name for text in texts]


def names(workspace):
    return [manifest["name"] for manifest in manifests(workspace)]


def link_out(workspace, relative):
    """Moves this folder to another disk, as it were."""
    disk = workspace.root.parent / "disk"
    (workspace / relative).mkdir(parents=True, exist_ok=True)
    (workspace / relative).rename(disk)
    (workspace / relative).symlink_to(disk)
    return disk


def test_the_last_stored_copy_of_a_sample_is_named_and_kept_unless_told(workspace):
    workspace.add("renamed.mkv", "the same")
    workspace.add("notes.txt", "no sample")
    first = freeze_each(workspace, "precious")
    (workspace / "full/renamed.mkv").rename(workspace / "full/b.mkv")
    workspace.add("notes.txt", "still none")
    last_with_it, newest = freeze_each(workspace, "precious", "")
    said = workspace.doit("gc", "--keep", "1")
    assert f"Removed the snapshot {first[0]}." in said
    assert "last stored copy of:\n  full/a.mkv\nRemoved" in said
    assert names(workspace) == [last_with_it, newest]
    assert hash_bytes(b"precious") in objects(workspace)

    assert "last stored copy of:\n  full/a.mkv" in workspace.doit(*EAGER)
    assert hash_bytes(b"precious") not in objects(workspace)


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("linked", ["snapshots", "snapshots/objects", None])
def test_a_copy_removes_nothing_of_the_originals(workspace, linked, released):
    if linked:
        link_out(workspace, linked)
    originals = freeze_each(workspace, "one", "two")
    if released:
        forget_owners(workspace)
    copy = copy_of(workspace)
    _, newest = freeze_each(copy, "three", "four")
    copy.doit(*EAGER)
    assert names(copy) == [*(originals if linked == "snapshots" else ()), newest]
    workspace.doit("snapshots", "--verify")
    assert names(workspace)[:2] == originals
    assert snapshot_store_of(workspace).find().name == originals[-1]


@pytest.mark.parametrize("linked", ["snapshots", "snapshots/objects"])
def test_the_original_removes_nothing_of_a_workspace_that_links_to_it(workspace, linked):
    freeze_each(workspace, "one")
    other = Workspace(workspace.root.with_name("other"))
    (other / linked).parent.mkdir(exist_ok=True)
    (other / linked).symlink_to(workspace / linked)
    (theirs,) = freeze_each(other, "theirs")
    freeze_each(workspace, "two")
    assert "--unshared" in workspace.doit(*EAGER)
    other.doit("snapshots", "--verify", theirs)
    workspace.doit(*EAGER, "--unshared")
    assert objects(workspace).keys() == {hash_bytes(b"two")}


def test_a_mount_is_shared_as_a_link_is(workspace):
    (name,) = freeze_each(workspace, "one")
    other = Workspace(workspace.root.with_name("other"))
    with mounted(other / "snapshots", "--bind", workspace / "snapshots"):
        freeze_each(other, "theirs")
        other.doit(*EAGER)
    assert name in names(workspace)


def test_a_moved_workspace_still_owns_its_snapshots(workspace):
    link_out(workspace, "snapshots")
    _, newest = freeze_each(workspace, "one", "two")
    moved = Workspace(workspace.root.rename(workspace.root.with_name("moved")))
    moved.doit(*EAGER)
    assert names(moved) == [newest]


def test_a_workspace_in_a_lost_ones_place_restores_its_newest_snapshot(workspace, tmp_path):
    disk = link_out(workspace, "snapshots")
    freeze_each(workspace, "old")
    forget_owners(workspace)
    freeze_each(workspace, "newest")
    (theirs,) = freeze_each(copy_of(workspace), "theirs")
    workspace.root.rename(tmp_path / "lost")
    anew = Workspace(workspace.root)
    (anew / "snapshots").symlink_to(disk)
    assert f"{theirs} may be another" in anew.doit("restore", "--to", ".")
    assert (anew / "full/a.mkv").read_text() == "newest"


def test_a_copy_does_not_rest_on_the_originals_snapshot(workspace):
    link_out(workspace, "snapshots")
    assert freeze_each(workspace, "one") != freeze_each(copy_of(workspace), "one")


def test_it_waits_for_another_workspaces_snapshot(workspace):
    link_out(workspace, "snapshots")
    workspace.add("a.mkv", "one")
    store, said = snapshot_store_of(copy_of(workspace)), []
    # The object is stored by then, and its manifest is not.
    store.workspace.journal.end = lambda: said.append(workspace.doit("gc", expect=2))
    store.take()
    assert "another workspace is changing" in said[-1]
    assert len(objects(workspace)) == 1


def test_a_linked_cache_keeps_its_outputs(workspace):
    link_out(workspace, ".corpus")
    stocked(workspace).doit("catalog:full")
    for output in (before := cached_outputs(workspace)):
        os.utime(output, (0, 0))
    copy = copy_of(workspace)
    copy.add("a.mkv", "other")
    assert "--unshared" in copy.doit("gc")
    assert cached_outputs(workspace) == before


def test_a_manifest_that_cannot_be_read_stops_it(workspace):
    name = snapshot_with(stocked(workspace), "FAULT-one")
    (workspace / "snapshots" / f"{name}.json").write_text("{")
    before = objects(workspace)
    assert "damaged" in workspace.doit("gc", expect=2)
    assert objects(workspace) == before


def test_a_manifest_that_lost_its_extension_stops_it(workspace):
    name = snapshot_with(stocked(workspace), "FAULT-one")
    (workspace / "snapshots" / f"{name}.json").rename(workspace / "snapshots/release-1.0")
    before = objects(workspace)
    assert "release-1.0" in workspace.doit("gc", expect=2)
    assert objects(workspace) == before


def test_it_frees_only_old_outputs_that_nothing_needs(workspace, tmp_path):
    stocked(workspace).doit("catalog:full")
    first = cached_outputs(workspace)
    workspace.add("a.mkv", "FAULT-changed")
    workspace.doit("catalog:full", "gc")
    both = cached_outputs(workspace)
    assert (len(first), len(both)) == (2, 3)

    for output in both:
        os.utime(output, (0, 0))
    shutil.move(workspace / "full", tmp_path / "unmounted")
    workspace.doit("gc")
    assert cached_outputs(workspace) == both
    shutil.move(tmp_path / "unmounted", workspace / "full")
    assert "1 cached output " in workspace.doit("gc")
    assert both - cached_outputs(workspace) < first
    (store,) = (workspace / ".corpus").glob("*.sqlite")
    store.unlink()
    assert not workspace.runs("catalog:full")


def test_it_spares_the_outputs_of_the_previous_reference_build(workspace, images):
    image = images.make()
    workspace.configure(
        f'[subject]\nkind = "command"\ncommand = ["cat", "{{file}}"]\nimage = "{image}"'
    )
    workspace.add("a.mkv", "one")
    workspace.doit("catalog:full")
    oldest = cached_outputs(workspace)
    for _ in range(2):
        workspace.doit("promote", "--no-pull", "--image", images.make())
        workspace.doit("catalog:full")
    newer = cached_outputs(workspace) - oldest
    for output in cached_outputs(workspace):
        os.utime(output, (0, 0))
    workspace.doit("gc")
    assert cached_outputs(workspace) == newer
    assert len(newer) == 2
