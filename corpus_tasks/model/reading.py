"""Reading the files that people write by hand, with messages that name the place and the cure."""

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from corpus_tasks.errors import BadFile, did_you_mean

MAX_BYTES = 16 << 20

Model = TypeVar("Model", bound=BaseModel)

JSON_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({JSON_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({JSON_STRING})|,(?=\s*+[\]}}])")


class Handwritten(BaseModel):
    """Base of what users write. An unknown key is an error, unless it starts with `_` or `$`."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known and not key.startswith(("_", "$")):
                raise ValueError(f"unknown key '{key}'. {did_you_mean(key, known)}")
        return given


def one_of(*words: str) -> Callable[[Any], Any]:
    """A validator that takes one of these words in any letter case."""

    def validate(given: Any) -> Any:
        if isinstance(given, str) and given.lower() not in words:
            raise ValueError(f"unknown word '{given}'. {did_you_mean(given, words)}")
        return given.lower() if isinstance(given, str) else given

    return validate


def read_toml(model: type[Model], content: bytes, shown: str) -> Model:
    return _read(model, content, shown, tomllib.loads)


def read_json(model: type[Model], content: bytes, shown: str) -> Model:
    """JSON, with comments and trailing commas. A file that holds nothing counts as `{}`."""

    def parse(text: str) -> Any:
        return json.loads(plain_json(text).rstrip() or "{}", object_pairs_hook=_without_repeats)

    return _read(model, content, shown, parse)


def plain_json(text: str) -> str:
    """Comments and trailing commas turned into spaces, so that every position stays right."""

    def blank(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def validated(model: type[Model], value: Any, shown: str) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as invalid:
        faults = [
            ": ".join([shown, *_place(fault["loc"]), fault["msg"].removeprefix("Value error, ")])
            for fault in invalid.errors()[:10]
        ]
        raise BadFile("\n".join(faults)) from None


def _read(model: type[Model], content: bytes, shown: str, parse: Callable[[str], Any]) -> Model:
    if len(content) > MAX_BYTES:
        raise BadFile(f"{shown}: larger than the limit of {MAX_BYTES >> 20} MB. Shorten it.")
    try:
        value = parse(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadFile(f"{shown}: not UTF-8 text. Save it again, as UTF-8.") from None
    except RecursionError:
        raise BadFile(f"{shown}: nested far too deeply. Check its brackets.") from None
    except ValueError as error:
        raise BadFile(f"{shown}: {error}. Correct that, and run again.") from None
    return validated(model, value, shown)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and not key.startswith("_"):
            raise ValueError(f"the key '{key}' is there twice, so one would be ignored")
        found[key] = value
    return found


def _place(location: tuple[int | str, ...]) -> list[str]:
    """Names in angle brackets only tell pydantic which model of a union to take."""
    steps = [f"item {step + 1}" if isinstance(step, int) else step for step in location]
    return [" > ".join(step for step in steps if not step.startswith("<"))] if steps else []
