"""What tests need from the machine. A missing part skips a test for a user, and fails it in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def need_tools(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        unavailable(f"not on PATH: {', '.join(missing)}")


def other_ffmpeg():
    """The bin folder of a second ffmpeg, of another major version than the one on PATH."""
    folder = os.environ.get("OTHER_FFMPEG")
    if not folder:
        unavailable("OTHER_FFMPEG does not name the bin folder of a second ffmpeg")
    return Path(folder)


def reference_data(relative):
    """Recordings and public media that belong to others, so live beside the checkout."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"the reference data {relative} is not beside the checkout")
    return path
