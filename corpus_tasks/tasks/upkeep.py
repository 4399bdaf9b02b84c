"""`doit list`, `info`, `forget` and `clean`. None of them touches a sample.

The product's tasks are looked after here, through the store. The user's own go to doit's commands.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from typing import Any

from corpus_tasks.engine.lock import locked
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.errors import Exit
from corpus_tasks.tasks import status
from corpus_tasks.tasks.calls import Call, item_name, named_by, no_such_task
from corpus_tasks.tasks.doit_commands import ProductTask, split_options
from corpus_tasks.tasks.graph import calls_needed_by
from corpus_tasks.tasks.listing import COMMANDS, run_command
from corpus_tasks.tasks.performing import find_item
from corpus_tasks.tasks.registry import TASKS, TaskSpec, with_needs
from corpus_tasks.tasks.running import Invocation
from corpus_tasks.tasks.session import Session
from corpus_tasks.tasks.stamp import valid_stamp
from corpus_tasks.workspace.workspace import Workspace


def keep_up(invocation: Invocation, name: str, argv: Sequence[str]) -> int:
    """Run one of these commands, and return its exit code."""
    layout, own = invocation.layout, invocation.users_tasks
    values, words = split_options(COMMANDS[name], argv)
    options = [*argv[: len(argv) - len(words)]]
    changes = name in ("forget", "clean")
    dry = not changes or bool(values.get("dryrun"))
    session = Session(
        layout, invocation.terminal, lambda journal: Workspace.at(layout, journal, dry=dry)
    )
    if name == "list":
        return _list(invocation, session, argv, values, words)
    is_all = values.get("forget_all") or values.get("cleanall")
    chosen = [*TASKS, *own.by_name] if is_all else words or invocation.default_tasks
    theirs = [word for word in chosen if own.has(word)]
    ours = [_named(invocation, word) for word in chosen if not own.has(word)]
    if values.get("forget_sub") or values.get("cleandep") or (name == "clean" and not words):
        needs = with_needs(tuple(task.name for task, item in ours if item is None))
        ours = [*dict.fromkeys([*((TASKS[each], None) for each in reversed(needs)), *ours])]
    with locked(layout.private) if changes else nullcontext(), ExitStack() as ending:
        ending.callback(session.close_view)
        if changes:
            layout.stamp.unlink(missing_ok=True)
            session.workspace.scratch.tidy()
        for task, typed in ours:
            item = typed and find_item(session, Call.of(task, typed))
            if name == "info":
                _describe(session, task, item)
            if name == "clean":
                _clean(session, task, item)
            if name == "forget" or (values.get("cleanforget") and not dry):
                _forget(session, task, item)
    if not theirs:
        return Exit.FINE
    return run_command(invocation, name, [*options, *theirs], _with_stand_ins(invocation))


def _named(invocation: Invocation, word: str) -> tuple[TaskSpec, str | None]:
    if not (found := named_by(word, invocation.layout.root, invocation.started_in)):
        raise no_such_task(word, invocation.users_tasks)
    return found


def _describe(session: Session, task: TaskSpec, item: str | None) -> None:
    if item is None:
        session.note(f"{task.name}: {task.summary}.")
        if task.has_items:
            session.note(f"status: {'run' if _reasons(session, task) else 'up-to-date'}")
        if task.target:
            session.note(f"targets: {task.target}")
        status.show(session, with_needs((task.name,)))
        return
    why = _reasons(session, task).get(item)
    session.note(f"{item_name(task, item)}\nstatus: {f'run ({why})' if why else 'up-to-date'}")
    if target := task.module.target(session, item):
        session.note(f"targets: {target}")


def _clean(session: Session, task: TaskSpec, item: str | None) -> None:
    verb = "would remove" if session.workspace.dry else "removed"
    remove: Any = getattr(task.module, "clean", lambda *_: [])
    for shown in remove(session, [item] if item else []):
        session.note(f"{task.name} - {verb} {shown}")


def _forget(session: Session, task: TaskSpec, item: str | None) -> None:
    for stage in task.forgets:
        session.workspace.store.forget(stage, item)
    session.note(f"forgetting {item_name(task, item) if item else task.name}")


def _list(
    invocation: Invocation,
    session: Session,
    argv: Sequence[str],
    values: Mapping[str, Any],
    words: list[str],
) -> int:
    own, stats = invocation.users_tasks, StatIndex()
    named = {word: _named(invocation, word) for word in words if not own.has(word)}
    with_items = [task for task, item in named.values() if item]
    with_items += [task for task in TASKS.values() if task.has_items and values["subtasks"]]
    tasks = []
    for task in TASKS.values():
        items = _item_tasks(session, task, bool(values["status"])) if task in with_items else []
        uptodate = [values["status"] and _is_up_to_date(session, task, stats)]
        names = [item.name for item in items]
        tasks += [
            ProductTask(task.name, None, doc=task.summary, uptodate=uptodate, task_dep=names),
            *items,
        ]
    spelt = {
        word: item_name(task, find_item(session, Call.of(task, item))) if item else task.name
        for word, (task, item) in named.items()
    }
    options = argv[: len(argv) - len(words)]
    return run_command(
        invocation, "list", [*options, *(spelt.get(w, w) for w in words)], [*tasks, *own.tasks]
    )


def _is_up_to_date(session: Session, task: TaskSpec, stats: StatIndex) -> bool:
    if valid_stamp(session.layout, with_needs((task.name,)), stats):
        return True
    return task.has_items and not _reasons(session, task)


def _item_tasks(session: Session, task: TaskSpec, with_status: bool) -> list[Any]:
    due = _reasons(session, task) if with_status else {}
    return [
        ProductTask(
            item_name(task, item),
            None,
            doc=task.module.target(session, item),
            uptodate=[item not in due],
            subtask_of=task.name,
        )
        for item in task.module.items(session)
    ]


def _reasons(session: Session, task: TaskSpec) -> dict[str, str]:
    """Return why each of a task's stale files would be made."""
    if task.name != "synth" and not session.workspace.builds.reference_is_known:
        return dict.fromkeys(task.module.items(session), "no build is pinned yet")
    needs_entries = "catalog:full" in task.needs
    waiting = [stale.name for stale in session.catalog.stale()] if needs_entries else []
    due = task.module.due(session, Call.of(task).options)
    return dict.fromkeys(waiting, "its entry is stale") | {stale.name: stale.why for stale in due}


def _with_stand_ins(invocation: Invocation) -> list[Any]:
    """Return the user's tasks, with an empty task for each of the product's that they depend on."""
    own = invocation.users_tasks
    needed = {call.name for call in calls_needed_by(own.tasks, own, invocation.layout.root)}
    return [*(ProductTask(name, None) for name in needed), *own.tasks]
