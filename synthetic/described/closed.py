"""A closed value holds only bounded numbers, listed words, and other closed values.

Each field is checked against its annotation when the value is made. So no text and no bytes can get
into one, from Python or from JSON, and none asks for more than its bounds allow.
"""

from collections.abc import Set
from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, get_args, get_origin

from synthetic.errors import BadRecipe

_MOST_CHOICES_SHOWN = 40


@dataclass(frozen=True, slots=True)
class Between:
    """These are the bounds of a number, or of a tuple's length. Both are allowed."""

    low: float
    high: float


@dataclass(frozen=True, slots=True)
class OneOf:
    """These are the words that a `str` may be, where they are too many for a `Literal`."""

    words: Set[str]


class ByKind:
    """This marks a union whose members JSON tells apart by their field `kind`."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import Discriminator

        return handler.generate_schema(Annotated[source, Discriminator("kind")])


@dataclass(frozen=True, repr=False)
class Closed:
    """This is the base of closed values. A subclass is a frozen dataclass with `repr=False`."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    def __post_init__(self) -> None:
        for field in fields(self):
            label = f"{type(self).__name__}.{field.name}"
            object.__setattr__(
                self, field.name, _checked(field.type, getattr(self, field.name), label)
            )
        self.check()

    def check(self) -> None:
        """Raise `BadRecipe` if the fields, each of which is valid, do not go together."""

    def stated(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults, with the positional ones first."""
        ordered = sorted(fields(self), key=lambda field: field.kw_only is True)
        values = ((field, getattr(self, field.name)) for field in ordered)
        return {field.name: value for field, value in values if value != field.default}

    def __repr__(self) -> str:
        # This is the cache key. Without the defaults, a new field changes no older recipe's key.
        stated = ", ".join(f"{name}={value!r}" for name, value in self.stated().items())
        return f"{type(self).__name__}({stated})"


def _checked(hint: Any, value: Any, label: str) -> Any:
    """Return `value` in the one form that `hint` has for it, or raise `BadRecipe`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _limited(_checked(arguments[0], value, label), arguments[1], label)
    if origin in (Union, UnionType):
        if type(value) in arguments:
            return value
        if NoneType in arguments:
            return _checked(arguments[0], value, label)
    elif origin is Literal:
        return _limited(value, OneOf(frozenset(arguments)), label)
    elif origin is tuple:
        if type(value) in (tuple, list):
            return tuple(_checked(arguments[0], each, label) for each in value)
    elif type(value) is hint:
        return value
    elif hint is float and type(value) is int and abs(value) < 1 << 53:
        return float(value)
    raise BadRecipe(f"{label} cannot be of the type {type(value).__name__}")


def _limited(value: Any, limit: object, label: str) -> Any:
    """Return `value` if it is within the limit. No message repeats it, as it may be private."""
    if isinstance(limit, Between):
        number, must = (len(value), "have a length") if type(value) is tuple else (value, "be")
        if not limit.low <= number <= limit.high:
            raise BadRecipe(f"{label} must {must} from {limit.low:,} to {limit.high:,}")
    elif isinstance(limit, OneOf) and (type(value) not in (str, int) or value not in limit.words):
        few = len(limit.words) <= _MOST_CHOICES_SHOWN
        choices = ", ".join(map(str, sorted(limit.words))) if few else "the listed words"
        raise BadRecipe(f"{label} must be one of {choices}")
    return value
