"""Reads the files that people write by hand, with errors that name the place and the cure."""

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from corpus_tasks.errors import BadFile, did_you_mean
from corpus_tasks.messages import Message, PrivateText, joined

MAX_BYTES = 16 << 20

Model = TypeVar("Model", bound=BaseModel)

JSON_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({JSON_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({JSON_STRING})|,(?=\s*+[\]}}])")
# These replace pydantic's messages where those name a class.
_PLAINER = {"model_type": "it should hold keys, each with a value"}


class Handwritten(BaseModel):
    """A model of what users write. An unknown key is an error, unless it starts with `_` or `$`."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = cls.known_keys()
        for key in given if isinstance(given, dict) else ():
            if key not in known and not key.startswith(("_", "$")):
                raise ValueError(f"unknown key '{key}'. {did_you_mean(key, known)}")
        return given

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_true_for_one(cls, given: Any, read: Callable[[Any], Any]) -> Any:
        value = read(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise ValueError(f"it takes a number, not {str(given).lower()}")
        return value


def one_of(*words: str) -> Callable[[Any], Any]:
    """Return a validator that takes one of these words in any letter case."""

    def validate(given: Any) -> Any:
        if isinstance(given, str) and given.lower() not in words:
            raise ValueError(f"unknown word '{given}'. {did_you_mean(given, words)}")
        return given.lower() if isinstance(given, str) else given

    return validate


def read_toml(model: type[Model], content: bytes, shown: str, context: object = None) -> Model:
    return validated(model, _parsed(content, shown, tomllib.loads), shown, context)


def read_json(model: type[Model], content: bytes, shown: str) -> Model:
    """Read JSON that may have comments and trailing commas. An empty file counts as `{}`."""

    def parse(text: str) -> Any:
        return json.loads(plain_json(text).rstrip() or "{}", object_pairs_hook=_without_repeats)

    return validated(model, _parsed(content, shown, parse), shown)


def plain_json(text: str) -> str:
    """Return the text with comments and trailing commas as spaces, so that positions stay right."""

    def blank(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def validated(model: type[Model], value: Any, shown: str, context: object = None) -> Model:
    try:
        return model.model_validate(value, context=context)
    except ValidationError as invalid:
        lines = (Message("{file}: {fault}", file=shown, fault=each) for each in faults_in(invalid))
        raise BadFile(joined("\n", lines)) from None


def faults_in(invalid: ValidationError) -> list[Message]:
    """Return the first few faults, each with its place. Either may quote a private name."""
    faults = []
    for fault in invalid.errors()[:10]:
        message = _PLAINER.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        why = PrivateText(message, instead="it is not valid")
        faults.append(joined(": ", [*_place(fault["loc"]), why]))
    return faults


def _parsed(content: bytes, shown: str, parse: Callable[[str], Any]) -> Any:
    if len(content) > MAX_BYTES:
        raise BadFile(f"{shown}: larger than the limit of {MAX_BYTES >> 20} MB. Shorten it.")
    try:
        return parse(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadFile(f"{shown}: not UTF-8 text. Save it again, as UTF-8.") from None
    except RecursionError:
        raise BadFile(f"{shown}: nested far too deeply. Check its brackets.") from None
    except ValueError as error:
        raise BadFile(f"{shown}: {error}. Correct that, and run again.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and not key.startswith("_"):
            raise ValueError(f"the key '{key}' is there twice, so one would be ignored")
        found[key] = value
    return found


def _place(location: tuple[int | str, ...]) -> list[str]:
    steps = [Message(f"item {step + 1}") if isinstance(step, int) else step for step in location]
    return [joined(" > ", steps)] if steps else []
