"""Reads the facts about a Matroska file that only MKVToolNix reports.

On any other file its tools give up at once, so they are always run.
"""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from corpus_tasks.engine.launcher import Step
from corpus_tasks.engine.raw import RawOutput

CUES = "cues"

_IETF_LANGUAGE = re.compile(r"\|  \+ Language \(IETF BCP 47\): (.*)")


def matroska_steps(file: Path) -> tuple[Step, ...]:
    return (
        Step("identify", ("mkvmerge", "-J", str(file))),
        # mkvmerge silently leaves out a language tag that it does not accept.
        Step("elements", ("mkvinfo", str(file))),
        # Like a player, this looks for the cues through the seek head.
        Step(CUES, ("mkvextract", str(file), "cues", f"0:{os.devnull}")),
    )


@dataclass(frozen=True, slots=True)
class MatroskaFacts:
    """What MKVToolNix reports of a file's tags, cues and IETF languages."""

    has_tags: bool
    has_seek_index: bool
    ietf_languages: tuple[str | None, ...]  # by track

    @classmethod
    def read(cls, raw: RawOutput) -> Self:
        identified = json.loads(raw.text("identify.stdout"))
        tracks = identified.get("tracks", ())
        kinds = [track["type"] for track in tracks]
        accepted = [track["properties"].get("language_ietf") for track in tracks]
        # Cues are for the video track, so a first track of another kind need not have any.
        cues_are_for_another_track = (
            "video" in kinds[1:]
            and kinds[0] != "video"
            and "no cues for track" in raw.text(f"{CUES}.stdout")
        )
        return cls(
            has_tags=bool(identified.get("global_tags") or identified.get("track_tags")),
            has_seek_index=raw.exit_codes[CUES] in (0, 1) or cues_are_for_another_track,
            ietf_languages=tuple(_stored_ietf_languages(raw) or accepted),
        )


def _stored_ietf_languages(raw: RawOutput) -> list[str | None]:
    """Return each track's IETF tag as it is stored.

    The list is empty if the tracks come after the clusters, since mkvinfo stops at the first
    cluster.
    """
    languages: list[str | None] = []
    for line in raw.lines("elements.stdout"):
        if line == "| + Track":
            languages.append(None)
        elif languages and (tag := _IETF_LANGUAGE.fullmatch(line)):
            languages[-1] = tag[1]
    return languages
