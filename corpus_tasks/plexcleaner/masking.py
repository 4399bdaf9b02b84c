"""Replaces a file's path in messages with a placeholder, before anything else reads them.

A name may hold any of the log's separators and phrases. PlexCleaner changes its extension as it
works, and its tools change more, so each known spelling is tried before a guess at where it ends.
"""

import json
import re
from collections.abc import Callable
from functools import partial

from corpus_tasks.model.shapes import FILE

_UP_TO_A_SEPARATOR = r""".*?(?=['"](?:[\s.,:]|$)|: | \| |$)"""


def path_mask(path: str) -> Callable[[str], str]:
    folder, slash, name = path.rpartition("/")
    stem = folder + slash + (name.rpartition(".")[0] if "." in name else name)
    choices = [_any_spelling(path) + r"(?![\w.]*\w)", _any_spelling(stem) + r"\.\w+"]
    if folder:
        choices.append(_any_spelling(folder + slash) + _UP_TO_A_SEPARATOR)
    choices += [f"(?<='){re.escape(piece)}(?=')" for piece in _stray_arguments(path)]
    return partial(re.compile("|".join(choices), re.MULTILINE).sub, FILE)


def _any_spelling(path: str) -> str:
    # PlexCleaner does not escape quotes on its tools' command lines, so they get none.
    given = {path, path.replace('"', "")}
    in_json = {json.dumps(text, ensure_ascii=False)[1:-1] for text in given}
    on_one_line = {re.sub(r"[\x00-\x1f]", " ", text.replace("\n", " | ")) for text in given}
    spellings = sorted(given | in_json | on_one_line, key=lambda text: (-len(text), text))
    return f"(?:{'|'.join(map(re.escape, spellings))})"


def _stray_arguments(path: str) -> list[str]:
    """Return the extra arguments into which a path splits if it has a space between quotes."""
    parts = path.split('"')
    parts[1::2] = [quoted.replace(" ", "\0") for quoted in parts[1::2]]
    return [piece for piece in "".join(parts).split("\0")[1:] if piece]
