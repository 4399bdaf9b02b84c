"""Has doit run a call that has something to do, and works out its exit code."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from doit.cmd_run import Run

from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.errors import CorpusError, Exit, StoreDamaged, explained
from corpus_tasks.messages import Message
from corpus_tasks.tasks.calls import Call, named_by, no_such_task, read_calls, usage
from corpus_tasks.tasks.doit_commands import RunInOrder, execute
from corpus_tasks.tasks.graph import Graph, calls_needed_by
from corpus_tasks.tasks.performing import Performer, find_item
from corpus_tasks.tasks.registry import with_needs
from corpus_tasks.tasks.running import Invocation
from corpus_tasks.tasks.stamp import leave_stamp


def run_tasks(
    invocation: Invocation,
    options: list[str],
    words: list[str],
    values: Mapping[str, Any],
    stats: StatIndex | None,
) -> int:
    """Run these words. `options` are doit's own, and `values` what they say.

    With `stats`, a run that ends well leaves a stamp of all that it has looked at.
    """
    layout, own = invocation.layout, invocation.users_tasks
    if words and not own.has(words[0]) and {"--help", "-h"} & set(words):
        if not (found := named_by(words[0], layout.root, invocation.started_in)):
            raise no_such_task(words[0], own)
        invocation.terminal.say(usage(found[0]))
        return Exit.FINE
    given = read_calls(words or invocation.default_tasks, own, layout.root, invocation.started_in)
    for task in own.tasks if values["single"] else ():
        task.task_dep = [name for name in task.task_dep if name.startswith(f"{task.name}:")]
    users_tasks = own.needed_by(word for word in given if isinstance(word, str))
    named = [call for call in given if isinstance(call, Call)]
    calls = {call.name: call for call in (*calls_needed_by(users_tasks, own, layout.root), *named)}
    state = layout.private if users_tasks else None
    if not (calls or any(task.loader for task in users_tasks)):
        return execute(Run, [*options, *map(str, given)], users_tasks, own.config, state)

    view = {"always": values["always"], "threads": values["num_process"] or None}
    performer = Performer(
        layout, invocation.terminal, stats or StatIndex(), [*calls.values()], **view
    )
    performer.with_needs = not values["single"]
    performer.session.named = frozenset(call.name for call in named if words)
    graph = Graph(performer, users_tasks)
    code: int | None = Exit.NOT_DONE
    try:
        performer.start()
        _find_items(performer, () if users_tasks else named)
        argv = [*options, *_selection(given, performer)]
        doits = execute(RunInOrder, argv, [*graph.tasks(), *users_tasks], own.config, state)
        if graph.error:
            raise graph.error
        code = _finish(performer, given, users_tasks) or doits
        if stats and not (code or values["single"]):
            session, done = performer.session, with_needs(tuple(calls))
            leave_stamp(layout, done, performer.stats, session.summary, session.journal.reminders)
        return code
    except KeyboardInterrupt:
        code = None
        raise
    except (CorpusError, OSError) as error:
        return _own_exit_code(error, named, invocation)
    finally:
        performer.close(code)


def _find_items(performer: Performer, calls: Sequence[Call]) -> None:
    """Look up the files that were named, so that a typo is caught before hours of work."""
    for call in calls:
        if call.item is not None:
            find_item(performer.session, call)


def _own_exit_code(
    error: CorpusError | OSError, calls: Sequence[Call], invocation: Invocation
) -> int:
    """Print the error and return the code that a named task has for it. If none has, raise it."""
    for call in () if isinstance(error, StoreDamaged) else calls:
        hook = getattr(call.task.module, "exit_code_for", None)
        if code := hook and hook(error, call.options):
            invocation.terminal.warn(Message("error: {why}", why=explained(error)))
            return int(code)
    raise error


def _selection(given: Sequence[Call | str], performer: Performer) -> Iterator[str]:
    """Yield the words for doit, with each of the product's tasks after those that it needs."""
    selected = set[str]()  # doit stops reading at a task that it has met before.
    for each in given:
        if isinstance(each, str):
            yield each
            continue
        is_whole = each.item is None and performer.with_needs
        for name in with_needs((each.name,)) if is_whole else [each.name]:
            if name not in selected:
                selected.add(name)
                yield name


def _finish(performer: Performer, given: Sequence[Call | str], users_tasks: Sequence[Any]) -> int:
    """Conclude the call, and return the exit code of the product's tasks.

    doit stops at a file that could not be done. The product's later tasks go on with the others.
    """
    if performer.session.exit_code:
        for call in given:
            if isinstance(call, Call):
                performer.perform(call)
        performer.not_run += [
            task.name for task in users_tasks if task.name in given and not task.executed
        ]
    performer.conclude()
    return performer.session.exit_code
