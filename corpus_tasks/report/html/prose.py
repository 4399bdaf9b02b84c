"""Finds the code in the product's messages, which mark it with backticks."""

import re
from collections.abc import Iterable

from markupsafe import Markup


class Prose:
    """A reader of messages. A backtick in one of the given names is text, and marks nothing."""

    def __init__(self, names: Iterable[str]) -> None:
        with_backticks = sorted((name for name in names if "`" in name), key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, with_backticks), "`([^`]+)`"]))

    def parts(self, message: str) -> list[str]:
        """Return the message in parts, of which every second is code."""
        parts, done = [], 0
        for found in self._pattern.finditer(message):
            if found[1]:
                parts += [message[done : found.start()], found[1]]
                done = found.end()
        return [*parts, message[done:]]

    def markup(self, message: str) -> Markup:
        parts = enumerate(self.parts(message))
        return Markup().join(
            Markup("<code>{}</code>").format(part) if place % 2 else part for place, part in parts
        )
