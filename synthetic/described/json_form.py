"""This module writes a `MediaFile` as JSON and reads it back. Defaults are left out.

Users commit these texts, so a field's name, meaning and default never change within a schema.
"""

import json
from functools import cache
from typing import Any

from synthetic.described.closed import Closed
from synthetic.described.media_file import MediaFile
from synthetic.errors import BadRecipe

SCHEMA = 1
_LONGEST_TEXT = 1 << 20


def to_json(recipe: MediaFile) -> str:
    """Return the recipe's text, with a line for each field, track and fault."""
    lines = []
    for name, value in {"schema": SCHEMA, **recipe.stated()}.items():
        if name in ("tracks", "faults"):
            text = "[\n" + ",\n".join(f"    {_dumped(each)}" for each in value) + "\n  ]"
        else:
            text = _dumped(value)
        lines.append(f'  "{name}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_json(text: str | bytes) -> MediaFile:
    """Return the recipe that a text holds, or raise `BadRecipe`. The text may be a stranger's."""
    from pydantic import ValidationError

    if len(text) > _LONGEST_TEXT:
        raise BadRecipe("it is too long to be a recipe")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadRecipe(f"it is not JSON: {error}") from None
    if not isinstance(fields, dict) or fields.pop("schema", None) != SCHEMA:
        raise BadRecipe(f'it needs "schema": {SCHEMA}. A higher one needs a newer corpus-tasks')
    try:
        recipe: MediaFile = _adapter().validate_json(json.dumps(fields), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadRecipe(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    return recipe


def _dumped(value: object) -> str:
    return json.dumps(value, default=_fields)


def _fields(value: Closed) -> dict[str, object]:
    kind = getattr(value, "kind", None)
    return ({"kind": kind} if kind else {}) | value.stated()


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(MediaFile)
