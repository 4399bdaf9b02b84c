"""Runs the reference build on files that the corpus lacks, and keeps those that bring a finding."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from corpus_tasks.engine.files import remove_tree
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.model.catalog import Entry
from corpus_tasks.model.comparison import Finding, in_order
from corpus_tasks.model.differences import findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.stages.fixtures import CannotBuild, Fixtures, make
from corpus_tasks.stages.recipes import stored_path
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.jobs import Job
from synthetic import Builder, MediaFile, Options, to_json
from synthetic.described.combinations import combinations


@dataclass
class Exploration:
    """One exploration, and what came of each file that it tried."""

    fixtures: Fixtures
    known: Collection[Entry]  # what the reference build does to the samples and the fixtures

    tried: int = 0
    kept: dict[str, tuple[Finding, ...]] = field(default_factory=dict)  # what each brought
    passed_over: dict[str, str] = field(default_factory=dict)  # why, by name
    _seen: dict[str, tuple[HashedFile, Observation]] = field(default_factory=dict)

    def run(self, count: int, seed: int) -> None:
        """Try `count` combinations, and store the recipes of those that bring a new finding."""
        workspace = self.fixtures.workspace
        drawn = islice(combinations(seed, ({*entry.traits} for entry in self.known)), count)
        recipes = {_name(each.traits): each.recipe for each in drawn}
        runner = workspace.builds.runner(workspace.builds.reference)
        builder = self.fixtures.builder_in(self._folder / "parts")
        jobs = [
            Job(name, 0, partial(self._try, name, recipe, builder, runner))
            for name, recipe in recipes.items()
            if name not in self.fixtures.known  # An earlier exploration has kept it.
        ]
        try:
            workspace.jobs.run("explore", jobs)
            self.tried = len(self._seen)
            self._keep_new(recipes, runner)
        finally:
            remove_tree(self._folder)

    def _try(self, name: str, recipe: MediaFile, builder: Builder, runner: SubjectRunner) -> None:
        executor, path = (
            self.fixtures.workspace.executor,
            self._folder / f"{name}.{recipe.extension}",
        )
        try:
            executor.call(make, builder, recipe, Options(), path)
        except CannotBuild as error:
            self.passed_over[name] = str(error)
            return
        file = HashedFile.of(path, path.name)
        self._seen[name] = file, executor.call(runner.observe, file)

    def _keep_new(self, recipes: dict[str, MediaFile], runner: SubjectRunner) -> None:
        """Go through the files in the order of their drawing, so that a seed has one outcome."""
        workspace = self.fixtures.workspace
        classes = workspace.settings.check.classes
        done = {finding for entry in self.known for finding in findings_in(entry, classes)}
        for name in filter(self._seen.__contains__, recipes):
            file, seen = self._seen[name]
            if not (new := findings_in(seen, classes) - done):
                continue
            # A fixture whose findings come and go would make `check` fail by chance.
            again = workspace.executor.call(partial(runner.observe, fresh=True), file)
            if findings_in(again, classes) != findings_in(seen, classes):
                self.passed_over[name] = "showed something new, but a second run differed."
                continue
            text = to_json(recipes[name]).encode()
            workspace.writer.publish(stored_path(workspace.layout.root, name), text)
            self.kept[name] = in_order(new)
            done |= new

    @property
    def _folder(self) -> Path:
        return self.fixtures.workspace.layout.private / "synthetic" / "exploring"


def _name(traits: Sequence[str]) -> str:
    return "-".join(re.sub(r"[\s_]", "-", trait).replace(":", "") for trait in traits)
