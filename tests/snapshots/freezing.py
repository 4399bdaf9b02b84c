"""What the tests of snapshots and of regress share."""

import json

from corpus_tasks.engine.hashing import hash_bytes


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
