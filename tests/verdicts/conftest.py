import shutil

import pytest

from tests.needs import need_tools
from tests.verdicts.gate import SAMPLES, Gate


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
    shutil.copytree(accepted_template.root, tmp_path / "workspace")
    copy = Gate(tmp_path / "workspace")
    copy.log = accepted_template.log  # The tool names it, so it is part of the build.
    return copy


@pytest.fixture
def empty(tmp_path):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    return Gate(tmp_path / "workspace")
