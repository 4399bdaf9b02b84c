"""Runs a user's command as a subject, and makes sure that what it shows is the file's doing."""

import os
import wave
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.errors import CorpusError, TimedOut
from corpus_tasks.model.build import Build
from corpus_tasks.model.observation import Findings, Observation
from corpus_tasks.reduce.gate import gate
from corpus_tasks.shrinking.error_lines import error_lines
from corpus_tasks.stages.control import last_lines, write_test_pattern
from corpus_tasks.subjects.command import Command, CommandSettings
from corpus_tasks.subjects.runner import HANG, SubjectRunner


class _AnyErrors(Command):
    """A command that has no patterns, and whose errors are the lines that look like errors."""

    def _match_patterns(self, raw: RawOutput, findings: Findings) -> None:
        ((step, code),) = raw.exit_codes.items()
        stdout, stderr = (map(raw.masked, raw.lines(f"{step}.std{end}")) for end in ("out", "err"))
        # The runner keeps a crash's last words.
        for line in error_lines(stdout, stderr, failed=code > 0):
            findings.error(line)


def runner_of(settings: CommandSettings, folder: Path) -> SubjectRunner:
    """Return a runner that starts the command in the current folder, with its files in `folder`."""
    return SubjectRunner(
        Build(id="command", kind="command"),
        (Command if settings.errors else _AnyErrors)(settings),
        HostLauncher(Path.cwd()),
        RawCache(folder / "raw"),
        folder / "scratch",
        hang_after=settings.hang_after,
    )


def require_bug(runner: SubjectRunner, sample: HashedFile, seen: Observation) -> None:
    """Raise unless the command shows something on the file that there is to keep."""
    if seen.error_shapes or HANG in seen.state:
        return
    if patterns := runner.subject.settings.errors:
        raise CorpusError(
            f"no line of the command's output matches {' or '.join(map(repr, patterns))}. It is a "
            f"regular expression, so write \\[ for [ and \\( for (. {_said(runner, sample)}"
        )
    if seen.result:
        raise CorpusError(
            "the command shows nothing wrong on this file: it exits with 0, and no line looks like "
            "an error. Give the line that shows the bug as --errors PATTERN. If the bug is a wrong "
            f"result, run a script that checks the result and fails. {_said(runner, sample)}"
        )


def runs_to_tell_apart(
    runner: SubjectRunner, sample: HashedFile, seen: Observation, folder: Path
) -> int | None:
    """Return how many runs it took to find a healthy file that differs, or None if none does.

    The first has the file's own format. A bug may be in just that, so a second is of another.
    """
    for runs, control in enumerate(_healthy_files(folder, sample.name), start=1):
        try:
            if not gate(seen, runner.observe(control)).grade:
                return runs
        except TimedOut:
            return runs
    return None


def require_told_apart(
    runner: SubjectRunner, sample: HashedFile, seen: Observation, folder: Path
) -> int:
    """Raise if the command does the same on healthy files. Return how many runs that took."""
    if runs := runs_to_tell_apart(runner, sample, seen, folder):
        return runs
    cure = (
        "Give it longer with --hang-after, and check that it does not wait for input."
        if HANG in seen.state
        else "Check its flags, and that no file that it writes is there already. If this is the "
        "bug, make the command say more, or give the line that only this file causes as --errors."
    )
    raise CorpusError(
        f"the command does the same on healthy files ({', '.join(seen.state)}), so the file is not "
        f"the cause. {cure} {_said(runner, sample)}"
    )


def absent_paths(words: Sequence[str]) -> set[str]:
    """Return the words of a command that name no file yet. One that does later is an output."""
    return {word for word in words if not os.path.lexists(word)}


def require_repeatable(
    runner: SubjectRunner, sample: HashedFile, seen: Observation, written: Sequence[str]
) -> None:
    """Raise if the files that the first run wrote get in the way of a second."""
    if not gate(seen, runner.replay(sample)).grade:
        raise CorpusError(
            f"the command wrote {written[0]}, and does something else now that it is there. Remove "
            f"it, and have the command write to {{out}}/{Path(written[0]).name}: {{out}} is a new, "
            "empty folder on every run."
        )


def _healthy_files(folder: Path, name: str) -> Iterator[HashedFile]:
    pattern, silence = folder / f"healthy{Path(name).suffix}", folder / "silence"
    with suppress(OSError):  # ffmpeg cannot write every format.
        write_test_pattern(pattern)
    if pattern.exists():
        yield HashedFile.of(pattern, name)
    with wave.open(str(silence), "wb") as sound:
        sound.setparams((1, 2, 48000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 48000))
    yield HashedFile.of(silence, name)


def _said(runner: SubjectRunner, file: HashedFile) -> str:
    lines = last_lines(raw) if (raw := runner.raw(file)) else []
    return "\n  ".join(["Its last lines were:", *lines]) if lines else "It printed nothing."
