"""Where a subject's programs run: on the host, or in a container."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from corpus_tasks.engine import process
from corpus_tasks.engine.supervision import Limits


@dataclass(frozen=True, slots=True)
class View:
    """One run's files, by the paths that its programs see."""

    media: Path  # holds the disposable copy, alone
    out: Path  # for logs, which are kept as raw output, or for a command's `{out}`
    config: Path  # the subject's settings; read-only in a container
    name: str  # the sample's base name

    @property
    def folders(self) -> tuple[Path, Path, Path]:
        return self.media, self.out, self.config

    @property
    def file(self) -> Path:
        return self.media / self.name

    @property
    def alias(self) -> Path:
        """A link to the file under a plain name with its extension, for tools that need one."""
        extension = self.name.rpartition(".")[2]
        plain = extension.isascii() and extension.isalnum() and len(extension) < 16
        return self.config / (f"corpus-sample.{extension}" if plain else "corpus-sample")


@dataclass(frozen=True, slots=True)
class Step:
    """One program of a run. Its output is kept as `NAME.stdout` and `NAME.stderr`."""

    name: str
    argv: tuple[str, ...]
    # Asked all along, with the folder of the logs. Once it is true, the step ends, and exits 0.
    enough: Callable[[Path], bool] | None = None


class Launcher(Protocol):
    def view(self, on_host: View) -> View:
        """The same files, as programs in this runner see them."""

    def run(
        self,
        argv: Sequence[str],
        on_host: View,
        stdout: IO[bytes],
        stderr: IO[bytes],
        limits: Limits,
    ) -> int:
        """The exit code, or minus the signal of a crash. Any other end raises `Incomplete`."""


@dataclass(frozen=True, slots=True)
class HostLauncher:
    cwd: Path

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
        return process.run(argv, stdout=stdout, stderr=stderr, limits=limits, cwd=self.cwd)
