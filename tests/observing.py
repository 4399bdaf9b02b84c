"""Run a subject on one file, with no workspace and no cache."""

import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from corpus_tasks.engine.files import clone
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.sandbox import run_on_copy
from corpus_tasks.engine.supervision import Limits


@contextmanager
def raw_output(program, path):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        copy = partial(clone, path)
        with run_on_copy(
            program,
            HostLauncher(scratch),
            copy,
            name=path.name,
            scratch=scratch,
            limits=Limits(600),
        ) as raw:
            yield raw


def observe(subject, path):
    with raw_output(subject, path) as raw:
        return subject.read(raw)


def observe_with_probe(path):
    from corpus_tasks.subjects.probe.subject import Probe

    return observe(Probe(), path)
