"""A real Docker engine for tests, and images made of this machine's own programs."""

import io
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
import pytest

from corpus_tasks.engine.docker.images import PINNED_REPOSITORY
from corpus_tasks.engine.docker.launcher import OWNER_LABEL
from tests.needs import need_tools, unavailable

BASIC_PROGRAMS = ("sh", "cat", "head", "id", "ls", "sleep")
_NO_NETWORK = "--bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false"


def answers(host):
    with suppress(docker.errors.DockerException, OSError):
        return docker.APIClient(host, timeout=10).ping()
    return False


@contextmanager
def private_engine():
    """Starts a dockerd, and gives its address and its process."""
    need_tools("dockerd")
    if os.getuid() != 0:
        unavailable("only root can start a Docker engine; set DOCKER_HOST to use a running one")
    # Not under pytest's folder: a socket's path must be short.
    folder = Path(tempfile.mkdtemp(prefix="dockerd-"))
    host = f"unix://{folder}/docker.sock"
    places = [f"--data-root={folder}/data", f"--exec-root={folder}/exec", f"--pidfile={folder}/pid"]
    with (folder / "log").open("wb") as log:
        daemon = subprocess.Popen(
            ["dockerd", f"--host={host}", *places, *_NO_NETWORK.split()], stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 90
        while not answers(host):
            if daemon.poll() is not None or time.monotonic() > deadline:
                unavailable(f"dockerd did not start: {(folder / 'log').read_text()[-500:]}")
            time.sleep(0.1)
        yield host, daemon
    finally:
        daemon.terminate()
        daemon.wait()
        for mount in reversed(Path("/proc/mounts").read_text().splitlines()):
            if (point := Path(mount.split()[1])).is_relative_to(folder):
                subprocess.run(["umount", point], check=False)
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def docker_engine():
    """A client of the engine that DOCKER_HOST names from here on."""
    if (host := os.environ.get("DOCKER_HOST")) and answers(host):
        yield docker.from_env()
        return
    with private_engine() as (host, _), pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", host)
        yield docker.from_env()


@pytest.fixture(scope="session")
def images(docker_engine):
    maker = Images(docker_engine)
    yield maker
    maker.remove_all()


class Images:
    """Makes images under names that no other test uses, and removes them at the end."""

    def __init__(self, client):
        self._client = client
        self._made = []

    def make(self, programs=BASIC_PROGRAMS, *, files=None, labels=None, name=None, changes=()):
        """The new image's name. Give the `name` of an earlier one to move its tag.

        `programs` come from PATH with their libraries, and `files` maps a path to its text.
        """
        name = name or f"corpus-tasks-test-{os.urandom(6).hex()}:latest"
        repository, tag = name.rsplit(":", 1)
        # A label of its own makes the id differ, even for equal content within one second.
        labels = {"test": os.urandom(6).hex()} | (labels or {})
        with tempfile.TemporaryFile() as archive:
            write_root(archive, programs, files or {})
            archive.seek(0)
            self._client.api.import_image_from_data(
                archive,
                repository,
                tag,
                [*(f'LABEL {key}="{value}"' for key, value in labels.items()), *changes],
            )
        self.adopt(self.id_of(name))
        return name

    def id_of(self, name):
        return self._client.api.inspect_image(name)["Id"]

    def adopt(self, image_id):
        self._made.append(image_id)

    def is_pinned(self, image_id):
        tags = self._client.api.inspect_image(image_id)["RepoTags"]
        return any(tag.startswith(f"{PINNED_REPOSITORY}:") for tag in tags)

    def containers(self, image):
        """The product's containers of this image, running or not."""
        filters = {"label": OWNER_LABEL, "ancestor": image}
        return self._client.api.containers(all=True, filters=filters)

    def remove_all(self):
        for image_id in reversed(self._made):  # An image goes before its base.
            with suppress(docker.errors.NotFound):
                for container in self.containers(image_id):
                    self._client.api.remove_container(container["Id"], force=True)
                self._client.api.remove_image(image_id, force=True)


def write_root(archive, programs, files):
    """Writes a root file system as a tar archive, with each program in /bin."""
    need_tools(*programs)
    sources = {f"bin/{Path(program).name}": shutil.which(program) for program in programs}
    listing = subprocess.run(["ldd", *sources.values()], capture_output=True, text=True).stdout
    sources |= {os.path.normpath(p)[1:]: p for p in re.findall(r"(/\S+) \(0x", listing)}
    # Without the host's ld.so.cache, libraries in subfolders would not be found.
    sources |= {
        p[1:]: p for p in ("/etc/ld.so.cache", "/usr/lib/locale/C.utf8") if Path(p).exists()
    }
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        for inside, source in sources.items():
            tar.add(source, inside)
        for inside, text in files.items():
            member = tarfile.TarInfo(inside.lstrip("/"))
            member.size, member.mode = len(text.encode()), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
