"""Launchers, which run a subject's programs either on the host or in a container."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Protocol

from corpus_tasks.engine import process
from corpus_tasks.engine.read_only import with_read_only_mount
from corpus_tasks.engine.supervision import Limits


@dataclass(frozen=True, slots=True)
class View:
    """The folders and the sample of one run, by the paths that its programs see."""

    media: Path  # holds the disposable copy, alone
    out: Path  # for logs, which are kept as raw output, or for a command's `{out}`
    config: Path  # the subject's settings; read-only in a container
    name: str  # the sample's base name
    original: Path | None = None  # on the host: the file to mount read-only in place of a copy

    @property
    def folders(self) -> tuple[Path, Path, Path]:
        return self.media, self.out, self.config

    @property
    def file(self) -> Path:
        return self.media / self.name

    @property
    def alias(self) -> Path:
        """Return the path of a link to the file with a plain name, for tools that need one."""
        extension = self.name.rpartition(".")[2]
        plain = extension.isascii() and extension.isalnum() and len(extension) < 16
        return self.config / (f"corpus-sample.{extension}" if plain else "corpus-sample")


@dataclass(frozen=True, slots=True)
class Step:
    """One program of a run. Its output is kept as `NAME.stdout` and `NAME.stderr`."""

    name: str
    argv: tuple[str, ...]
    # If given, this takes the place of `argv`: it writes the same logs, and returns the exit code.
    # It gets the folder of the logs so far, and a function that runs steps side by side.
    instead: "Callable[[Path, RunSteps], int] | None" = None
    # These variables are not part of a build's id, so they must change nothing but its speed.
    environment: tuple[tuple[str, str], ...] = ()


RunSteps = Callable[[Sequence[Step]], list[int]]


class Launcher(Protocol):
    """Something that runs a program on one run's files."""

    def view(self, on_host: View) -> View:
        """Return the same files by the paths that this launcher's programs see."""

    def with_environment(self, environment: Mapping[str, str]) -> "Launcher":
        """Return a launcher whose programs get these variables too."""

    def run(
        self,
        argv: Sequence[str],
        on_host: View,
        stdout: IO[bytes],
        stderr: IO[bytes],
        limits: Limits,
    ) -> int:
        """Return the exit code, or minus the signal of a crash. Other ends raise `Incomplete`."""


@dataclass(frozen=True, slots=True)
class HostLauncher:
    """A launcher that runs each program as a process on this machine."""

    cwd: Path
    environment: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    def with_environment(self, environment: Mapping[str, str]) -> Launcher:
        return replace(self, environment=environment)

    def view(self, on_host: View) -> View:
        return on_host

    def run(
        self,
        argv: Sequence[str],
        on_host: View,
        stdout: IO[bytes],
        stderr: IO[bytes],
        limits: Limits,
    ) -> int:
        if on_host.original:
            argv = with_read_only_mount(argv, on_host.original, on_host.file)
        return process.run(
            argv,
            stdout=stdout,
            stderr=stderr,
            limits=limits,
            cwd=self.cwd,
            environment=self.environment,
        )
