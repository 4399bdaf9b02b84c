"""Keeps fixtures/TOOL-VERSIONS/ up to date: one job for each export that is stale or damaged.

The tools' raw output stays in the private cache, so a stricter scrubber runs no tool again.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from corpus_tasks.corpus.exports.commands import COMMANDS, Reporting
from corpus_tasks.corpus.exports.rendering import Export, Setting, Source, as_json, render_export
from corpus_tasks.corpus.exports.scrubbing import built_in_words, words_in
from corpus_tasks.corpus.exports.toolbox import Toolbox
from corpus_tasks.corpus.jobs import Batch, Job, Work
from corpus_tasks.corpus.staleness import Stale, staleness
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.hashing import hash_bytes, key_of
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.runner import HostRunner
from corpus_tasks.engine.store import Result
from corpus_tasks.subjects.lab import Lab, Specimen

STAGE = "export"
WORDS = "words.txt"


@dataclass(frozen=True, slots=True)
class Exporter:
    """The heavy part. Like a lab, it can be sent to another machine."""

    lab: Lab
    host: HostRunner
    toolbox: Toolbox
    setting: Setting

    def export(self, source: Source, fresh: bool) -> Export:
        outputs: dict[str, RawOutput] = {}
        for in_image, lab in ((True, self.lab), (False, replace(self.lab, runner=self.host))):
            if (program := self.toolbox.program(in_image=in_image)).names:
                raw = self._output(lab, program, source.neutral, fresh)
                outputs |= dict.fromkeys(program.names, raw)
        seen = self.lab.observe(source.file, fresh=fresh)
        return render_export(source, self.setting, outputs, seen)

    def _output(self, lab: Lab, program: Reporting, file: Specimen, fresh: bool) -> RawOutput:
        key = key_of(file.digest, file.name, self.toolbox.identity, program.names)
        if not fresh and (cached := lab.cache.get(key)):
            return cached
        with lab.run(program, file) as raw:
            return lab.cache.put(key, raw)


@dataclass
class Exporting:
    workspace: Workspace
    # Of the exports that this run made: the words that their messages lost.
    withheld: set[str] = field(default_factory=set)
    done: set[str] = field(default_factory=set)

    @cached_property
    def toolbox(self) -> Toolbox:
        return Toolbox.of(self.workspace)

    @property
    def folder(self) -> Path:
        return self.workspace.layout.fixtures / self.toolbox.folder_name

    def update(self, sources: Mapping[str, Source]) -> Work:
        """`sources` are by the names that the user knows."""
        jobs = []
        for shown, source in sources.items():
            if stale := self._staleness(source):
                work = partial(self._export, self._exporter, source, stale)
                jobs.append(Job(shown, source.file.size, work))
            else:
                self.done.add(source.name)
        yield Batch("export", jobs)
        tools = {"schema": 1, "versions": self.toolbox.versions, "commands": COMMANDS}
        self.workspace.outputs.publish(self.folder / "tools.json", as_json(tools))

    def remove(self, is_gone: Callable[[str], bool]) -> list[str]:
        """Delete these tools' exports of the files that are gone, and name their folders."""
        files = files_under(self.workspace, self.folder)
        gone = [at for at in files if at.parent.parent == self.folder and is_gone(at.parent.name)]
        return sorted({shown.rpartition("/")[0] for shown in remove_own(self.workspace, gone)})

    def _staleness(self, source: Source) -> Stale | None:
        workspace, place = self.workspace, self.folder / source.name
        name, file = workspace.layout.shown(place), source.file
        parts = (source.secret, source.is_public, source.private_names, self._shared_key)
        key, last = key_of(file.digest, file.name, *parts), workspace.store.latest(STAGE, name)
        if stale := staleness(name, key, last, (), always=workspace.always):
            return stale
        written = json.loads(last.value) if last else {}
        intact = all(workspace.memory.digest(place / each) == written[each] for each in written)
        return None if intact else Stale(name, key, "changed on disk")

    def _export(self, exporter: Exporter, source: Source, stale: Stale) -> None:
        workspace = self.workspace
        export = workspace.executor.call(Exporter.export, exporter, source, stale.fresh)
        for name, content in export.files.items():
            workspace.outputs.publish(self.folder / source.name / name, content)
        written = {name: hash_bytes(content) for name, content in export.files.items()}
        workspace.store.commit(STAGE, stale.name, Result(stale.key, as_json(written)))
        self.withheld.update(export.withheld)
        self.done.add(source.name)

    @cached_property
    def _exporter(self) -> Exporter:
        builds = self.workspace.builds
        findings = {known.partition(": ")[2] for known in builds.reference.vocabulary()}
        setting = Setting(self.toolbox.versions, builds.reference.build.kind, findings, self._words)
        host = HostRunner(self.workspace.layout.root)
        return Exporter(builds.lab(builds.reference), host, self.toolbox, setting)

    @cached_property
    def _words(self) -> frozenset[str]:
        own = self.workspace.memory.read(self.workspace.layout.fixtures / WORDS) or b""
        return built_in_words() | words_in(own.decode("utf-8-sig", errors="replace"))

    @cached_property
    def _shared_key(self) -> str:
        """Holds this package's source, so that a mended leak is mended in every export."""
        blueprint = self.workspace.builds.reference
        code = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
        reading = (blueprint.key_parts, hash_bytes(code), sorted(self._words))
        return key_of(self.toolbox.identity, blueprint.build.id, reading)


def files_under(workspace: Workspace, folder: Path) -> list[Path]:
    tree = workspace.memory.survey.tree(workspace.layout.fixtures)
    return sorted(at for name in tree.files if (at := tree.folder / name).is_relative_to(folder))


def remove_own(workspace: Workspace, files: Iterable[Path]) -> list[str]:
    removed = workspace.outputs.remove_own(files)
    for shown in removed:
        workspace.outputs.prune_folders(workspace.layout.root / shown, workspace.layout.fixtures)
    return removed
