"""A task's options are the fields of a dataclass, which click reads and describes.

Several tasks share one command line, so this module first finds where a task's words end. A value
is taken as it is, so a file name may start with a dash or hold `=`.
"""

from collections import deque
from dataclasses import MISSING, Field, dataclass, field, fields
from pathlib import Path
from typing import Any, get_args, get_origin

import click

from corpus_tasks.errors import WrongCall, did_you_mean
from corpus_tasks.workspace.builds import Choice

_RUN_OPTIONS = {"-a", "--always-execute", "-n", "--process", "-s", "--single"}


@dataclass(frozen=True, slots=True)
class NoOptions:
    pass


def option(
    help: str, default: Any = None, *, value: str = "", choices: tuple[str, ...] = ()
) -> Any:
    """Return the field for `--name`. A `bool` is a flag, and a `tuple` may be repeated."""
    return field(default=default, metadata={"help": help, "value": value, "choices": choices})


def argument(help: str, default: Any = MISSING) -> Any:
    """Return the field for a word after the task's name. A `tuple` takes all that are left."""
    return field(default=default, metadata={"help": help, "positional": True})


@dataclass(frozen=True)
class BuildOptions:
    """The options of every task that runs the build under test."""

    tag: str | None = option("Use this tag of the image, for this call.")
    image: str | None = option("Use this image, for this call.")
    no_pull: bool = option("Use the copy of the image that is here.", False)

    def choice(self, mode: str | None = None) -> Choice:
        return Choice(self.tag, self.image, self.no_pull, mode)


def read_options(task: str, kind: type, words: deque[str], started_in: Path) -> Any:
    """Take this task's words off the front of `words`, and return its options."""
    command = _command(task, "", kind, started_in)
    try:
        values = command.make_context(task, _own_words(command, words)).params
    except click.NoSuchOption as error:
        raise _unknown(task, error.option_name, command) from None
    except click.UsageError as error:
        raise WrongCall(f"{task}: {error.format_message()} See `doit help {task}`.") from None
    return kind(**{name: value for name, value in values.items() if value is not None})


def describe(task: str, summary: str, kind: type) -> str:
    """Return a task's help."""
    arguments = (
        f"{p.name.upper()}: {p.metadata['help']}" for p in fields(kind) if _is_positional(p)
    )
    command = _command(task, "\n\n".join([f"{summary}.", *arguments]), kind, Path())
    return command.get_help(click.Context(command, info_name=f"doit {task}", terminal_width=80))


def _own_words(command: click.Command, words: deque[str]) -> list[str]:
    """Take words until the next task's name, and return the options before the arguments."""
    valued = {p.opts[0] for p in command.params if isinstance(p, click.Option) and not p.is_flag}
    counts = [p.nargs for p in command.params if isinstance(p, click.Argument)]
    slots = len(words) if -1 in counts else len(counts)
    options: list[str] = []
    arguments: list[str] = []
    literal = False
    while words and ((is_free := len(arguments) < slots) or words[0].startswith("-")):
        word = words.popleft()
        if is_free and (literal or not word.startswith("--")):
            arguments.append(word)
        elif word == "--":
            literal = True
        elif word in valued and not words:
            raise WrongCall(f"{command.name}: {word} needs a value.")
        else:
            options += [word, words.popleft()] if word in valued else [word]
    return [*options, "--", *arguments]


def _command(task: str, help: str, kind: type, started_in: Path) -> click.Command:
    parameters = [_parameter(part, started_in) for part in fields(kind)]
    return click.Command(task, params=parameters, help=help, add_help_option=False)


def _parameter(part: Field[Any], started_in: Path) -> click.Parameter:
    kinds, is_many = get_args(part.type) or (part.type,), get_origin(part.type) is tuple
    convert: Any = click.IntRange(0) if int in kinds else click.UNPROCESSED
    if choices := part.metadata.get("choices"):
        convert = click.Choice(choices)
    elif Path in kinds:
        convert = lambda text: started_in / Path(text).expanduser()  # noqa: E731
    if _is_positional(part):
        required = part.default is MISSING
        return click.Argument(
            [part.name], type=convert, nargs=-1 if is_many else 1, required=required
        )
    flag, help = "--" + part.name.replace("_", "-"), part.metadata["help"]
    if part.type is bool:
        return click.Option([flag], is_flag=True, help=help)
    value = part.metadata["value"] or (None if choices else part.name.upper())
    return click.Option([flag], type=convert, multiple=is_many, metavar=value, help=help)


def _unknown(task: str, flag: str, command: click.Command) -> WrongCall:
    if flag in _RUN_OPTIONS:
        return WrongCall(f"{flag} is doit's own option, so it goes before '{task}'.")
    known = [each.opts[0] for each in command.params if isinstance(each, click.Option)]
    hint = did_you_mean(flag, known) if known else "It takes none."
    return WrongCall(f"{task} has no option {flag}. {hint}")


def _is_positional(part: Field[Any]) -> bool:
    return "positional" in part.metadata
