"""What `gc` frees, and what it must spare."""

import os
import shutil

from corpus_tasks.engine.hashing import hash_bytes
from tests.snapshots.freezing import files_under, manifests, objects, stocked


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
    assert f"Would remove the snapshot {doomed}" in workspace.doit("gc", "--keep", "1", "--dry-run")
    workspace.doit("gc", "--keep", "0", expect=3)
    assert files_under(workspace / "snapshots") == before

    assert f"Spared the snapshot {accepted}" in workspace.doit("gc", "--keep", "1")
    left = manifests(workspace)
    assert [manifest["name"] for manifest in left] == [accepted, newest]
    assert objects(workspace).keys() == {at["blake3"] for each in left for at in each["files"]}
    assert hash_bytes(b"FAULT-doomed") not in objects(workspace)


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
