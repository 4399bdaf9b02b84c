"""Judges one sample's candidates: builds each, runs the subject on it, and asks the gate."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import TimedOut
from corpus_tasks.media.inventory import Inventory, take_inventory
from corpus_tasks.media.tools import run_for_builder
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.twin_names import twin_name
from corpus_tasks.reduce.gate import Difference, gate
from corpus_tasks.reduce.runs import RUNS_TO_MEASURE, Runs
from corpus_tasks.reduce.trial import OutOfBudget
from corpus_tasks.subjects.subject import NoAnswer
from corpus_tasks.twins.damage_search import DamageSearch, Goal
from corpus_tasks.twins.decoding import HostDecoder
from corpus_tasks.twins.drafting import draft
from corpus_tasks.twins.facts import Facts, Header, content_of, header_of
from corpus_tasks.twins.labels import language_of
from corpus_tasks.twins.naming import telling_name
from corpus_tasks.twins.privacy import leaked, private_strings, subtitles_of
from corpus_tasks.twins.random_faults import RandomFaults
from corpus_tasks.twins.request import TwinRequest
from corpus_tasks.twins.scale import Scale
from corpus_tasks.twins.search import Trial
from synthetic import Builder, MediaFile, SyntheticError

_TOOL_SECONDS = 600


@dataclass
class Prover:
    """The object that does all the input and output of one sample's search for a twin."""

    request: TwinRequest
    runs: Runs
    folder: Path  # for the builder's files, so that none of another sample's can be mistaken

    @cached_property
    def facts(self) -> Facts:
        sample, clip = self.request.sample, self.request.clip
        return Facts(sample.name, self._header, content_of(self.runs.runner, clip or sample))

    def trials(self, scale: Scale) -> Iterator[Trial]:
        """Yield the trial of the draft at this scale, once for each damage that is found for it."""
        try:
            for recipe in self._damaged(draft(self.facts, scale)):
                yield self.trial(recipe)
        except SyntheticError as error:
            yield Trial(refusal=str(error).replace(str(self.folder), ""))

    def trial(self, recipe: MediaFile) -> Trial:
        self._require_budget()
        trial = replace(self.judge(self.built(recipe)), recipe=recipe)
        if self.request.tell:
            self.request.tell(f"{telling_name(recipe)}: {trial.why or 'exact'}")
        return trial

    def built(self, recipe: MediaFile) -> HashedFile:
        """Return the recipe's file, under the name that it would have as the twin."""
        file = HashedFile.of(self._builder.build(recipe), "", self.request.sample.timeout)
        return replace(file, name=self.request.name or twin_name(telling_name(recipe), file.digest))

    def judge(self, file: HashedFile) -> Trial:
        """Put a finished file through the gate, if its tracks are the sample's."""
        if differences := _track_differences(take_inventory(file.path), self._header.inventory):
            return Trial(refusal=f"the nearest file {' and '.join(differences)}")
        try:
            seen = self.observe(file)
        except (NoAnswer, TimedOut) as error:
            return Trial(refusal=f"the nearest file gets no answer from the subject: {error}")
        verdict = gate(self.runs.expected, seen, self.request.rules.accept)
        return Trial(file=file, verdict=verdict, has_wrong_damage=_is_in_errors(verdict.difference))

    def observe(self, file: HashedFile) -> Observation:
        if file.digest == self.request.sample.digest:  # As an empty file's is, but not its name.
            return self.runs.runner.observe(file, fresh=self.request.fresh)
        return self.runs.observe(file)

    def leaks(self, file: HashedFile, recipe: bytes) -> list[str]:
        """Return the sample's strings that a twin or its recipe holds."""
        request, header = self.request, self._header
        subtitles = subtitles_of(self.runs.runner, request.clip or request.sample, header)
        strings = private_strings(request.private_name or request.sample.name, header, subtitles)
        return leaked(strings, file.path.read_bytes(), recipe)

    def _damaged(self, recipe: MediaFile) -> Iterator[MediaFile]:
        goal = Goal.of(self.facts.content, self.runs.expected)
        decoder = HostDecoder(self.runs.runner, self._builder, recipe, self.folder)
        if not ((goal.errors or goal.is_cut_off) and recipe.tracks and decoder.packet_counts):
            yield recipe
            return
        faults = RandomFaults(recipe, decoder.packet_counts, goal.is_cut_off)
        for damage in DamageSearch(decoder, faults, goal):
            yield replace(recipe, faults=(*recipe.faults, *damage))

    def _require_budget(self) -> None:
        settings, runs = self.request.settings, self.runs
        # One run is held back for the winner's replay. Repeats count for less, or few are tried.
        if runs.count // (RUNS_TO_MEASURE if runs.suspects else 1) >= settings.max_runs - 1:
            raise OutOfBudget(f"max_runs ({settings.max_runs}) was reached")
        if runs.count and time.monotonic() > runs.deadline:
            raise OutOfBudget(f"max_minutes ({settings.max_minutes:g}) was reached")

    @cached_property
    def _header(self) -> Header:
        return header_of(self.runs.runner, self.request.sample)

    @cached_property
    def _builder(self) -> Builder:
        return Builder(self.folder, partial(run_for_builder, seconds=_TOOL_SECONDS))


def _track_differences(twin: Inventory, sample: Inventory) -> list[str]:
    """Return how a twin's container and tracks differ. Its attachments have other names."""
    twin, sample = (
        replace(each, attachments=(), languages=tuple(map(language_of, each.languages)))
        for each in (twin, sample)
    )
    if twin.container != sample.container:
        return [f"is {twin.container or 'unreadable'}, not {sample.container or 'unreadable'}"]
    lacking = _spoken(sample) - _spoken(twin)
    return twin.differences(sample) or [f"lacks {name}" for name in lacking]


def _spoken(inventory: Inventory) -> Counter[str]:
    pairs = zip(inventory.tracks, inventory.languages, strict=True)
    return Counter(f"{track.format} in {tag}" for track, tag in pairs if track.type != "Data")


def _is_in_errors(difference: Difference) -> bool:
    return bool(difference.shapes_missing or difference.shapes_extra)
