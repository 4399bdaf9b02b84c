"""The groups that the page shows: lists of files under a heading, which can be folded away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["bad", "warn", "plain", "good"]  # the worst first


@dataclass(frozen=True, slots=True)
class SideBySide:
    """Two frames of a changed output, as addresses. One is empty if there is no such frame."""

    caption: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class Item:
    """One file in a group, with the reason why it is there."""

    name: str
    why: str = ""
    frames: Sequence[SideBySide] = ()


@dataclass(frozen=True, slots=True)
class RowGroup:
    """A list of files under a heading, with advice on what to do."""

    tone: Tone
    title: str
    items: Sequence[Item]
    advice: str = ""  # the product's own words; `backticks` mark code
    lines: Sequence[str] = ()  # what these files have in common
