"""This module draws files that put traits together as no known file does.

Most faults of a tool need one trait or two to show. So of several random files, the one is taken
that has the most traits, and pairs of traits, that are new.
"""

import random
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from itertools import combinations as subsets
from typing import Any, NamedTuple

from synthetic.described.media_file import MediaFile
from synthetic.described.tracks import AudioTrack, VideoTrack
from synthetic.described.traits import FORMATS, TRAITS
from synthetic.errors import BadRecipe

_DRAWS_FOR_ONE = 8
_MOST_ADDED = 3
_SECONDS = 2
# idet sees combing at this size, and with this grain damage has something to break.
_PICTURE: dict[str, Any] = {"width": 160, "height": 96, "grain": 4}


class Combination(NamedTuple):
    traits: tuple[str, ...]  # The container and the two codecs come first.
    recipe: MediaFile


def combinations(seed: int, known: Iterable[Set[str]]) -> Iterator[Combination]:
    """Yield files, each with traits that none before it has together, nor any of the `known`."""
    chance = random.Random(seed)
    files = {frozenset(traits) for traits in known}
    seen = {part for traits in files for part in _ones_and_pairs(traits)}
    while True:
        draws = (_draw(chance) for _ in range(_DRAWS_FOR_ONE))
        lacking = [each for each in draws if not any(file >= {*each.traits} for file in files)]
        if not lacking:
            return
        best = max(lacking, key=lambda each: len(_ones_and_pairs(each.traits) - seen))
        files.add(frozenset(best.traits))
        seen |= _ones_and_pairs(best.traits)
        yield best


def _draw(chance: random.Random) -> Combination:
    name, (container, videos, audios) = chance.choice([*FORMATS.items()])
    video: Any = chance.choice(videos.split())
    audio: Any = chance.choice(audios.split())
    rate = 44_100 if container == "flv" else 48_000
    tracks = (VideoTrack(video, **_PICTURE), AudioTrack(audio, sample_rate=rate))
    recipe, added = MediaFile(container, tracks, seconds=_SECONDS), list[str]()
    wanted = chance.randint(1, _MOST_ADDED)
    for trait in chance.sample([*TRAITS], len(TRAITS)):
        with suppress(BadRecipe):
            recipe = TRAITS[trait](recipe)
            added.append(trait)
        if len(added) == wanted:
            break
    return Combination((name, video, audio, *sorted(added)), recipe)


def _ones_and_pairs(traits: Iterable[str]) -> set[tuple[str, ...]]:
    ordered = sorted(traits)
    return {*subsets(ordered, 1), *subsets(ordered, 2)}
