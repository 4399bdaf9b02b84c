"""Subjects that misbehave, samples that move under a run, and an engine that stops."""

import shutil
import subprocess

import docker
import pytest

from synthetic import FIXTURES
from tests.docker_engine import Images, answers, private_engine
from tests.drills import aftermath
from tests.drills.aftermath import running, wait_for
from tests.drills.scenes import TASKS


def on(name, mischief):
    return f'case "$1" in */{name}) {mischief};; esac'


def test_children_that_leave_their_group_end_with_the_run(scenes, tmp_path):
    scene = scenes["catalog"]
    workspace = scene.enter(tmp_path / "workspace")
    workspace.env["MISCHIEF"] = "sleep 300 & (setsid sleep 300 &); (trap '' TERM; sleep 300) &"
    workspace.doit(*scene.words)
    scene.require_recovery(workspace, repeats=0)


def test_a_hung_subject_and_its_daemon_end_with_a_killed_run(scenes, tmp_path):
    scene, hung = scenes["reduce"], tmp_path / "hung"
    workspace = scene.enter(tmp_path / "workspace")
    hang = f"trap '' TERM; (setsid sleep 300 &); touch {hung}; kill -STOP $$"
    workspace.env["MISCHIEF"] = on("new.mkv", hang)
    with running(workspace, *scene.words) as run:
        wait_for(hung.exists)
        run.kill()
    scene.require_recovery(workspace)


def test_a_subject_that_floods_the_disk(scenes, small_disk):
    scene = scenes["catalog"]
    workspace = scene.enter(small_disk / "workspace")
    workspace.env["MISCHIEF"] = on("new.mkv", "yes 2>/dev/null; sleep 300")
    assert "is full" in workspace.doit(*scene.words, expect=2)
    scene.require_recovery(workspace, repeats=3)


def test_a_flood_spoils_the_run_beside_it_although_the_space_comes_back(
    scenes, small_disk, tmp_path
):
    """The victim loses a line without a word, and ends after the flood has been cleared away."""
    scene = scenes["catalog"]
    workspace = scene.enter(small_disk / "workspace")
    (workspace / "full/other.mkv").unlink()
    ready, flooded, lost = (tmp_path / name for name in ("ready", "flooded", "lost"))
    until = "until [ {} ]; do sleep 0.01; done".format
    # The flood is a file of the subject's own, so that it is gone at once when the subject ends.
    flood = f'{until(f"-e {ready}")}; echo "$1" > {flooded}.name; yes >> "$1" 2>/dev/null'
    flood += f"; touch {flooded}; {until(f'-e {lost}')}; exit"
    victim = f"touch {ready}; {until(f'-e {flooded}')}; echo error: broken 2>/dev/null"
    victim += f"""; touch {lost}; {until(f'! -e "$(cat {flooded}.name)"')}; exit 0"""
    workspace.env["MISCHIEF"] = f"{on('new.mkv', flood)}; {on('broken.mkv', victim)}"
    workspace.doit(*scene.words, expect=2)
    shutil.copyfile(scene.frozen / "full/other.mkv", workspace / "full/other.mkv")
    scene.require_recovery(workspace)


def test_a_crash_on_the_replay_is_recorded_as_flaky(scenes, tmp_path):
    scene, once = scenes["reduce"], tmp_path / "once"
    workspace = scene.enter(tmp_path / "workspace")
    workspace.env["MISCHIEF"] = on("new.mkv", f"mkdir {once} 2>/dev/null || kill -ABRT $$")
    workspace.doit("reduce", "--sample", "new.mkv")
    aftermath.require_no_process(workspace)
    clip = workspace.entries("reduced")["new.mkv"]
    assert {"failed", "signal 6"} <= {*clip["flaky"]}


@pytest.mark.parametrize("task", ["catalog", "reduce"])
def test_samples_that_change_or_go_in_mid_run(scenes, tmp_path, task):
    """One changes while it runs, and two before their turn. Then all are put back."""
    scene = scenes[task]
    workspace = scene.enter(tmp_path / "workspace")
    full = workspace / "full"
    workspace.env["MISCHIEF"] = (
        f"rm -f {full}/new.mkv; truncate -s 5000 {full}/other.mkv; "
        f"printf x | dd of={full}/deep/broken.mkv bs=1 seek=9000 conv=notrunc status=none"
    )
    output = workspace.doit("-n", "1", *TASKS[task], expect=2)
    assert "3 files could not be done" in output
    for name in ("new.mkv", "other.mkv", "deep/broken.mkv"):
        shutil.copyfile(scene.frozen / "full" / name, full / name)
    scene.require_recovery(workspace)


def test_an_engine_that_stops_in_mid_run(workspace, media, tmp_path):
    with private_engine() as (host, daemon):
        images = Images(docker.DockerClient(host))
        tool = '#!/bin/sh\ncase "$1" in *slow*) sleep 2;; esac; echo found: it\n'
        image = images.make(files={"/tool": tool})
        subject = f'kind = "command"\nimage = "{image}"\ncommand = ["/tool", "{{file}}"]'
        workspace.configure(f"[subject]\n{subject}\ndetections = ['found: (.+)']")
        workspace.env["DOCKER_HOST"] = host
        workspace.add("quick.mkv", media(FIXTURES["clean"].recipe))
        aftermath.traced(workspace).doit()
        workspace.add("slow.mkv", "tiny")
        twin = aftermath.copy_of(workspace, tmp_path / "twin")
        twin.env["DOCKER_HOST"] = host
        before = aftermath.visible(workspace)

        with running(workspace) as run:
            wait_for(lambda: any(each["State"] == "running" for each in images.containers(image)))
            daemon.terminate()
            output = run.communicate(timeout=120)[0]
        daemon.wait()
        assert run.returncode == 2, output
        assert "Traceback" not in output
        aftermath.require_no_process(workspace)
        aftermath.require_nothing_lost(workspace, before, before)

        with subprocess.Popen(daemon.args, stderr=subprocess.DEVNULL) as restarted:
            try:
                wait_for(lambda: answers(host))
                with running(twin) as undisturbed:
                    assert "quick.mkv" not in workspace.doit()
                    undisturbed.communicate(timeout=120)
                assert not images.containers(image)
            finally:
                restarted.terminate()
        aftermath.require_as_undisturbed(workspace, aftermath.visible(twin))
