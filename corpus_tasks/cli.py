"""The `corpus-tasks` command: `init`, and in a workspace whatever `doit` does there."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from corpus_tasks.errors import CorpusError, Exit, WrongCall, exit_code_of, explained
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal

_USAGE = """\
Usage: corpus-tasks init [DIR]    make DIR, or this folder, a workspace
       corpus-tasks demo [DIR]    walk through it all on synthetic samples, in DIR or ./corpus
       corpus-tasks [TASK]...     in a workspace or with CORPUS_DIR set, the same as `doit`
       corpus-tasks list          show the tasks"""


def main() -> int:
    terminal = Terminal()
    try:
        return _dispatch(sys.argv[1:], terminal)
    except (CorpusError, OSError) as error:
        terminal.warn(f"error: {explained(error)}")
        return exit_code_of(error)


def _dispatch(argv: Sequence[str], terminal: Terminal) -> int:
    match argv:
        case ["-h" | "--help"] | ["init" | "demo", "-h" | "--help"]:
            terminal.say(_USAGE)
        case ["--version"]:
            from importlib.metadata import version

            terminal.say(f"corpus-tasks {version('corpus-tasks')}")
        case ["init" | "demo", *folder] if len(folder) > 1 or "".join(folder).startswith("-"):
            raise WrongCall(f"{argv[0]} takes one folder at most.\n{_USAGE}")
        case ["demo", *folder]:
            from corpus_tasks.tasks.demo import demo

            return demo(Layout(Path(*folder or ["corpus"]).resolve()), terminal)
        case ["init", *folder]:
            from corpus_tasks.tasks.init import init

            for line in init(Layout(Path(*folder).resolve())):
                terminal.say(line)
        case _:
            return _run_task(argv)
    return Exit.FINE


def _run_task(argv: Sequence[str]) -> int:
    from corpus_tasks.tasks import app

    layout = Layout(Path(os.environ.get("CORPUS_DIR", ".")))
    only_reads = {"list", "help", "--help"} & set(argv)
    if not (only_reads or layout.settings.exists() or layout.full.exists()):
        raise WrongCall(f"{layout.root.resolve()} is no workspace. `corpus-tasks init` makes one.")
    return app.main(layout.root, argv, {}, Path.cwd())
