"""Adds to a rules file by inserting text, so that its comments, order and layout all stay."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence

from corpus_tasks.model.reading import JSON_STRING, plain_json, read_json
from corpus_tasks.model.rules import Rules
from corpus_tasks.model.windows import Window

_TOKEN = re.compile(rf"({JSON_STRING})(\s*:\s*{{)?|[{{}}]")


def with_regions(content: bytes, regions: Mapping[str, Sequence[Window]], shown: str) -> bytes:
    """Return the file's content with these regions first in its `regions` section."""
    read_json(Rules, content, shown)
    text = content.decode("utf-8-sig")
    if not plain_json(text).strip():
        text += '\n{\n  "schema": 1\n}\n' if text else '{\n  "schema": 1\n}\n'
    members = ",".join(f"\n    {_member(name, windows)}" for name, windows in regions.items())
    plain = plain_json(text)
    if at := _inside_regions(plain):
        addition, closing = members, "\n  "
    else:
        at, addition, closing = plain.index("{") + 1, f'\n  "regions": {{{members}\n  }}', "\n"
    addition += closing if plain[at:].lstrip().startswith("}") else ","
    if "\r\n" in text:
        addition = addition.replace("\n", "\r\n")
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    edited = mark + (text[:at] + addition + text[at:]).encode(errors="backslashreplace")
    read_json(Rules, edited, shown)  # Never write what could not be read back.
    return edited


def _member(name: str, windows: Sequence[Window]) -> str:
    rules = [{"start": start, "end": end, "note": "located"} for start, end in windows]
    return f"{json.dumps(name, ensure_ascii=False)}: {json.dumps(rules if rules[1:] else rules[0])}"


def _inside_regions(plain: str) -> int | None:
    """Return the position just after the brace that opens the top-level `regions`, if any."""
    depth = 0
    for token in _TOKEN.finditer(plain):
        if depth == 1 and token[2] and json.loads(token[1]) == "regions":
            return token.end()
        depth += token[0].endswith("{") - (token[0] == "}")
    return None
