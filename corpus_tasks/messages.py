"""Text that knows which of its parts are the product's own words.

Where names must not be shown, as in a CI log, only the templates of messages are trusted. Any plain
string is taken for private, so text that nobody marked is hidden rather than leaked.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Self

# Gives what may be shown in place of a string that is not known to be safe.
Hide = Callable[[str], str]


class Message(str):
    """A string made from a safe template, and from values that may be private.

    The template must hold nothing that came from a sample, its name, its rules or a run on it.
    """

    template: str
    values: Mapping[str, object]

    def __new__(cls, template: str = "", /, **values: object) -> Self:
        message = super().__new__(cls, template.format_map(values) if values else template)
        message.template, message.values = template, values
        return message

    def __str__(self) -> Self:
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:
        return (self.template,), dict(self.values)

    def redacted(self, hide: Hide) -> str:
        """Return the text, with each value that is a plain string passed through `hide`."""
        shown = {name: redact(value, hide) for name, value in self.values.items()}
        return self.template.format_map(shown) if shown else self.template


class PrivateText(Message):
    """Free text, such as a tool's complaint, with a safe sentence to show in its place."""

    def __new__(cls, text: str, /, *, instead: str) -> Self:
        message = str.__new__(cls, text)
        message.template, message.values = instead, {}
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:
        return (self[:],), {"instead": self.template}


def public(text: str) -> Message:
    """Return the text as one that anyone may see. A message stays as private as it is."""
    return text if isinstance(text, Message) else Message(text)


def redact(value: object, hide: Hide) -> object:
    """Return what may be shown of a value. Numbers and the product's own enums stay."""
    if isinstance(value, Message):
        return value.redacted(hide)
    return value if isinstance(value, int | float | Enum) or value == "" else hide(str(value))


def joined(separator: str, parts: Iterable[str]) -> Message:
    """Return the parts as one message, in which each stays as safe or as private as it was."""
    values = {f"part{place}": part for place, part in enumerate(parts)}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)


def counted(count: int, noun: str) -> Message:
    """Return a count with its noun, as in "1 clip" or "1,200 clips"."""
    return Message(f"{count:,} {noun}{'' if count == 1 else 's'}")
