"""Finds the samples whose findings and traits match some words. It never runs the subject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from corpus_tasks.model.catalog import Catalog, Entry, parse
from corpus_tasks.model.comparison import in_order
from corpus_tasks.model.differences import findings_in
from corpus_tasks.model.matching import Word
from corpus_tasks.stages.traits import Traits
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Searched:
    """The catalogued samples, and what each word matched in them."""

    entries: Sequence[Entry]
    reasons: Sequence[dict[str, str]]  # for each word, the trait or finding by the sample's name

    @property
    def matches(self) -> list[Entry]:
        return [each for each in self.entries if all(each.file in it for it in self.reasons)]


def search(workspace: Workspace, words: Sequence[Word]) -> Searched:
    """Return what these words match in full/catalog.json, which serves without the samples too."""
    path, classes = workspace.full_catalog, workspace.settings.check.classes
    content = workspace.file_cache.read(path)
    entries = parse(Catalog[Entry], content, workspace.layout.shown(path)).files if content else ()
    entries = _with_traits(workspace, entries)
    findings = {each.file: [*map(str, in_order(findings_in(each, classes)))] for each in entries}
    reasons = []
    for word in words:
        is_trait, is_in = cache(word.is_trait), cache(word.is_in)
        matched = (
            (each.file, [*filter(is_trait, each.traits), *filter(is_in, findings[each.file])])
            for each in entries
        )
        reasons.append({name: found[0] for name, found in matched if found})
    return Searched(entries, reasons)


def _with_traits(workspace: Workspace, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    """Return the entries, with traits for those that a version without traits has written."""
    if not (lacking := {each.file: each for each in entries if not each.traits}):
        return entries
    samples = workspace.samples
    here = (name for name, each in lacking.items() if samples.digests.of.get(name) == each.blake3)
    # Lines of progress would read as matches.
    traits = Traits(replace(workspace, journal=Journal()))
    found = traits.of({name: samples.file(name) for name in here}, lacking)
    return tuple(
        each.model_copy(update={"traits": found.get(each.file, each.traits)}) for each in entries
    )
