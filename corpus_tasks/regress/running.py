"""Carries out one regression run: a build over one collection of a snapshot."""

import json
import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.rules import ResolvedRules
from corpus_tasks.model.runs import Run
from corpus_tasks.regress.expecting import Expectations
from corpus_tasks.regress.folder import DraftRunFolder, drafting
from corpus_tasks.regress.passes import CollectionRunner
from corpus_tasks.regress.watch import WriteDetector
from corpus_tasks.snapshots.backend import Contents
from corpus_tasks.snapshots.gathering import collections_of
from corpus_tasks.snapshots.manifest import Snapshot
from corpus_tasks.snapshots.snapshot_store import open_snapshot_store
from corpus_tasks.stages.control import refusal_of
from corpus_tasks.stages.rerunning import review
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.samples import sidecar_names, skip_notice, sort_out
from corpus_tasks.workspace.sidecars import SidecarNames
from corpus_tasks.workspace.workspace import Workspace

Corpus = Literal["full", "reduced", "synthetic", "twins"]
# These tasks make the public collections, which no rule is about.
_MAKERS = {"synthetic": "synth", "twins": "twin"}


@dataclass(frozen=True, slots=True)
class Finished:
    """A finished run and its folder, with how many files were watched and which were written."""

    run: Run
    folder: Path
    watched: int
    written: list[str]


@dataclass
class Regression:
    """A run of one build over one collection of a snapshot."""

    workspace: Workspace
    spec: BuildSpec
    snapshot: Snapshot
    corpus: Corpus
    passes_for: Callable[[DraftRunFolder], CollectionRunner]
    only: Sequence[str] = ()  # the files that the user named, if not all are meant

    _names: list[str] = field(default_factory=list, init=False)  # of the chosen media
    _rules: ResolvedRules = field(init=False)
    _sidecars: SidecarNames = field(init=False)

    def run(self) -> Finished:
        workspace, began = self.workspace, time.monotonic()
        started = datetime.now(UTC).isoformat(timespec="microseconds")
        # This comes first, as it removes a killed run's containers, which keep a clone busy.
        runner = workspace.builds.runner(self.spec)
        with (
            open_snapshot_store(workspace).opened(
                self.snapshot, self._choose, to_run=True
            ) as contents,
            drafting(workspace.layout.runs) as draft,
        ):
            frozen = {
                f"{self.snapshot.name}:{at}": file.path for at, file in contents.files.items()
            }
            watch = WriteDetector(collections_of(workspace), frozen)
            for name, content in _settings_files(self.spec, runner).items():
                draft.write(name, content)
            passes = self.passes_for(draft)
            passes.expectations = Expectations.of(workspace, self.corpus)
            damaged = self._report_faults(contents)
            files = self._hashed_files(contents, damaged)
            passes.run(files)
            seen = {files[name]: entry for name, entry in passes.entries.items()}
            if not passes.together:  # Files that share a run may be treated otherwise than alone.
                review(workspace, self.spec, seen)
            on_host = not self.spec.image
            if refusal := refusal_of(workspace, self.spec, seen, afresh=on_host):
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
                together=passes.together,
                files=tuple(entry for _, entry in sorted(passes.entries.items())),
                incomplete=tuple(Absent(file=name, reason=why) for name, why in incomplete),
                plugins=passes.plugin_outcomes(),
                collection_writes=len(written),
            )
            folder = draft.publish(run, self.spec.image, is_part=bool(self.only))
            return Finished(run, folder, watch.count, written)

    def _choose(self, paths: list[str]) -> list[str]:
        """Return the paths of the media and their sidecars, by today's settings and rules."""
        prefix, samples = f"{self.corpus}/", self.workspace.samples
        inside = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
        names = sort_out(inside, samples.settings)[0]
        self._rules = self._rules_of(names)
        if self.only:
            names = sorted({samples.find(typed.removeprefix(prefix), names) for typed in self.only})
        for name in names:
            if skip := self._rules.of(name).skip:
                if self.only:
                    raise WrongCall(f"a rule skips {name}. Remove the rule to run it.")
                self.workspace.journal.remind(skip_notice(name, skip.reason))
        self._names = [name for name in names if not self._rules.of(name).skip]
        if not self._names:
            maker = " ".join(filter(None, ("doit", _MAKERS.get(self.corpus), "snapshot")))
            raise CorpusError(
                f"the snapshot {self.snapshot.name} has no media in {prefix}. Run `{maker}` first."
            )
        self._sidecars = sidecar_names(inside, samples.settings)
        return [prefix + name for name in (*self._names, *self._sidecars.of_all(self._names))]

    def _hashed_files(self, contents: Contents, damaged: Collection[str]) -> dict[str, HashedFile]:
        stored = {path.partition("/")[2]: file for path, file in contents.files.items()}
        files = {}
        for name in self._names:
            if name not in damaged:
                rule = self._rules.of(name).timeout
                file = replace(stored[name], timeout=rule.seconds if rule else None)
                files[name] = self._sidecars.attached(file, name, stored)
        return files

    def _rules_of(self, names: list[str]) -> ResolvedRules:
        workspace = self.workspace
        shown = workspace.layout.shown(workspace.rules_file)
        # Rules are about samples: a fixture that has a sample's name is not meant.
        subjects = frozenset(() if self.corpus in _MAKERS else names)
        return workspace.samples.written_rules.resolve(subjects, shown)

    def _report_faults(self, contents: Contents) -> dict[str, str]:
        """Report the media that cannot be run as they were stored, and return why, by name."""
        faults = {fault.file.partition("/")[2]: fault.reason for fault in contents.faults}
        reasons = {
            name: f"{f'its sidecar {at}: ' * (at != name)}{faults[at]}. "
            "Run `doit snapshot`, which mends that."
            for name in self._names
            for at in (*self._sidecars.of(name), name)
            if at in faults
        }
        for name, reason in reasons.items():
            self.workspace.journal.problem(name, reason)
        return reasons

    def _named_build(self) -> Build:
        """Return the build, with the version that the subject printed if no label gives one."""
        build = self.spec.build
        told = re.search(r"\d+(\.\d+){1,2}", self.spec.introduction()[0])
        return build.model_copy(update={"version": build.version or (told[0] if told else "")})


def _settings_files(spec: BuildSpec, runner: SubjectRunner) -> dict[str, bytes]:
    """Return the settings that a run uses, and the defaults to compare them with."""
    fields = type(spec.settings).model_fields.items()
    defaults = {name: part.default for name, part in fields if not part.is_required()}
    ours = {
        "settings.json": spec.settings.model_dump(mode="json"),
        "settings.defaults.json": defaults | {"kind": spec.settings.kind},
    }
    files = {
        name: json.dumps(value, indent=2, default=str).encode() + b"\n"
        for name, value in ours.items()
    }
    return files | runner.subject.settings_files(runner.launcher, runner.scratch)
