import os

import pytest

from synthetic import Builder
from tests.needs import need_tools, other_ffmpeg


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("synthetic-cache")


@pytest.fixture
def builder(cache):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    return Builder(cache)


@pytest.fixture(params=["ffmpeg", "other-ffmpeg"])
def each_ffmpeg(request, monkeypatch):
    if request.param == "other-ffmpeg":
        monkeypatch.setenv("PATH", str(other_ffmpeg()), prepend=os.pathsep)
