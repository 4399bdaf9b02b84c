"""Runs a host subject afresh, and lets those runs decide which of its cached ones are trusted.

A fresh run is cached apart at first, since it may be the first of a new generation.
"""

import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress

from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message, counted
from corpus_tasks.model.differences import behave_alike
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.generations import generations_of
from corpus_tasks.subjects.lab import Lab, Specimen, raw_key

_UNREVIEWED = "unreviewed"
_DISTRUSTED = (
    "The files that identify the build are unchanged, yet on {files} it no longer does what it "
    "did. So its cached runs are not trusted any more."
)


def lab_for_fresh_runs(workspace: Workspace, blueprint: Blueprint) -> Lab:
    """Return the lab whose runs `review` takes over. An image is all there is to its build."""
    lab = workspace.builds.lab(blueprint)
    return lab if blueprint.image else lab.in_generation(_UNREVIEWED)


def review(
    workspace: Workspace, blueprint: Blueprint, seen: Mapping[Specimen, Observation]
) -> None:
    """Hold fresh runs against the cached ones, and then cache them in the generation that fits."""
    if blueprint.image or not seen:
        return
    lab = workspace.builds.lab(blueprint)
    if departing := [file for file in seen if _agrees(lab, file, seen[file]) is False]:
        previous = generations_of(blueprint.build.id, workspace.memory).previous
        # A library that was broken and is mended again must not cost every sample another run.
        if previous is not None and _fits(lab.in_generation(previous), seen, departing):
            workspace.builds.trust(blueprint, previous)
        else:
            distrust(workspace, blueprint)
            files = counted(len(departing), "file")
            workspace.journal.note(Message(_DISTRUSTED, files=files))
    unreviewed = lab.in_generation(_UNREVIEWED)
    for file in seen:
        if raw := unreviewed.raw(file):
            lab.cache.put(raw_key(file, blueprint.build), raw)


def distrust(workspace: Workspace, blueprint: Blueprint) -> None:
    """Start a new generation, so that no run of this build so far is used again."""
    workspace.builds.trust(blueprint, secrets.token_hex(8))


def _fits(lab: Lab, seen: Mapping[Specimen, Observation], departing: Iterable[Specimen]) -> bool:
    """Return whether this generation explains every departure, and no run departs from it."""
    agreement = {file: _agrees(lab, file, seen[file]) for file in seen}
    return False not in agreement.values() and all(agreement[file] for file in departing)


def _agrees(lab: Lab, file: Specimen, seen: Observation) -> bool | None:
    """Return whether the cached run did the same, or None if there is none that can be read."""
    with suppress(CorpusError):
        if cached := lab.cached(file):
            return behave_alike(cached, seen)
    return None
