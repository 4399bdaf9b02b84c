"""Judges one sample's candidates: builds each, runs the subject on it, and asks the gate."""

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
from corpus_tasks.reduce.budget import require_budget
from corpus_tasks.reduce.gate import gate
from corpus_tasks.reduce.runs import Runs
from corpus_tasks.subjects.subject import NoAnswer
from corpus_tasks.twins.candidates import Candidate, Judged, Refused
from corpus_tasks.twins.damage_search import DamageGoal, DamageSearch
from corpus_tasks.twins.decoding import HostDecoder
from corpus_tasks.twins.drafting import draft
from corpus_tasks.twins.facts import SampleFacts, SampleHeader, content_of, header_of
from corpus_tasks.twins.labels import language_of
from corpus_tasks.twins.naming import telling_name
from corpus_tasks.twins.privacy import leaked, private_strings, subtitles_of
from corpus_tasks.twins.random_faults import RandomFaults
from corpus_tasks.twins.request import TwinRequest
from corpus_tasks.twins.scale import Scale
from synthetic import Builder, MediaFile, SyntheticError, to_json

_TOOL_SECONDS = 600


@dataclass
class TwinProver:
    """The object that does all the input and output of one sample's search for a twin."""

    request: TwinRequest
    runs: Runs
    folder: Path  # for the builder's files, so that none of another sample's can be mistaken

    @cached_property
    def facts(self) -> SampleFacts:
        sample, clip = self.request.sample, self.request.clip
        return SampleFacts(sample.name, self._header, content_of(self.runs.runner, clip or sample))

    @cached_property
    def goal(self) -> DamageGoal:
        return DamageGoal.of(self.facts.content, self.runs.expected)

    def candidates(self, scale: Scale) -> Iterator[Candidate]:
        """Yield the draft at this scale as it is judged, once for each damage that is found."""
        try:
            for recipe in self._damaged(draft(self.facts, scale)):
                yield self.try_out(recipe)
        except SyntheticError as error:
            yield Refused(str(error).replace(str(self.folder), ""))

    def try_out(self, recipe: MediaFile) -> Candidate:
        require_budget(self.runs, self.request.settings)
        candidate = self.judge(self.built(recipe), to_json(recipe).encode())
        if self.request.tell:
            self.request.tell(f"{telling_name(recipe)}: {candidate.why or 'exact'}")
        return candidate

    def built(self, recipe: MediaFile) -> HashedFile:
        """Return the recipe's file, under the name that it would have as the twin."""
        file = HashedFile.of(self._builder.build(recipe), "", self.request.sample.timeout)
        return replace(file, name=self.request.name or twin_name(telling_name(recipe), file.digest))

    def judge(self, file: HashedFile, recipe: bytes) -> Candidate:
        """Put a finished file through the gate, if its tracks are the sample's."""
        if differences := _track_differences(take_inventory(file.path), self._header.inventory):
            return Refused(f"the nearest file {' and '.join(differences)}")
        try:
            seen = self.observe(file)
        except (NoAnswer, TimedOut) as error:
            return Refused(f"the nearest file gets no answer from the subject: {error}")
        return Judged(file, recipe, gate(self.runs.expected, seen, self.request.rules.accept))

    def observe(self, file: HashedFile) -> Observation:
        if file.digest == self.request.sample.digest:  # As an empty file's is, but not its name.
            return self.runs.runner.observe(file, fresh=self.request.fresh)
        return self.runs.observe(file)

    def leaks(self, twin: Judged) -> list[str]:
        """Return the sample's strings that a twin or its recipe holds."""
        request, header = self.request, self._header
        subtitles = subtitles_of(self.runs.runner, request.clip or request.sample, header)
        name = request.private_name or request.sample.name
        strings = private_strings(name, header, subtitles, self._builder.tools.versions)
        return leaked(strings, twin.file.path.read_bytes(), twin.recipe)

    def _damaged(self, recipe: MediaFile) -> Iterator[MediaFile]:
        decoder = HostDecoder(self.runs.runner, self._builder, recipe, self.folder)
        if not (self.goal.needs_damage and recipe.tracks and decoder.packet_counts):
            yield recipe
            return
        faults = RandomFaults(recipe, decoder.packet_counts, self.goal.is_cut_off)
        for damage in DamageSearch(decoder, faults, self.goal):
            yield replace(recipe, faults=(*recipe.faults, *damage))
        if recipe.faults:  # The subject may mend the sample's timestamps, and stumble over these.
            yield replace(recipe, faults=())

    @cached_property
    def _header(self) -> SampleHeader:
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
