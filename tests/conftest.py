import pytest
from hypothesis import HealthCheck, settings

from synthetic import Builder, Options
from tests.needs import need_tools
from tests.workspaces import Workspace

pytest_plugins = ["tests.docker_engine", "tests.filesystems", "tests.accepted_workspaces"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def workspace(tmp_path):
    """Empty, with the default settings."""
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def media(tmp_path_factory):
    """`media(recipe, seconds=...)` is a shared file, built once: copy it before changing it."""
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    builder = Builder(tmp_path_factory.mktemp("media"))
    return lambda recipe, **options: builder.build(recipe, Options(**options))
