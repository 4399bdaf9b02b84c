"""What must hold after any fault. The drills and the kill benchmark ask the same questions."""

import json
import os
import shutil
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from blake3 import blake3

from corpus_tasks.engine.files import is_partial
from tests.workspaces import Workspace

_TRACE = "DRILL_TRACE"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def processes_with(variable):
    """The living processes that have `NAME=VALUE` in their environment, with their commands."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if variable.encode() in (process / "environ").read_bytes().split(b"\0"):
                found[int(process.name)] = (process / "cmdline").read_bytes().split(b"\0")
    return found


def traced(workspace):
    """Marks all that this workspace's runs start, however far from `doit` it strays."""
    workspace.env[_TRACE] = os.urandom(8).hex()
    return workspace


def require_no_process(workspace):
    variable = f"{_TRACE}={workspace.env[_TRACE]}"
    with suppress(AssertionError):
        wait_for(lambda: not processes_with(variable), seconds=20)
    assert not (left := processes_with(variable)), f"these still run: {left}"


@contextmanager
def running(workspace, *words, **options):
    """A run in the background. It is killed if the block leaves it waiting."""
    with workspace.start(*words, **options) as run:
        try:
            yield run
        finally:
            run.kill()


def copy_of(workspace, root):
    shutil.copytree(workspace.root, root, symlinks=True, dirs_exist_ok=True)
    return traced(Workspace(root))


def visible(workspace):
    """The hash of every file that a user sees. A partial file has a hidden name."""
    paths = (path for path in workspace.root.rglob("*") if path.is_file() and not is_partial(path))
    names = {str(path.relative_to(workspace.root)): path for path in paths}
    return {
        name: blake3(path.read_bytes()).hexdigest()
        for name, path in names.items()
        if not name.startswith((".", "__pycache__"))
    }


def under(files, *prefixes):
    return {name: digest for name, digest in files.items() if name.startswith(prefixes)}


def require_nothing_lost(workspace, before, undisturbed):
    """Each file is as it was, or as it is meant to become. Only a catalog may be in between."""
    now = visible(workspace)
    kept = ("full/", "reduced/", "baseline.json", "corpus.")
    assert not under(before, *kept).keys() - now.keys(), "files were lost"
    # Without the store, an outdated catalog cannot be told from a stranger's.
    assert all(name.endswith(".json") for name in under(now, "set-aside/")), "a clip was set aside"
    for name, digest in under(now, *kept).items():
        if name.endswith(".json"):
            json.loads((workspace / name).read_bytes())
        else:
            assert digest in (before.get(name), undisturbed.get(name)), f"{name} is damaged"


def require_as_undisturbed(workspace, undisturbed):
    collections = ("full/", "reduced/")
    now, wanted = (under(files, *collections) for files in (visible(workspace), undisturbed))
    assert now == wanted, f"these differ: {sorted(dict(now.items() ^ wanted.items()))}"
    left = [path for path in workspace.root.rglob(".*") if is_partial(path)]
    left += [*workspace.root.glob(".corpus/scratch/*"), *workspace.root.glob(".corpus/outbox/*")]
    assert not left, f"these were left: {left}"
