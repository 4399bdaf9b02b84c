"""The `corpus-tasks` command: `init`, `shrink`, and in a workspace whatever `doit` does there."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from corpus_tasks.errors import CorpusError, Exit, WrongCall, exit_code_of, explained
from corpus_tasks.model.layout import Layout, require_workspace
from corpus_tasks.report.terminal import Terminal

_USAGE = """\
Usage: corpus-tasks shrink FILE -o OUT -- COMMAND... {file}
                                  make a small file on which COMMAND shows the same bug
       corpus-tasks init [DIR]    make DIR, or this folder, a workspace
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
        case ["shrink", *words]:
            from corpus_tasks.tasks.shrink import shrink

            return shrink(words, terminal)
        case ["help", "shrink"]:
            return _dispatch(["shrink", "--help"], terminal)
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
    if not {"list", "help", "--help"} & set(argv):
        require_workspace(layout)
    dodo = layout.root / "dodo.py"
    if dodo.is_file() and b"take_over" in dodo.read_bytes():
        from doit.doit_cmd import DoitMain
        from doit.loader import get_module

        DoitMain().process_args(argv)  # It keeps NAME=VALUE for `doit.get_var`.
        get_module(str(dodo.absolute()))  # As under doit, the file takes over from here.
    return app.main(layout.root, argv, {}, Path.cwd())
