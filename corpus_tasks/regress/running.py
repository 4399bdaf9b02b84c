"""One regression run: a build, over one collection of a snapshot, into a run folder."""

import re
import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from corpus_tasks.corpus.control import refusal_of
from corpus_tasks.corpus.jobs import Batch
from corpus_tasks.corpus.rerunning import review
from corpus_tasks.corpus.samples import sort_out
from corpus_tasks.corpus.workspace import Workspace, skip_notice
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.rules import ResolvedRules
from corpus_tasks.model.runs import Run
from corpus_tasks.regress.folder import drafting
from corpus_tasks.regress.passes import Passes
from corpus_tasks.regress.plugins import Plugin
from corpus_tasks.regress.settings import settings_files
from corpus_tasks.regress.watch import Watch
from corpus_tasks.snapshots.backend import Contents
from corpus_tasks.snapshots.gathering import collections_of
from corpus_tasks.snapshots.manifest import Snapshot
from corpus_tasks.snapshots.shelf import open_shelf
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.lab import Specimen


@dataclass(frozen=True, slots=True)
class Finished:
    run: Run
    folder: Path
    watched: int
    written: list[str]


@dataclass
class Regression:
    workspace: Workspace
    blueprint: Blueprint
    snapshot: Snapshot
    corpus: Literal["full", "reduced", "synthetic"]
    plugins: tuple[Plugin, ...]
    fresh: bool
    keep: bool
    threads: int | None  # for one run over all the files; None shows each alone

    def run(self) -> Generator[Batch, None, Finished]:
        workspace, began = self.workspace, time.monotonic()
        started = datetime.now(UTC).isoformat(timespec="microseconds")
        # First, since it removes a killed run's containers, which would keep a clone busy.
        lab = workspace.builds.lab(self.blueprint)
        with (
            open_shelf(workspace).opened(self.snapshot, self._choose, to_run=True) as contents,
            drafting(workspace.layout.runs) as draft,
        ):
            frozen = {
                f"{self.snapshot.name}:{at}": file.path for at, file in contents.files.items()
            }
            watch = Watch(collections_of(workspace), frozen)
            for name, content in settings_files(self.blueprint, lab).items():
                draft.write(name, content)
            passes = Passes(workspace, self.blueprint, lab, draft, self.plugins, self.keep)
            damaged = self._report_faults(contents)
            files = self._specimens(contents)
            if self.threads and files:
                yield from passes.together(files, self.threads)
            else:
                yield from passes.one_by_one(files, fresh=self.fresh)
            seen = {files[name]: entry for name, entry in passes.entries.items()}
            if not self.threads:  # Files that share a run may be treated otherwise than alone.
                review(workspace, self.blueprint, seen)
            on_host = not self.blueprint.image
            if refusal := (yield from refusal_of(workspace, self.blueprint, seen, afresh=on_host)):
                workspace.journal.problem("corpus.toml", refusal)
            written = watch.written()
            unfinished = dict.fromkeys(files.keys() - passes.entries.keys(), "its run broke off")
            incomplete = sorted((unfinished | damaged | passes.incomplete).items())
            run = Run(
                build=self._named_build(),
                corpus=self.corpus,
                started=started,
                seconds=round(time.monotonic() - began, 3),
                snapshot=self.snapshot.name,
                together=bool(self.threads),
                files=tuple(entry for _, entry in sorted(passes.entries.items())),
                incomplete=tuple(Absent(file=name, reason=why) for name, why in incomplete),
                plugins=passes.plugin_outcomes(),
                collection_writes=len(written),
            )
            return Finished(run, draft.publish(run, self.blueprint.image), watch.count, written)

    def _choose(self, paths: list[str]) -> list[str]:
        """The collection's media, by today's settings and rules."""
        prefix = f"{self.corpus}/"
        inside = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
        names = sort_out(inside, self.workspace.settings.samples)[0]
        rules = self._rules(names)
        for name in names:
            if skip := rules.of(name).skip:
                self.workspace.journal.remind(skip_notice(name, skip.reason))
        if not (chosen := [prefix + name for name in names if not rules.of(name).skip]):
            maker = "doit synth snapshot" if self.corpus == "synthetic" else "doit snapshot"
            raise CorpusError(
                f"the snapshot {self.snapshot.name} has no media in {prefix}. Run `{maker}` first."
            )
        return chosen

    def _specimens(self, contents: Contents) -> dict[str, Specimen]:
        files = {path.partition("/")[2]: file for path, file in sorted(contents.files.items())}
        rules = self._rules([*files])
        return files | {
            name: replace(files[name], timeout=own.timeout.seconds)
            for name, own in rules.by_sample.items()
            if own.timeout
        }

    def _rules(self, names: list[str]) -> ResolvedRules:
        workspace = self.workspace
        shown = workspace.layout.shown(workspace.rules_file)
        # Rules are about samples: a fixture that has a sample's name is not meant.
        subjects = frozenset(() if self.corpus == "synthetic" else names)
        return workspace.written_rules.resolve(subjects, shown)

    def _report_faults(self, contents: Contents) -> dict[str, str]:
        reasons = {
            fault.file.partition("/")[2]: f"{fault.reason}. Run `doit snapshot`, which mends that."
            for fault in contents.faults
        }
        for name, reason in reasons.items():
            self.workspace.journal.problem(name, reason)
        return reasons

    def _named_build(self) -> Build:
        """With no image to carry a label, the version is the one that the subject has told."""
        build = self.blueprint.build
        told = re.search(r"\d+(\.\d+){1,2}", self.blueprint.introduction()[0])
        return build.model_copy(update={"version": build.version or (told[0] if told else "")})
