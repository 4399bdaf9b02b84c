"""Real file systems for tests: a ZFS pool, btrfs, and a disk that is nearly full. All need root."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from tests.needs import need_tools, unavailable

_DAEMON_LOCK = Path(tempfile.gettempdir()) / "corpus-tasks-zfs-fuse.lock"


def sh(*argv):
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def need_root():
    if os.getuid() != 0:
        unavailable("only root can mount a file system")


def sparse_file(path, megabytes):
    with path.open("wb") as image:
        image.truncate(megabytes << 20)
    return path


@contextmanager
def mounted(point, *arguments):
    need_root()
    point.mkdir()
    done = subprocess.run(["mount", *arguments, point], capture_output=True, text=True)
    if done.returncode:
        unavailable(f"cannot mount: {done.stderr}")
    try:
        yield point
    finally:
        sh("umount", point)


@pytest.fixture
def small_disk(tmp_path):
    """An empty folder with 4 MB of room."""
    with mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=4m", "tmpfs") as point:
        yield point


@pytest.fixture
def btrfs(tmp_path):
    """An empty folder on btrfs, with room for 1 GB, but not for two."""
    need_tools("mkfs.btrfs")
    image = sparse_file(tmp_path / "btrfs.img", 1700)
    try:
        sh("mkfs.btrfs", "--quiet", image)
        with mounted(tmp_path / "btrfs", "-o", "loop", image) as point:
            yield point
    finally:
        image.unlink()


@dataclass(frozen=True)
class Pool:
    name: str
    top: Path  # where it is mounted

    def create(self, name):
        """A new dataset's whole name, and its folder."""
        sh("zfs", "create", f"{self.name}/{name}")
        return f"{self.name}/{name}", self.top / name

    def names(self):
        """Of all its datasets and snapshots."""
        return set(sh("zfs", "list", "-H", "-r", "-t", "all", "-o", "name", self.name).split())


def _succeeds(*argv):
    return subprocess.run(argv, capture_output=True).returncode == 0


def _wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "ZFS did not get there within a minute"
        time.sleep(0.05)


@contextmanager
def _zfs_running():
    """A machine has one zfs-fuse at most. Whoever starts it holds the lock until it has gone."""
    with FileLock(_DAEMON_LOCK):
        if not _succeeds("zpool", "list"):
            need_tools("zfs-fuse")
            daemon = subprocess.Popen(["zfs-fuse", "--no-daemon"], stdout=subprocess.DEVNULL)
            try:
                _wait_until(lambda: daemon.poll() is not None or _succeeds("zpool", "list"))
                if daemon.poll() is not None:
                    unavailable("zfs-fuse did not start")
                yield
            finally:
                daemon.terminate()
                daemon.wait()
            return
    yield


@pytest.fixture
def zfs_pool(tmp_path):
    need_root()
    need_tools("zfs", "zpool")
    pool = Pool(f"corpustest{os.urandom(4).hex()}", tmp_path / "pool")
    image = sparse_file(tmp_path / "pool.img", 256)
    with _zfs_running():
        sh("zpool", "create", "-o", "cachefile=none", "-m", pool.top, pool.name, image)
        try:
            yield pool
        finally:
            # zfs-fuse lets go of a file system a moment after it is unmounted.
            _wait_until(lambda: _succeeds("zpool", "destroy", "-f", pool.name))
            image.unlink()
