import shutil

import pytest

from tests.films import add_film
from tests.gate import SAMPLES, Gate
from tests.needs import need_tools


@pytest.fixture(scope="session")
def accepted_template(tmp_path_factory):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    template = Gate(tmp_path_factory.mktemp("accepted") / "workspace").use_tool()
    for name, text in SAMPLES.items():
        template.add(name, text)
    template.doit("reduce", "accept")
    return template


@pytest.fixture
def accepted(accepted_template, tmp_path):
    """Three samples under the logging tool, reduced and accepted."""
    return copy_of(accepted_template, tmp_path)


@pytest.fixture(scope="session")
def films_template(tmp_path_factory):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    template = Gate(tmp_path_factory.mktemp("films") / "workspace").use_tool()
    add_film(template, "a.mkv", "alpha")
    add_film(template, "b.mkv", "beta")
    template.doit("reduce", "accept")
    return template


@pytest.fixture
def films(films_template, tmp_path):
    """Two real films with a fault late in each, reduced and accepted."""
    return copy_of(films_template, tmp_path)


def copy_of(template, folder):
    shutil.copytree(template.root, folder / "workspace")
    copy = Gate(folder / "workspace")
    copy.log = template.log  # The tool names it, so it is part of the build.
    return copy


@pytest.fixture
def empty(tmp_path):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    return Gate(tmp_path / "workspace")
