"""The model of reduction-rules.json, which holds the user's rules for single samples."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from corpus_tasks.errors import BadFile, did_you_mean
from corpus_tasks.model.methods import Method
from corpus_tasks.model.reading import Handwritten, one_of
from corpus_tasks.model.shapes import SIGNATURES
from corpus_tasks.model.value import Names
from corpus_tasks.model.windows import Window, merged

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")


def _seconds(given: Any) -> Any:
    if isinstance(given, bool) or (isinstance(given, str) and ":" in given):
        if not (clock := _CLOCK.fullmatch(str(given).strip())):
            raise ValueError(f'\'{given}\' is not a time. Write 560, "9:20" or "1:09:20.5".')
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
    return given


Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0)]


class _Rule(Handwritten):
    note: str = Field(
        default="", exclude=True, description="For people. Changing it rebuilds nothing."
    )


class Region(_Rule):
    """A window to try before any search."""

    start: Seconds
    end: Seconds

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end <= self.start:
            raise ValueError(f"the end ({self.end:g}) must come after the start ({self.start:g})")
        return self


class Accept(_Rule):
    """The most by which a clip may differ from its sample."""

    method: Annotated[Method | None, BeforeValidator(one_of(*Method))] = None
    state_missing: Names = ()
    state_extra: Names = ()
    detections_missing: Names = ()
    signatures_missing: Names = ()
    warnings_missing: Names = ()
    shapes_missing: Names = ()

    @field_validator("signatures_missing")
    @classmethod
    def _known_classes(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in set(names) - set(SIGNATURES):
            raise ValueError(f"unknown class '{name}'. {did_you_mean(name, SIGNATURES)}")
        return names


class Substitute(_Rule):
    """A synthetic fixture to stand in for the sample, if the gate agrees."""

    fixture: str


class Timeout(_Rule):
    """The longest time that the subject may take on the sample."""

    seconds: Annotated[Seconds, Field(gt=0)]


class Skip(_Rule):
    """A rule that leaves the sample out, with the reason why."""

    reason: str = Field(min_length=1)


@dataclass(frozen=True, slots=True)
class SampleRules:
    """All the rules for one sample."""

    regions: tuple[Region, ...] = ()
    accept: Accept | None = None
    substitute: Substitute | None = None
    timeout: Timeout | None = None
    skip: Skip | None = None

    @property
    def windows(self) -> tuple[Window, ...]:
        return merged(Window(region.start, region.end) for region in self.regions)

    def meaning(self) -> object:
        """Return the parts of the rules that a clip depends on, without notes and layout."""
        return self.windows, *(
            rule and rule.model_dump() for rule in (self.accept, self.substitute)
        )


NO_RULES = SampleRules()

Regions = Annotated[
    tuple[Region, ...],
    BeforeValidator(
        lambda given: given if isinstance(given, list) else [given],
        json_schema_input_type=Region | list[Region],
    ),
]


class Rules(Handwritten):
    """The rules file. Each section maps a sample's relative path, or its base name, to a rule."""

    version: Literal[1] = Field(default=1, alias="schema")
    regions: dict[str, Regions] = Field(default_factory=dict)
    accept: dict[str, Accept] = Field(default_factory=dict)
    substitute: dict[str, Substitute] = Field(default_factory=dict)
    timeout: dict[str, Timeout] = Field(default_factory=dict)
    skip: dict[str, Skip] = Field(default_factory=dict)

    @field_validator(*SampleRules.__slots__, mode="before")
    @classmethod
    def _drop_comments(cls, given: Any) -> Any:
        """Drop comments. A sample's name may start with `_` too, but its rule is not text."""
        if not isinstance(given, dict):
            return given
        return {key: rule for key, rule in given.items() if not _is_comment(key, rule)}

    def resolve(self, samples: Collection[str], shown: str) -> "ResolvedRules":
        by_sample: dict[str, SampleRules] = {}
        absent = []
        finder = NameFinder(samples)
        for section in SampleRules.__slots__:
            for key, rule in getattr(self, section).items():
                place = f"{shown}: {section} > {key}"
                match finder.find(key):
                    case []:
                        absent.append(f"{place}: no such sample, so this rule is not used.")
                    case [name] if not getattr(by_sample.get(name), section, None):
                        by_sample[name] = replace(by_sample.get(name, NO_RULES), **{section: rule})
                    case [name]:
                        raise BadFile(f"{place}: a second rule for {name}. Keep one of them.")
                    case [first, second, *_]:
                        raise BadFile(f"{place}: fits {first} and {second}. Write the whole path.")
        return ResolvedRules(by_sample, tuple(absent))


# Any other key in a rules file may be a sample's name.
OWN_KEYS = frozenset(Rules.known_keys()).union(
    *(rule.known_keys() for rule in _Rule.__subclasses__())
)


@dataclass(frozen=True, slots=True)
class ResolvedRules:
    """The rules, matched to the samples that exist."""

    by_sample: Mapping[str, SampleRules]
    absent: tuple[str, ...]  # a message for each rule that fits no sample

    def of(self, name: str) -> SampleRules:
        return self.by_sample.get(name, NO_RULES)


class NameFinder:
    """An index that finds samples by a typed relative path or base name, in any Unicode form."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    def find(self, typed: str) -> list[str]:
        bare = _plain(typed).removeprefix("./").removeprefix("full/")
        return self.find_path(typed) or self.find_path(bare) or self._spellings.get(bare, [])

    def find_path(self, typed: str) -> list[str]:
        return [typed] if typed in self._names else self._spellings.get("/" + _plain(typed), [])

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """Return the names, keyed by base name and by path with a slash in front."""
        spellings = defaultdict(list)
        for name in sorted(self._names):
            plain = _plain(name)
            spellings["/" + plain].append(name)
            spellings[plain.rpartition("/")[2]].append(name)
        return spellings


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _is_comment(key: str, value: Any) -> bool:
    lines = value if isinstance(value, list) else [value]
    return key.startswith("_") and all(isinstance(line, str) for line in lines)
