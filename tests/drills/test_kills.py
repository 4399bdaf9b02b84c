"""A run is killed at a seeded moment, or meets another. benchmarks/kills.py does it at length."""

from random import Random
from signal import SIGKILL, SIGTERM

import pytest

from tests.drills.scenes import TASKS, kill_at_random, tripwire


@pytest.mark.parametrize("signal", [SIGKILL, SIGTERM], ids=lambda signal: signal.name)
@pytest.mark.parametrize("task", TASKS)
def test_a_kill_at_a_random_moment(scenes, tmp_path, task, signal):
    random = Random(f"{task} {signal.name}")
    drills = (kill_at_random(scenes[task], tmp_path / str(n), signal, random) for n in range(10))
    assert any(repeated is not None for repeated in drills), "no kill came in time"


@pytest.mark.parametrize(
    ("task", "step"), [("reduce", "rename .*/reduced/"), ("snapshot", "rename .*/snapshots/[^/]*$")]
)
def test_a_kill_before_a_file_is_moved_into_place(scenes, tmp_path, task, step):
    scene = scenes[task]
    workspace = scene.enter(tmp_path / "workspace")
    workspace.prefix = tripwire("SIGKILL", at=step)
    workspace.doit("-n", "1", *TASKS[task], expect=-SIGKILL)
    assert [*workspace.root.rglob(".corpus-partial-*")]
    scene.require_recovery(workspace, repeats=0)


def test_runs_that_start_together_do_the_work_once(scenes, tmp_path):
    scene = scenes["reduce"]
    workspace = scene.enter(tmp_path / "workspace")
    runs = [workspace.start(*scene.words) for _ in range(3)]
    endings = [(run.communicate(timeout=300)[0], run.returncode) for run in runs]
    assert any(code == 0 for _, code in endings), endings
    assert all(code == 2 and "is locked by" in said for said, code in endings if code), endings
    scene.require_recovery(workspace, repeats=0)
