"""One workspace's story, frozen before each task, so that any task can be disturbed many times.

It begins with clips, a baseline and a snapshot, so that there is always something to lose.
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from synthetic import Audio, BrokenSlice, Damaged, Matroska, Video
from tests.drills import aftermath
from tests.workspaces import Workspace

TASKS = {
    "catalog": ("catalog:full",),
    "reduce": ("reduce",),
    "snapshot": ("snapshot",),
    "accept": ("accept",),
    "gc": ("gc", "--keep", "1"),
}
JOBS_AT_ONCE = 2

_CLEAN = Matroska((Video(), Audio()))
# A drill can make the subject misbehave through $MISCHIEF, which leaves its build the same.
_SUBJECT = """
eval "$MISCHIEF"
ffmpeg -v error -nostdin -i "$1" -f null - 2>&1 | grep -q . && echo error: broken
"""
_TRIPWIRE = Path(__file__).with_name("tripwire.py")


@dataclass(frozen=True)
class Scene:
    words: tuple[str, ...]
    frozen: Workspace
    before: dict[str, str]
    # What an undisturbed run does:
    after: dict[str, str]
    seals: list[str]
    subject_runs: int
    steps: int

    def enter(self, root):
        workspace = _copy(self.frozen, root)
        workspace.log.write_bytes(b"")
        return workspace

    def require_nothing_lost(self, workspace):
        aftermath.require_no_process(workspace)
        aftermath.require_nothing_lost(workspace, self.before, self.after)
        assert {*_seals(self.frozen)} & {*self.seals} <= {*_seals(workspace)}, "a snapshot was lost"

    def require_recovery(self, workspace, repeats=JOBS_AT_ONCE):
        """Everything that must hold after a fault. Gives how many subject runs were repeated."""
        self.require_nothing_lost(workspace)
        workspace.prefix, workspace.env["MISCHIEF"] = [], ""
        workspace.doit(*self.words)
        self.require_nothing_lost(workspace)
        aftermath.require_as_undisturbed(workspace, self.after)
        now = aftermath.visible(workspace)
        for kept in ("baseline.json", "snapshots/objects/"):
            assert aftermath.under(now, kept) == aftermath.under(self.after, kept)
        assert _seals(workspace) == self.seals
        repeated = workspace.logged().total() - self.subject_runs
        if "accept" in self.words:  # It takes nothing that a host subject did from a cache.
            repeats = self.subject_runs
        assert repeated <= repeats, f"{repeated} subject runs were repeated"
        return repeated


def tripwire(fault, *, at="", number=1, delay=0):
    """A prefix for `doit`."""
    return [sys.executable, "-P", _TRIPWIRE, at, str(number), fault, str(delay)]


def make_scenes(folder, media):
    """By task. `media(recipe, seconds=...)` gives a file."""
    workspace = Workspace(folder / "story").use_tool(_SUBJECT)
    clean, broken = (
        media(recipe, seconds=8) for recipe in (_CLEAN, Damaged(_CLEAN, (BrokenSlice(at=5),)))
    )
    workspace.add("old.mkv", clean)
    workspace.doit("snapshot", "accept")
    workspace.add("new.mkv", clean)
    workspace.add("other.mkv", clean)
    workspace.add("deep/broken.mkv", broken)
    scenes = {name: _play(workspace, words, folder / name) for name, words in TASKS.items()}
    assert {clip["decision"] for clip in workspace.entries("reduced").values()} == {"reduced"}
    return scenes


def kill_at_random(scene, root, signal, random):
    """One drill. Gives how many subject runs were repeated, or None if the run ended first."""
    workspace = scene.enter(root)
    number, delay = random.randint(1, scene.steps), random.choice([0, random.uniform(0, 0.03)])
    workspace.prefix = tripwire(signal.name, number=number, delay=delay)
    with workspace.start(*scene.words) as run:
        output = run.communicate(timeout=300)[0]
    moment = f"{signal.name} {delay:.3f} s after step {number} of {scene.words}:\n{output}"
    if not run.returncode:
        return None
    try:
        assert "Traceback" not in output
        assert "error" not in output
        assert run.returncode in (-signal, 128 + signal)
        repeated = scene.require_recovery(workspace)
        assert not (workspace / "set-aside").exists()
        return repeated
    except AssertionError as error:
        error.add_note(moment)
        raise


def _play(workspace, words, root):
    frozen, words = _copy(workspace, root), ("-n", str(JOBS_AT_ONCE), *words)
    workspace.prefix = tripwire("none", number=0)
    runs = workspace.runs(*words).total()
    steps = int(re.search(r"\[steps: (\d+)]", workspace.output)[1])
    before, after = aftermath.visible(frozen), aftermath.visible(workspace)
    assert before != after, f"{words} had nothing to do"
    return Scene(words, frozen, before, after, _seals(workspace), runs, steps)


def _copy(workspace, root):
    copy = aftermath.copy_of(workspace, root)
    copy.log = workspace.log  # The tool names it.
    return copy


def _seals(workspace):
    """Each snapshot's seal, the oldest first. All of its files must be there, and whole."""
    now = aftermath.visible(workspace)
    manifests = [json.loads(path.read_bytes()) for path in workspace.root.glob("snapshots/*.json")]
    for digest in {file["blake3"] for manifest in manifests for file in manifest["files"]}:
        assert now.get(f"snapshots/objects/{digest[:2]}/{digest}") == digest, (
            "a snapshot is damaged"
        )
    return [manifest["seal"] for manifest in sorted(manifests, key=lambda each: each["created"])]
