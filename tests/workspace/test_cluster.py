"""Runs on a real scheduler with worker processes, against the same runs on one machine."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import corpus_tasks
from corpus_tasks.engine.docker.launcher import OWNER_LABEL
from corpus_tasks.model.layout import Layout
from corpus_tasks.workspace.builds import owner_of
from synthetic import FIXTURES
from tests.drills.aftermath import (
    copy_of,
    processes_with,
    require_as_undisturbed,
    running,
    visible,
    wait_for,
)
from tests.needs import need_tools, other_ffmpeg, unavailable
from tests.workspace.clusters import Cluster

BOTH = ("one", "two")


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(shared_cluster):
    yield shared_cluster
    shared_cluster.keep_only(*BOTH)
    assert "secret" not in shared_cluster.logs()


def impatient(workspace):
    workspace.env["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "1.5s"
    return workspace


def subjects_of(name):
    """What a worker has started, its janitor aside."""
    found = processes_with(f"WORKER={name}")
    return [words for words in found.values() if b"sleep" in words or b"/bin/sh" in words]


def gated(tmp_path):
    """Shell code that says who runs it, and waits until the gate is opened."""
    gate = tmp_path / "gate"
    return gate, f"touch {tmp_path}/at-$WORKER; while [ ! -e {gate} ]; do sleep 0.05; done"


def with_own_mounts(script):
    """A prefix that gives a worker another view of the files."""
    need_tools("unshare")
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode:
        unavailable("only root can give a worker mounts of its own")
    return ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "-"]


def test_results_equal_a_local_runs(workspace, cluster, media, tmp_path):
    cluster.have(*BOTH)
    workspace.add("secret slice.mkv", media(FIXTURES["broken-slice"].recipe))
    workspace.add(os.fsdecode(b"sub/secret caf\xe9.mp4"), media(FIXTURES["mp4"].recipe))
    local = copy_of(workspace, tmp_path / "local")
    local.doit()
    workspace.configure(cluster.settings)
    assert "2 worker(s) with 2 thread(s)" in workspace.doit()
    require_as_undisturbed(workspace, visible(local))
    assert {clip["decision"] for clip in workspace.entries("reduced").values()} == {"reduced"}
    cached = [
        {path.name for path in each.root.glob(".corpus/raw/??/*")} for each in (local, workspace)
    ]
    assert cached[0] == cached[1]
    assert not cluster.scratch("one") + cluster.scratch("two")


def test_a_killed_worker_costs_only_its_own_job(workspace, cluster, media, tmp_path):
    cluster.have(*BOTH)
    gate, wait = gated(tmp_path)
    workspace.use_tool(wait)
    for name in ("secret-a.mkv", "secret-b.mkv"):
        workspace.add(name, media(FIXTURES["clean"].recipe))
    local = copy_of(workspace, tmp_path / "local")
    workspace.use_tool(wait, cluster.settings)
    with running(workspace) as run:
        wait_for(lambda: all((tmp_path / f"at-{name}").exists() for name in BOTH))
        assert len(cluster.scratch("two")) == 2  # The copy, and its alias.
        cluster.kill("two")
        wait_for(lambda: not processes_with("WORKER=two"))
        gate.touch()
        output = run.communicate(timeout=120)[0]
    assert run.returncode == 0, output
    on_cluster = workspace.logged().total()
    local.doit()
    assert on_cluster == (workspace.logged().total() - on_cluster) + 1
    require_as_undisturbed(workspace, visible(local))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_coordinators_end_is_the_end_of_remote_subjects(
    workspace, cluster, media, tmp_path, ending
):
    """It comes in the replay of a clip, whose first run has finished and must not be repeated."""
    cluster.have("one")
    gate, wait = gated(tmp_path)
    third_run = f"[ $(tr -cd '\\0' < {workspace.log} | wc -c) = 3 ]"
    workspace.use_tool(f"if {third_run}; then {wait}; fi", cluster.settings)
    workspace.add("secret.mkv", media(FIXTURES["clean"].recipe))
    with running(workspace) as run:
        wait_for(lambda: [*tmp_path.glob("at-*")])
        (name,) = (path.name.removeprefix("at-") for path in tmp_path.glob("at-*"))
        assert subjects_of(name)
        run.send_signal(ending)
        output = run.communicate(timeout=60)[0]
    if ending == signal.SIGKILL:
        wait_for(lambda: not subjects_of(name) and not cluster.scratch(name))
    else:
        assert output.endswith("run again to go on.\n"), output
    assert not subjects_of(name)
    assert not cluster.scratch(name)
    gate.touch()
    workspace.use_tool(f"if {third_run}; then {wait}; fi")
    assert workspace.runs().total() == 1


def test_unfit_workers_are_refused_also_when_they_join_late(workspace, cluster, tmp_path):
    cluster.keep_only("one")
    cluster.have("one")
    gate, wait = gated(tmp_path)
    workspace.use_tool(wait, cluster.settings)
    for index in range(4):
        workspace.add(f"secret-{index}.mkv", f"FAULT-{'abcd'[index]}")
    edited = shutil.copytree(Path(corpus_tasks.__file__).parent, tmp_path / "code/corpus_tasks")
    (edited / "newer.py").write_text("NEWER = True\n")
    copy = copy_of(workspace, tmp_path / "copy")
    (tmp_path / "other.sh").write_text("#!/bin/sh\n")
    (tmp_path / "other.sh").chmod(0o755)
    (tmp_path / "stale").mkdir()
    for index in range(4):
        (tmp_path / f"stale/secret-{index}.mkv").write_text("FAULT-z")
    unfit = {
        "another version of corpus-tasks": {"env": {"PYTHONPATH": str(edited.parent)}},
        "does not see the workspace": {
            "prefix": with_own_mounts(f"mount --bind {copy.root} {workspace.root}")
        },
        "has another build": {
            "prefix": with_own_mounts(f"mount --bind {tmp_path}/other.sh {workspace.root}/tool.sh")
        },
        "has another ffmpeg": {"env": {"PATH": f"{other_ffmpeg()}:{os.environ['PATH']}"}},
        "as the coordinator does": {
            "prefix": with_own_mounts(f"mount --bind {tmp_path}/stale {workspace.root}/full")
        },
    }
    with (
        (tmp_path / "output").open("w") as output,
        running(workspace, "catalog:full", stdout=output) as run,
    ):
        wait_for((tmp_path / "at-one").exists)
        for index, how in enumerate(unfit.values()):
            cluster.start(f"unfit-{index}", **how)
            # Most faults show only when a worker is handed a job. If all joined at once, a job
            # that one gave back could queue on the busy worker, and the last would get none.
            wait_for(lambda n=index: (tmp_path / "output").read_text().count("is refused") > n)
        gate.touch()
        run.wait(timeout=60)
    said = (tmp_path / "output").read_text()
    assert run.returncode == 0, said
    assert [reason for reason in unfit if reason not in said] == []
    assert [path.name for path in tmp_path.glob("at-*")] == ["at-one"]
    assert [entry["detections"] for entry in workspace.entries().values()] == [*map(list, "abcd")]


def test_a_mount_with_other_inodes_and_times_works(workspace, cluster, tmp_path):
    cluster.keep_only()
    workspace.use_tool(settings=cluster.settings).add("secret.mkv", "FAULT-one")
    assert "has no worker that can be used" in impatient(workspace).doit(expect=2)
    workspace.env.clear()
    same_bytes = shutil.copytree(workspace / "full", tmp_path / "same")
    cluster.have("own", prefix=with_own_mounts(f"mount --bind {same_bytes} {workspace.root}/full"))
    assert "refused" not in workspace.doit()
    assert workspace.entries("reduced")["secret.mkv"]["detections"] == ["one"]


def test_a_workers_containers_end_with_it_and_leftovers_go(
    workspace, cluster, images, docker_engine
):
    cluster.keep_only()
    cluster.have("docker")
    image = images.make(
        files={"/tool": '#!/bin/sh\ncat "$1"; case "$1" in *hangs*) sleep 300; esac'}
    )
    subject = f'kind = "command"\nimage = "{image}"\ncommand = ["/tool", "{{file}}"]'
    workspace.configure(f"[subject]\n{subject}\ndetections = ['.+']\n{cluster.settings}")
    workspace.add("secret.mkv", "seen")
    labels = {OWNER_LABEL: f"{owner_of(Layout(workspace.root))}/an-earlier-run"}
    docker_engine.containers.create(image, ["sleep", "1"], labels=labels)
    workspace.doit("catalog:full")
    assert workspace.entries()["secret.mkv"]["detections"] == ["seen"]
    assert not images.containers(image)

    workspace.add("secret-hangs.mkv", "x")
    with running(workspace, "catalog:full"):
        wait_for(lambda: [each for each in images.containers(image) if each["State"] == "running"])
        cluster.kill("docker")
        wait_for(lambda: not images.containers(image))


def test_only_real_work_needs_dask_and_a_scheduler(workspace, tmp_path):
    workspace.use_tool().add("a.mkv", "x")
    workspace.doit()
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        workspace.use_tool(settings=f'[cluster]\nscheduler = "{address}"')
        without_dask = "import runpy, sys; sys.modules.update(dask=None, distributed=None); "
        start = "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
        workspace.prefix = [sys.executable, "-c", without_dask + start]
        assert "Up to date" in workspace.doit()
        workspace.add("b.mkv", "y")
        workspace.add("c.mkv", "z")
        (line,) = (line for line in workspace.doit(expect=2).splitlines() if "error" in line)
        assert "pip install distributed" in line
        workspace.prefix = []
        output = impatient(workspace).doit(expect=2)
        assert output.count(f"error: no Dask scheduler answers at {address}") == 1


def test_a_scheduler_that_dies_ends_the_run_and_its_subjects(workspace, tmp_path):
    (tmp_path / "cluster").mkdir()
    cluster = Cluster(tmp_path / "cluster")
    try:
        cluster.have("doomed")
        workspace.use_tool(gated(tmp_path)[1], cluster.settings).add("a.mkv", "x")
        with running(impatient(workspace)) as run:
            wait_for((tmp_path / "at-doomed").exists)
            cluster.client.close()
            cluster.scheduler.kill()
            output = run.communicate(timeout=60)[0]
        assert run.returncode == 2
        assert f"error: the Dask scheduler at {cluster.address} failed" in output
        assert "Traceback" not in output, output
        wait_for(lambda: not subjects_of("doomed"))
    finally:
        cluster.close()


def test_a_worker_gets_the_sidecars(workspace, cluster):
    cluster.have("one")
    settings = '[samples]\nsidecars = ["*.srt"]\n'
    workspace.use_tool('echo "found: $WORKER $(cat "${1%.*}.srt")"', settings + cluster.settings)
    workspace.add("a.mkv", "film")
    workspace.add("a.srt", "words")
    workspace.doit("catalog:full")
    assert workspace.entries()["a.mkv"]["detections"] == ["one words"]
