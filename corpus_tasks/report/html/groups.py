"""A list of files under a heading, which folds away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["bad", "warn", "plain", "good"]  # the worst first


@dataclass(frozen=True, slots=True)
class Item:
    name: str
    why: str = ""


@dataclass(frozen=True, slots=True)
class Group:
    tone: Tone
    title: str
    items: Sequence[Item]
    advice: str = ""  # the product's own words; `backticks` mark code
    lines: Sequence[str] = ()  # what these files have in common
