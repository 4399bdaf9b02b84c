"""The command line of a workspace, whether it is reached as `doit` or as `corpus-tasks`."""

import gc
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import doit
from doit.loader import load_tasks

from corpus_tasks.errors import CorpusError, Exit, StoreDamaged, WrongCall, exit_code_of, explained
from corpus_tasks.messages import Message
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.tasks.doit_commands import without_loader_options
from corpus_tasks.tasks.running import Context, run

_USAGES = {
    "list": "doit list [--status]\n\nShow the tasks.",
    "info": "doit info TASK\n\nSay what this task would rebuild, and why.",
    "forget": "doit forget [TASK]...\n\nMake the next run redo these tasks, past the cache.",
    "clean": "doit clean [--dry-run] [TASK]...\n\nDelete what can be made again, never a sample.",
}
_NOT_HERE = {
    "ignore": "To leave a sample out, give it a `skip` rule.",
    "reset-dep": "Freshness goes by content, so there is nothing to reset.",
    "strace": "`doit explain PATH` shows the command that a subject runs.",
}


class _Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def take_over(root: Path, namespace: Mapping[str, object]) -> NoReturn:
    """Ends a dodo file: runs the command that doit was given, and exits.

    doit has already dropped every argument that holds `=`, and cannot be told that a run exits 2
    after its other files went on. So its commands are run anew from here, on `sys.argv`.
    """
    started_in = Path(doit.get_initial_workdir() or ".")
    sys.exit(main(root, sys.argv[1:], namespace, started_in))


def main(root: Path, argv: Sequence[str], namespace: Mapping[str, object], started_in: Path) -> int:
    terminal = Terminal()
    _end_on_signals()
    # A run makes many small objects that last. Looking through them for cycles is time lost.
    gc.set_threshold(50_000)
    try:
        others = load_tasks(namespace, allow_delayed=False)
        context = Context(Layout(root.resolve()), terminal, others, started_in.resolve())
        try:
            return _dispatch(context, without_loader_options(argv))
        except StoreDamaged as damage:
            terminal.warn(f"{damage} What it held is being worked out again.")
            return _dispatch(context, without_loader_options(argv))
    except (CorpusError, OSError) as error:
        terminal.warn(Message("error: {why}", why=explained(error)))
        return exit_code_of(error)
    except _Signalled as interruption:
        terminal.warn(Message("Interrupted. What had finished is kept: run again to go on."))
        return 128 + interruption.number


def _dispatch(context: Context, argv: list[str]) -> int:
    match argv:
        case ["help" | "--help" | "-h"]:
            return _dispatch(context, ["list"])
        case ["help", name] | [name, "--help" | "-h"] if name in _USAGES:
            context.terminal.say(f"Usage: {_USAGES[name]}")
            return Exit.FINE
        case ["help", task] if all(task != other.name for other in context.others):
            return run(context, [task, "--help"])
        case ["help", task]:
            return _dispatch(context, ["list", task])
        case ["info", *tasks]:
            return run(context, ["status", *tasks])
        case ["list" | "forget" | "clean" as name, *rest]:
            from corpus_tasks.tasks.upkeep import keep_up

            return keep_up(context, name, rest)
        case [name, *_] if name in _NOT_HERE:
            raise WrongCall(f"`doit {name}` does nothing in this workspace. {_NOT_HERE[name]}")
        case ["run", *rest]:
            return run(context, rest)
    return run(context, argv)


def _end_on_signals() -> None:
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(number: int, _: object) -> None:
        # A second Ctrl-C must not cut the cleaning up short.
        for ending in endings:
            signal.signal(ending, lambda *_: None)
        raise _Signalled(number)

    for ending in endings:
        # Under nohup, a closed terminal is not meant to end the run.
        if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, interrupt)
