"""What the tests of snapshots and of regress share."""

import json
import shutil
from contextlib import closing

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.engine.store import Store
from corpus_tasks.model.layout import Layout
from corpus_tasks.snapshots.snapshot_store import open_snapshot_store
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.workspace import Workspace as Inner
from tests.workspaces import Workspace

# The call that removes all that it may of a workspace's own.
EAGER = ("gc", "--keep", "1", "--drop-last-copies")


def snapshot_store_of(workspace):
    """As a new run would see it."""
    layout = Layout(workspace.root)
    layout.private.mkdir(exist_ok=True)
    file_cache = FileCache(layout.root, Store(layout.private), StatIndex())
    return open_snapshot_store(Inner(layout, file_cache, Journal()))


def freeze(workspace):
    """A snapshot without catalogs or clips."""
    snapshot_store = snapshot_store_of(workspace)
    with closing(snapshot_store.workspace.store):
        return snapshot_store.take().snapshot


def copy_of(workspace):
    """As `cp -a` makes it, with the same links."""
    return Workspace(shutil.copytree(workspace.root, workspace.root.with_name("copy"), True))


def forget_owners(workspace):
    """Makes the manifests as the first release wrote them."""
    for path in (workspace / "snapshots").glob("*.json"):
        manifest = json.loads(path.read_bytes())
        del manifest["owner"]
        path.write_text(json.dumps(manifest))


def stocked(workspace, settings="", before=""):
    """The quick subject, and two samples."""
    workspace.use_tool(before, settings)
    workspace.add("a.mkv", "FAULT-one")
    workspace.add("deep/b.mkv", "FAULT-two ERROR-bad")
    return workspace


def manifests(workspace):
    """The oldest first."""
    read = (json.loads(path.read_bytes()) for path in (workspace / "snapshots").glob("*.json"))
    return sorted(read, key=lambda manifest: manifest["created"])


def objects(workspace):
    return {path.name: path for path in (workspace / "snapshots/objects").glob("*/*")}


def object_of(workspace, text):
    return objects(workspace)[hash_bytes(text.encode())]


def files_under(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def newest_run(workspace):
    """Its folder, and its observations."""
    paths = (workspace / "runs").glob("*/observations.json")
    runs = [(path.parent, json.loads(path.read_bytes())) for path in paths]
    return max(runs, key=lambda run: run[1]["started"])


def detections(run):
    return {entry["file"]: entry["detections"] for entry in run["files"]}
