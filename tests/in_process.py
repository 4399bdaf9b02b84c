"""Runs a workspace's command line in the test's own process, which saves half a second a call."""

import io
import os
import signal
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest import mock

import pytest

from corpus_tasks.tasks.app import main
from tests.workspaces import Workspace


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(Workspace, "doit", _doit)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.delenv("CI", raising=False)


def _doit(workspace, *words, expect=0):
    printed = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with (
        mock.patch.dict(os.environ, workspace.env),
        chdir(workspace.root),
        redirect_stdout(printed),
        redirect_stderr(printed),
    ):
        code = main(workspace.root, words, {}, workspace.root)
    output = printed.buffer.getvalue().decode()
    assert code == expect, output
    assert "a bug in" not in output, output + (workspace / ".corpus/bug.txt").read_text()
    return output
