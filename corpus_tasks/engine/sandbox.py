"""Runs a list of steps on a disposable copy of one file, and gathers what they leave."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.launcher import Launcher, Step, View
from corpus_tasks.engine.raw import HUNG, RawOutput
from corpus_tasks.engine.side_by_side import side_by_side
from corpus_tasks.engine.space import complains_of_space, ran_out, was_short
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import Incomplete, TimedOut

# A subject stuck in a printing loop must not fill the disk before its time is up.
MAX_OUTPUT_BYTES = 16 << 30


class Program(Protocol):
    """The steps to run on a file, and the settings files that they need."""

    @property
    def config(self) -> Mapping[str, bytes]:
        """Return the files to put into `View.config`, by relative path."""

    def steps(self, view: View) -> Sequence[Step]: ...


@contextmanager
def run_on_copy(
    program: Program,
    launcher: Launcher,
    provide: Callable[[Path], object],
    *,
    name: str,
    scratch: Path,
    limits: Limits,
    after: Callable[[View], None] | None = None,
    original: Path | None = None,
) -> Iterator[RawOutput]:
    """Yield the output of `program` on the copy that `provide` makes, for this block only.

    With `original`, that file is mounted read-only over the copy, which may then be empty.
    """
    with scratch_folder(scratch) as folder:
        on_host = replace(folders_in(folder, name), original=original)
        prepare(on_host, program)
        try:
            provide(on_host.file)
        finally:
            # If the copy filled the disk, the runs beside it must learn of that.
            _guard_disk(on_host.out.parent, time.monotonic())
        on_host.alias.symlink_to(launcher.view(on_host).file)
        yield run_steps(program, launcher, on_host, limits, after)


def folders_in(folder: Path, name: str) -> View:
    """Return where a run that works in this folder has its files."""
    return View(folder / "media", folder / "raw" / "out", folder / "config", name)


def prepare(on_host: View, program: Program) -> None:
    for folder in on_host.folders:
        folder.mkdir(parents=True, exist_ok=True)
    for relative, content in program.config.items():
        path = on_host.config / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o755)


def run_steps(
    program: Program,
    launcher: Launcher,
    on_host: View,
    limits: Limits,
    after: Callable[[View], None] | None = None,
) -> RawOutput:
    """Run the steps in prepared folders, and return their output. Logs go beside `on_host.out`.

    `after` sees the folders just as the steps left them.
    """
    folder, view = on_host.out.parent, launcher.view(on_host)
    started = time.monotonic()
    limits = replace(limits, started=started, guard=partial(_guard_disk, folder, started))
    steps = program.steps(view)
    exit_codes = {step.name: HUNG for step in steps}
    with suppress(TimedOut) if limits.may_hang else nullcontext():
        for step in steps:
            exit_codes[step.name] = _run_step(launcher, on_host, step, limits)
    _guard_disk(folder, started)
    if after:
        after(on_host)
    for path in list(folder.rglob("*")):
        if path.is_symlink():
            path.unlink()
        elif path.is_file() and _mentions_full_disk(path) and was_short(folder, started):
            raise _disk_full(folder)
    return RawOutput(folder, view, exit_codes, round(time.monotonic() - limits.started, 3))


def _run_step(launcher: Launcher, on_host: View, step: Step, limits: Limits) -> int:
    if step.instead:
        run = partial(side_by_side, partial(_run_step, launcher, on_host), limits)
        return step.instead(on_host.out.parent, run)
    with (
        (on_host.out.parent / f"{step.name}.stdout").open("wb") as stdout,
        (on_host.out.parent / f"{step.name}.stderr").open("wb") as stderr,
    ):
        return launcher.with_environment(dict(step.environment)).run(
            step.argv, on_host, stdout, stderr, limits
        )


def _guard_disk(folder: Path, since: float) -> None:
    if ran_out(folder, since):
        raise _disk_full(folder)
    if sum(log.stat().st_size for log in folder.glob("*.std*")) > MAX_OUTPUT_BYTES:
        raise Incomplete(
            f"the subject printed more than {MAX_OUTPUT_BYTES >> 30} GB. "
            "Make it quieter, or skip the sample with a rule."
        )


def _mentions_full_disk(log: Path) -> bool:
    tail = b""
    with log.open("rb") as stream:
        while chunk := stream.read(1 << 20):
            text, tail = tail + chunk, chunk[-32:]
            if complains_of_space(text):
                return True
    return False


def _disk_full(folder: Path) -> Incomplete:
    return Incomplete(
        f"the disk that holds {folder.parent.parent} is full, or nearly so. Free some space, "
        "or set `scratch` under [paths] in corpus.toml to a roomier folder."
    )
