"""Orders the accepted files so that a regression shows as early as it can.

First come the files that changed most lately, and then the cheapest set that shows all that the
accepted build does. The set follows from the baseline, so it does not vary with a machine's load.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from corpus_tasks.check.baseline import as_side
from corpus_tasks.check.compare import compare
from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.parts import PartFiles
from corpus_tasks.engine.store import Result
from corpus_tasks.model.cover import cheapest_cover
from corpus_tasks.model.differences import findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.output_traits import traits_of_outputs
from corpus_tasks.workspace.workspace import Workspace

_STAGE, _NAME = "changed", "lately"
# A broken build may have changed every file, each in its own way.
_MOST_LATELY = 4
# Each of these takes a subject about as long as all the rest of a run on a tiny file.
_BYTES, _SECONDS, _ENCODED_PIXELS = 5e6, 200, 2e7
_UNKNOWN_BYTES = 1_000_000


class Order(NamedTuple):
    """The names of the files to run, in their order."""

    first: list[str]  # what `check --quick` runs
    rest: list[str]


def likeliest_first(corpus_files: CorpusFiles, parts: Sequence[PartFiles]) -> Order:
    """Return the order in which to run the accepted files of these parts."""
    entries = {name: part.accepted[name] for part in parts for name in part.runnable()}
    sizes = {name: size for part in parts for name, size in part.sizes().items()}
    cost = {name: cost_of(entries[name], sizes.get(name, _UNKNOWN_BYTES)) for name in entries}
    groups = (
        sorted((name for name in group if name in cost), key=cost.__getitem__)
        for group in _changed_lately(corpus_files)
    )
    alike = [group for group in groups if group]
    lately = [*dict.fromkeys(group[0] for group in alike)][:_MOST_LATELY]
    anchored = [anchor.file for anchor in corpus_files.anchors if anchor.file in entries]
    kept = dict.fromkeys([*lately, *anchored])
    cover = cheapest_cover({name: all_shown_by(entries[name]) for name in entries}, cost, kept)
    # Most of a subject's code is in what it does to a file, and not in what it says of one.
    deeds = {name: _done_to_file(entries[name]) for name in cover}
    first = dict.fromkeys([*kept, *cheapest_cover(deeds, cost, kept), *cover])
    # The dearest of the others go first, so that none starts when the other threads are done.
    others = [*(name for group in alike for name in group), *sorted(cost, key=lambda n: -cost[n])]
    return Order([*first], [name for name in dict.fromkeys(others) if name not in first])


def note_changed(workspace: Workspace, groups: Iterable[Collection[str]]) -> None:
    """Remember which files a check saw change alike, unless it saw none."""
    if changed := [sorted(group) for group in groups if group]:
        workspace.store.commit(_STAGE, _NAME, Result("", json.dumps(changed).encode()))


def all_shown_by(seen: Observation) -> set[str]:
    """Return a run's findings, and each kind of thing that the subject did to the file."""
    # With the first word, a baseline that has no finding at all still gets one file run.
    return {"run", *map(str, findings_in(seen)), *_done_to_file(seen)}


def cost_of(seen: Observation, size: int) -> float:
    """Return an estimate of how long the subject takes on a file, in runs on a tiny one."""
    cost = 1 + size / _BYTES
    for media in (media for output in seen.outputs or () for media in output.media):
        cost += (media.seconds or 0) / _SECONDS
        for track in media.tracks:
            width, _, height = track.size.partition("x")
            if track.copied == 0 and width.isdigit() and height.isdigit():
                cost += int(width) * int(height) * (track.packets or 0) / _ENCODED_PIXELS
    return cost * seen.runs


def _done_to_file(seen: Observation) -> set[str]:
    return {*seen.state, *traits_of_outputs(seen.outputs or ())}


def _changed_lately(corpus_files: CorpusFiles) -> Iterator[Collection[str]]:
    """Yield the files that changed alike when a check last saw any, then at the last accept."""
    if stored := corpus_files.workspace.store.latest(_STAGE, _NAME):
        yield from json.loads(stored.value)
    if previous := corpus_files.baselines.private.previous:
        before, now = as_side(previous), as_side(corpus_files.accepted)
        moved = {n: e for n, e in now.observations.items() if e != before.observations.get(n)}
        comparison = compare(before, replace(now, observations=moved))
        yield from (group.files for group in comparison.decisions)
        yield (*comparison.added, *comparison.replaced)
