import subprocess

import pytest

from tests.drills.scenes import make_scenes
from tests.needs import unavailable


@pytest.fixture(scope="session")
def scenes(tmp_path_factory, media):
    return make_scenes(tmp_path_factory.mktemp("scenes"), media)


@pytest.fixture
def mount():
    """`mount(*arguments, point)` holds until the test ends."""
    points = []

    def add(*arguments):
        if subprocess.run(["mount", *arguments], check=False).returncode:
            unavailable("only root can mount a file system")
        points.append(arguments[-1])

    yield add
    for point in reversed(points):
        subprocess.run(["umount", "--lazy", point], check=True)


@pytest.fixture
def small_disk(tmp_path, mount):
    (disk := tmp_path / "disk").mkdir()
    mount("-t", "tmpfs", "-o", "size=24m", "tmpfs", disk)
    return disk
