import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import docker
import pytest

from corpus_tasks.engine.docker.launcher import OWNER_LABEL, DockerLauncher, remove_leftovers
from corpus_tasks.engine.files import clone
from corpus_tasks.engine.launcher import Step
from corpus_tasks.engine.sandbox import run_on_copy
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import Incomplete, TimedOut, Unavailable
from tests.docker_engine import Images, private_engine
from tests.drills.aftermath import wait_for


@dataclass
class Command:
    argv: tuple
    config: dict = field(default_factory=lambda: {"settings": b"mine"})

    def steps(self, view):
        return [Step("it", tuple(word.replace("{file}", str(view.file)) for word in self.argv))]


@pytest.fixture(scope="module")
def image(images):
    return images.id_of(images.make(changes=['ENTRYPOINT ["/bin/id"]', 'CMD ["--version"]']))


@pytest.fixture
def launcher(images, image):
    yield DockerLauncher(image, owner=os.urandom(8).hex())
    assert images.containers(image) == []


def run(launcher, folder, *argv, name="a.mkv", seconds=120):
    """The exit code, stdout and stderr."""
    sample = folder / "sample"
    sample.write_text("content")
    copy, scratch = partial(clone, sample), folder / "a:b,c"
    with run_on_copy(
        Command(argv), launcher, copy, name=name, scratch=scratch, limits=Limits(seconds)
    ) as raw:
        return raw.exit_codes["it"], raw.text("it.stdout"), raw.text("it.stderr")


def running(images, image):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        if found := [c["Id"] for c in images.containers(image) if c["State"] == "running"]:
            return found[0]
        time.sleep(0.02)
    pytest.fail("no container started")


def test_gives_the_exit_code_and_both_streams(launcher, tmp_path):
    launcher = pickle.loads(pickle.dumps(launcher))
    script = 'cat "$1"; echo oops >&2; exit 3'
    outcome = run(launcher, tmp_path, "sh", "-c", script, "sh", "{file}", name='-a: "b" é.mkv')
    assert outcome == (3, "content", "oops")


def test_ignores_the_images_own_command(launcher, tmp_path):
    assert run(launcher, tmp_path, "ls") == (0, "corpus-sample.mkv\nsettings", "")


def test_is_confined(launcher, tmp_path):
    script = """
        ls /media /sys/class/net; id -u; cat /proc/self/status; echo $LC_ALL
        echo x > /out/x && echo x > $HOME/x && echo x > /media/a.mkv && echo wrote
        echo x > /config/settings
    """
    _, stdout, stderr = run(launcher, tmp_path, "sh", "-c", script)
    lines = stdout.splitlines()
    assert lines[:2] == ["/media:", "a.mkv"]
    assert "eth0" not in lines
    assert {"CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "C.UTF-8", "wrote"} <= set(lines)
    assert str(os.getuid()) in lines
    assert "Read-only file system" in stderr
    assert (tmp_path / "sample").read_text() == "content"


def test_streams_a_large_output_whole(launcher, tmp_path):
    _, stdout, _ = run(launcher, tmp_path, "head", "-c", "1000000", "/dev/zero")
    assert len(stdout) == 1_000_000


def test_reaches_a_file_whose_name_is_not_utf8(launcher, tmp_path):
    name = os.fsdecode(b"caf\xe9.mkv")
    assert run(launcher, tmp_path, "cat", "{file}", name=name) == (0, "content", "")
    with pytest.raises(Incomplete, match="not UTF-8"):
        run(launcher, tmp_path, "cat", name, name=name)


@pytest.mark.parametrize("crash", [signal.SIGABRT, signal.SIGSEGV])
def test_a_crash_is_minus_its_signal(launcher, tmp_path, crash):
    assert run(launcher, tmp_path, "sh", "-c", f"kill -{crash:d} $$")[0] == -crash


@pytest.mark.parametrize("number", [9, 15])
def test_being_killed_is_no_outcome(launcher, tmp_path, number):
    with pytest.raises(Incomplete, match=f"signal {number}"):
        run(launcher, tmp_path, "sh", "-c", f"kill -{number} $$")


def test_a_missing_program_is_named_but_a_scripts_own_127_is_an_outcome(launcher, tmp_path):
    with pytest.raises(Unavailable, match="cannot start mytool in the image"):
        run(launcher, tmp_path, "mytool")
    assert run(launcher, tmp_path, "sh", "-c", "exit 127")[0] == 127


def test_a_hung_container_is_killed(launcher, tmp_path):
    with pytest.raises(TimedOut):
        run(launcher, tmp_path, "sleep", "600", seconds=0.5)


def test_a_container_that_someone_stops_is_no_outcome(launcher, tmp_path, images, docker_engine):
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(
            run, launcher, tmp_path, "sh", "-c", "trap 'exit 0' TERM; sleep 99&wait"
        )
        container = running(images, launcher.image_id)
        logging = docker_engine.api.inspect_container(container)["HostConfig"]["LogConfig"]
        docker_engine.api.stop(container)
        with pytest.raises(Incomplete):
            outcome.result()
    assert logging["Type"] == "none"


def test_a_helper_that_runs_out_of_memory_is_no_outcome(launcher, tmp_path, monkeypatch):
    configure = docker.APIClient.create_host_config
    monkeypatch.setattr(
        docker.APIClient,
        "create_host_config",
        lambda api, **rest: configure(api, mem_limit="16m", memswap_limit="16m", **rest),
    )
    hog = "sh -c 'x=x; while :; do x=$x$x; done'; sleep 0.3; exit 1"
    with pytest.raises(Incomplete, match="memory"):
        run(launcher, tmp_path, "sh", "-c", hog)


def test_an_engine_that_stops_is_no_outcome(tmp_path, monkeypatch):
    with private_engine() as (host, daemon), ThreadPoolExecutor() as pool:
        monkeypatch.setenv("DOCKER_HOST", host)
        images = Images(docker.from_env())
        launcher = DockerLauncher(images.id_of(images.make()), "owner")
        outcome = pool.submit(
            run, launcher, tmp_path, "sh", "-c", "trap 'exit 0' TERM; sleep 99&wait"
        )
        running(images, launcher.image_id)
        daemon.terminate()
        with pytest.raises((Incomplete, Unavailable)):
            outcome.result()


SLEEPER = """
import signal, sys, threading
from pathlib import Path
from corpus_tasks.engine.docker.launcher import DockerLauncher
from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.supervision import Limits, stop_everything

image, owner, folder, where = sys.argv[1:]
def sleep():
    view, sink = View(*[Path(folder)] * 3, "a"), sys.stdout.buffer
    DockerLauncher(image, owner).run(["sleep", "600"], view, sink, sink, Limits(600))

signal.signal(signal.SIGINT, signal.default_int_handler)
if where == "main":
    sleep()
else:
    signal.signal(signal.SIGTERM, lambda *_: stop_everything())
    worker = threading.Thread(target=sleep)
    worker.start()
    worker.join()
"""


def interrupt_a_run(launcher, folder, images, where, number):
    argv = [sys.executable, "-c", SLEEPER, launcher.image_id, launcher.owner, folder, where]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as program:
        running(images, launcher.image_id)
        program.send_signal(number)


@pytest.mark.parametrize(("where", "number"), [("main", signal.SIGINT), ("worker", signal.SIGTERM)])
def test_an_interrupted_run_leaves_no_container(launcher, tmp_path, images, where, number):
    interrupt_a_run(launcher, tmp_path, images, where, number)
    assert images.containers(launcher.image_id) == []


def test_a_killed_run_leaves_no_container_for_long(launcher, tmp_path, images):
    interrupt_a_run(launcher, tmp_path, images, "main", signal.SIGKILL)
    wait_for(lambda: not images.containers(launcher.image_id))


def test_only_its_owner_removes_a_leftover(launcher, images, docker_engine):
    docker_engine.containers.create(launcher.image_id, ["ls"], labels={OWNER_LABEL: launcher.owner})
    assert remove_leftovers(launcher.owner[:-1]) == 0
    assert len(images.containers(launcher.image_id)) == 1
    assert remove_leftovers(launcher.owner) == 1
