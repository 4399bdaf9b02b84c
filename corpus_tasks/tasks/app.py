"""The command line of a workspace, whether it is reached as `doit` or as `corpus-tasks`."""

import gc
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import doit

from corpus_tasks.engine.supervision import stop_everything
from corpus_tasks.errors import CorpusError, Exit, StoreDamaged, WrongCall, exit_code_of, explained
from corpus_tasks.messages import Message
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.tasks.doit_commands import without_loader_options
from corpus_tasks.tasks.running import Invocation, run
from corpus_tasks.tasks.users_tasks import UsersTasks, run_rest_of_dodo

_USAGES = {
    "list": "doit list [--all] [--status]\n\nShow the tasks. --all adds one for each file.",
    "info": "doit info TASK\n\nSay what this task would rebuild, and why.",
    "forget": "doit forget [TASK]...\n\nMake the next run redo these tasks, past the cache.",
    "clean": "doit clean [--dry-run] [TASK]...\n\nDelete what can be made again, never a sample.",
}
_NOT_HERE = {
    "ignore": "To leave a sample out, give it a `skip` rule.",
    "reset-dep": "Freshness goes by content, so there is nothing to reset.",
    "strace": "`doit explain PATH` shows the command that a subject runs.",
}


class Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def take_over(root: Path, namespace: dict[str, object]) -> NoReturn:
    """Run the command that doit was given, with the calling dodo file's own tasks, and exit.

    doit has already dropped every argument that holds `=`, and cannot be told that a run exits 2
    after its other files went on. So its commands are run anew from here, on `sys.argv`.
    """
    if (caller := sys._getframe(1)).f_globals is namespace:
        run_rest_of_dodo(namespace, caller.f_lineno)
    started_in = Path(doit.get_initial_workdir() or ".")
    sys.exit(main(root, sys.argv[1:], namespace, started_in))


def main(root: Path, argv: Sequence[str], namespace: Mapping[str, object], started_in: Path) -> int:
    """Run a command in the workspace at `root`, and return its exit code."""
    terminal, words = Terminal(), without_loader_options(argv)
    end_on_signals()
    # A run makes many small objects that last. Looking through them for cycles is time lost.
    gc.set_threshold(50_000)

    def attempt() -> int:
        own = UsersTasks.load(namespace, allow_delayed=not (words and words[0] in _USAGES))
        return _dispatch(
            Invocation(Layout(root.resolve()), terminal, own, started_in.resolve()), words
        )

    try:
        try:
            return attempt()
        except StoreDamaged as damage:
            terminal.warn(Message(f"{damage} What it held is being worked out again."))
            return attempt()
    except (CorpusError, OSError) as error:
        terminal.warn(Message("error: {why}", why=explained(error)))
        return exit_code_of(error)
    except Signalled as interruption:
        stop_everything()
        terminal.warn(Message("Interrupted. What had finished is kept: run again to go on."))
        return 128 + interruption.number


def _dispatch(invocation: Invocation, argv: list[str]) -> int:
    match argv:
        case ["help" | "--help" | "-h"]:
            return _dispatch(invocation, ["list"])
        case ["help", name] | [name, "--help" | "-h"] if name in _USAGES:
            invocation.terminal.say(f"Usage: {_USAGES[name]}")
            return Exit.FINE
        case ["help", task]:
            is_users = invocation.users_tasks.has(task)
            return _dispatch(invocation, ["list", task] if is_users else [task, "--help"])
        case ["list"]:
            from corpus_tasks.tasks.listing import list_tasks

            return list_tasks(invocation)
        case [name, *rest] if name in _USAGES:
            from corpus_tasks.tasks.upkeep import keep_up

            return keep_up(invocation, name, rest)
        case [name, *_] if name in _NOT_HERE:
            raise WrongCall(f"`doit {name}` does nothing in this workspace. {_NOT_HERE[name]}")
        case ["run", *rest]:
            return run(invocation, rest)
    return run(invocation, argv)


def end_on_signals() -> None:
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(number: int, _: object) -> None:
        # A second Ctrl-C must not cut the cleaning up short.
        for ending in endings:
            signal.signal(ending, lambda *_: None)
        raise Signalled(number)

    for ending in endings:
        # Under nohup, a closed terminal is not meant to end the run.
        if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, interrupt)
