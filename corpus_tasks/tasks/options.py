"""A task's options are the fields of a dataclass. This reads them, and describes them.

A value is taken as it is, so a file name may start with a dash or hold `=`.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import MISSING, Field, dataclass, field, fields
from pathlib import Path
from typing import Any, get_args, get_origin

from corpus_tasks.errors import WrongCall, did_you_mean

_RUN_OPTIONS = {"-a", "--always-execute", "-n", "--process", "-s", "--single"}


@dataclass(frozen=True, slots=True)
class NoOptions:
    pass


def option(
    help: str, default: Any = None, *, value: str = "", choices: tuple[str, ...] = ()
) -> Any:
    """`--name`. A `bool` is a flag, and a `tuple` may be repeated."""
    return field(default=default, metadata={"help": help, "value": value, "choices": choices})


def argument(help: str, default: Any = MISSING) -> Any:
    """A word after the task's name. A `tuple` takes all that are left."""
    return field(default=default, metadata={"help": help, "positional": True})


def read_options(task: str, kind: type, words: deque[str], started_in: Path) -> Any:
    """Takes this task's words off the front of `words`. What is left starts with another task."""
    values: dict[str, Any] = {}
    for part, text in _given(task, kind, words):
        value = True if part.type is bool else _convert(task, part, text, started_in)
        values[part.name] = (*values.get(part.name, ()), value) if _is_many(part) else value
    for part in fields(kind):
        if part.default is MISSING and part.name not in values:
            raise WrongCall(f"{task} needs {_synopsis(part)}: {part.metadata['help']}")
    return kind(**values)


def _given(task: str, kind: type, words: deque[str]) -> Iterator[tuple[Field[Any], str]]:
    flags = {_flag(part): part for part in fields(kind) if not _is_positional(part)}
    slots = deque(part for part in fields(kind) if _is_positional(part))
    literal = False
    while words and (slots or words[0].startswith("-")):
        word = words.popleft()
        flag, equals, attached = word.partition("=")
        if slots and (literal or not word.startswith("--")):
            yield slots[0] if _is_many(slots[0]) else slots.popleft(), word
        elif word == "--":
            literal = True
        elif flag not in flags:
            raise _unknown(task, flag, list(flags))
        elif flags[flag].type is bool and not equals:
            yield flags[flag], ""
        elif flags[flag].type is not bool and (equals or words):
            yield flags[flag], attached if equals else words.popleft()
        else:
            raise WrongCall(f"{task}: {flag} {'takes no' if equals else 'needs a'} value.")


def describe(task: str, summary: str, kind: type) -> Iterator[str]:
    slots = [part for part in fields(kind) if _is_positional(part)]
    words = [
        _synopsis(part) if part.default is MISSING else f"[{_synopsis(part)}]" for part in slots
    ]
    more = ["[OPTIONS]"] if len(slots) < len(fields(kind)) else []
    yield f"Usage: doit {' '.join([task, *more, *words])}\n\n{summary}."
    yield from _listed({_synopsis(part): part.metadata["help"] for part in fields(kind)})


def _listed(helps: dict[str, str]) -> Iterator[str]:
    from textwrap import fill

    width = max(map(len, helps), default=0)
    for index, (synopsis, text) in enumerate(helps.items()):
        line = fill(f"  {synopsis:{width}}  {text}", 80, subsequent_indent=" " * (width + 4))
        yield "\n" * (index == 0) + line


def _convert(task: str, part: Field[Any], text: str, started_in: Path) -> object:
    kinds = get_args(part.type) or (part.type,)
    if (choices := part.metadata.get("choices")) and text not in choices:
        raise WrongCall(f"{task}: {_flag(part)} cannot be '{text}'. {did_you_mean(text, choices)}")
    if Path in kinds:
        return started_in / Path(text).expanduser()
    if int in kinds and not text.isdecimal():
        raise WrongCall(f"{task}: {_flag(part)} takes a whole number, not '{text}'.")
    return int(text) if int in kinds else text


def _unknown(task: str, flag: str, known: list[str]) -> WrongCall:
    if flag in _RUN_OPTIONS:
        return WrongCall(f"{flag} is doit's own option, so it goes before '{task}'.")
    hint = did_you_mean(flag, known) if known else "It takes none."
    return WrongCall(f"{task} has no option {flag}. {hint}")


def _synopsis(part: Field[Any]) -> str:
    if _is_positional(part):
        return part.name.upper() + "..." * _is_many(part)
    value = "|".join(part.metadata["choices"]) or part.metadata["value"] or part.name.upper()
    return _flag(part) if part.type is bool else f"{_flag(part)} {value}"


def _flag(part: Field[Any]) -> str:
    return "--" + part.name.replace("_", "-")


def _is_positional(part: Field[Any]) -> bool:
    return "positional" in part.metadata


def _is_many(part: Field[Any]) -> bool:
    return get_origin(part.type) is tuple
