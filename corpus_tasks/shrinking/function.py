"""Shrinks one file against a Python function, with no workspace."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, overload

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher, Step, View
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import ClipEntry
from corpus_tasks.model.observation import Findings, Observation
from corpus_tasks.model.reading import validated
from corpus_tasks.model.rules import NO_RULES
from corpus_tasks.model.settings import ReduceSettings, SubjectSettings
from corpus_tasks.reduce.reduction import Request, reduce_sample
from corpus_tasks.shrinking.bug import runs_to_tell_apart
from corpus_tasks.shrinking.target import deliver, work_folder_for
from corpus_tasks.shrinking.twin import write_twin
from corpus_tasks.stages.entries import observe_entry
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.subjects.subject import Subject
from corpus_tasks.twins.request import Twin

_CALL = Step("function", ("the function",))


@dataclass(frozen=True)
class _FunctionLauncher(HostLauncher):
    """Calls the function in place of its step, and starts any other step as a program."""

    function: Callable[[Path], object]

    def run(
        self,
        argv: Sequence[str],
        on_host: View,
        stdout: IO[bytes],
        stderr: IO[bytes],
        limits: Limits,
    ) -> int:
        if tuple(argv) != _CALL.argv:
            return HostLauncher.run(self, argv, on_host, stdout, stderr, limits)
        try:
            answer = self.function(on_host.file)
        except Exception as error:
            stdout.write(os.fsencode(f"{type(error).__name__}: {error}"))
            return 1
        stdout.write(os.fsencode(repr(answer) if answer else ""))
        return 0


class _Function(Subject):
    """A function's answer is a detection, and its exception is an error."""

    def steps(self, view: View) -> list[Step]:
        return [_CALL]

    def read(self, raw: RawOutput) -> Observation:
        findings, raised = Findings(), bool(raw.exit_codes[_CALL.name])
        if said := raw.masked(raw.text(f"{_CALL.name}.stdout")):
            (findings.error if raised else findings.detect)(said)
        return findings.observation(result=not raised)


def runner_of(function: Callable[[Path], object], folder: Path) -> SubjectRunner:
    """Return a runner whose subject is this function, and which keeps its files in `folder`."""
    build, subject = Build(id="function", kind="function"), _Function(SubjectSettings())
    launcher = _FunctionLauncher(folder, function)
    return SubjectRunner(build, subject, launcher, RawCache(folder / "raw"), folder / "scratch")


_Path = str | os.PathLike[str]
_Judge = Callable[[Path], object]


@overload
def shrink(
    source: _Path,
    target: _Path,
    function: _Judge,
    *,
    min_seconds: float = ...,
    max_runs: int = ...,
    twin: Literal[False] = ...,
) -> ClipEntry: ...


@overload
def shrink(
    source: _Path,
    target: _Path,
    function: _Judge,
    *,
    min_seconds: float = ...,
    max_runs: int = ...,
    twin: Literal[True],
) -> Twin: ...


def shrink(
    source: _Path,
    target: _Path,
    function: _Judge,
    *,
    min_seconds: float = 1,
    max_runs: int = 40,
    twin: bool = False,
) -> ClipEntry | Twin:
    """Write a short clip of `source` on which `function` does the same, and return its entry.

    The function gets a disposable copy under the source's name. It shows the bug by returning a
    true value, or by raising. If no clip makes it do the same, `target` is a copy of the source.

    With `twin`, write and return a generated file that holds nothing of the source, or raise.
    """
    source, target = Path(source).resolve(strict=True), Path(target).absolute()
    limits = {"min_seconds": min_seconds, "max_runs": max_runs}
    settings = validated(ReduceSettings, limits, "shrink")
    with work_folder_for(target) as folder:
        sample = HashedFile.of(source, source.name)
        runner = runner_of(function, folder)
        entry = observe_entry(runner, source.name, sample, fresh=True)
        if not (entry.detections or entry.error_shapes):
            raise CorpusError(
                f"{source}: the function neither raises nor returns a true value on it, so there "
                "is nothing to keep."
            )
        if twin and not runs_to_tell_apart(runner, sample, entry, folder):
            raise CorpusError(
                f"{source}: the function does the same on healthy files, so any file would pass "
                "for a twin. Make it tell the bug from other outcomes."
            )
        cut = Request(sample, entry, NO_RULES, settings, "", folder / "clip", keeps_faults=False)
        reduction = reduce_sample(runner, cut)
        if twin:
            return write_twin(runner, cut, reduction, target)
        deliver(reduction.clip, target)
    return reduction.entry
