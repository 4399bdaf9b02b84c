"""Keeps fixtures/TOOL-VERSIONS/ up to date: one job for each export that is stale or damaged.

The tools' raw output stays in the private cache, so a stricter scrubber runs no tool again.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_bytes, key_of
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.store import Result
from corpus_tasks.stages.exports.commands import COMMANDS, Reporting
from corpus_tasks.stages.exports.rendering import Export, Setting, Source, as_json, render_export
from corpus_tasks.stages.exports.scrubbing import built_in_words, words_in
from corpus_tasks.stages.exports.tools import ReportingTools
from corpus_tasks.stages.stage import Stage, Stale, Work
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.workspace import Workspace

WORDS = "words.txt"


@dataclass(frozen=True, slots=True)
class Exporter:
    """Runs the media tools on one file. Like a subject runner, it can go to another machine."""

    runner: SubjectRunner
    host: HostLauncher
    tools: ReportingTools
    setting: Setting

    def export(self, source: Source, fresh: bool) -> Export:
        outputs: dict[str, RawOutput] = {}
        for in_image, runner in (
            (True, self.runner),
            (False, replace(self.runner, launcher=self.host)),
        ):
            if (program := self.tools.program(in_image=in_image)).names:
                raw = self._output(runner, program, source.neutral, fresh)
                outputs |= dict.fromkeys(program.names, raw)
        seen = self.runner.observe(source.file, fresh=fresh)
        return render_export(source, self.setting, outputs, seen)

    def _output(
        self, runner: SubjectRunner, program: Reporting, file: HashedFile, fresh: bool
    ) -> RawOutput:
        key = key_of(file.digest, file.name, self.tools.identity, program.names)
        if not fresh and (cached := runner.cache.get(key)):
            return cached
        with runner.run(program, file) as raw:
            return runner.cache.put(key, raw)


class Exports(Stage):
    """What the media tools report of each fixture, twin or clip, by the folder that holds it."""

    name = "export"
    verb = "export"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.withheld: set[str] = set()  # the words that the messages of this run's exports lost
        self._sources: dict[str, tuple[str, Source]] = {}  # each with the name that users know

    def keys(self) -> dict[str, str]:
        return {
            name: key_of(
                at.file.digest,
                at.file.name,
                at.secret,
                at.privacy.name,
                at.private_names,
                self._shared_key,
            )
            for name, (_, at) in self._sources.items()
        }

    def damage(self, name: str, last: Result) -> Stale | None:
        written, place = json.loads(last.value), self.workspace.layout.root / name
        intact = all(
            self.workspace.file_cache.digest(place / each) == written[each] for each in written
        )
        return None if intact else Stale(name, last.key, "changed on disk")

    def work(self, stale: Stale) -> Work:
        label, source = self._sources[stale.name]
        return Work(partial(self._export, self._exporter, source, stale), source.file.size, label)

    @cached_property
    def tools(self) -> ReportingTools:
        return ReportingTools.of(self.workspace)

    @property
    def folder(self) -> Path:
        return self.workspace.layout.fixtures / self.tools.folder_name

    def update(self, sources: Mapping[str, Source]) -> int:
        """Export these files, given by the names that users know, and return how many are done."""
        shown = self.workspace.layout.shown
        self._sources = {shown(self.folder / at.name): (label, at) for label, at in sources.items()}
        stale = self.stale()
        self.run(stale)
        tools = {"schema": 1, "versions": self.tools.versions, "commands": COMMANDS}
        self.workspace.writer.publish(self.folder / "tools.json", as_json(tools))
        return len(sources) - sum(each.name not in self.made for each in stale)

    def remove(self, is_gone: Callable[[str], bool]) -> list[str]:
        """Delete these tools' exports of the files that are gone, and name their folders."""
        files = files_under(self.workspace, self.folder)
        gone = [at for at in files if at.parent.parent == self.folder and is_gone(at.parent.name)]
        return sorted({shown.rpartition("/")[0] for shown in remove_own(self.workspace, gone)})

    def _export(self, exporter: Exporter, source: Source, stale: Stale) -> Result:
        workspace = self.workspace
        export = workspace.executor.call(Exporter.export, exporter, source, stale.fresh)
        for name, content in export.files.items():
            workspace.writer.publish(self.folder / source.name / name, content)
        written = {name: hash_bytes(content) for name, content in export.files.items()}
        self.withheld.update(export.withheld)
        return Result(stale.key, as_json(written))

    @cached_property
    def _exporter(self) -> Exporter:
        builds = self.workspace.builds
        findings = {known.partition(": ")[2] for known in builds.reference.vocabulary()}
        setting = Setting(self.tools.versions, builds.reference.build.kind, findings, self._words)
        host = HostLauncher(self.workspace.layout.root)
        return Exporter(builds.runner(builds.reference), host, self.tools, setting)

    @cached_property
    def _words(self) -> frozenset[str]:
        own = self.workspace.file_cache.read(self.workspace.layout.fixtures / WORDS) or b""
        return built_in_words() | words_in(own.decode("utf-8-sig", errors="replace"))

    @cached_property
    def _shared_key(self) -> str:
        """Return the key that all exports share.

        It holds this package's source, so that a mended leak is mended in every export.
        """
        spec = self.workspace.builds.reference
        code = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.*")))
        reading = (spec.key_parts, hash_bytes(code), sorted(self._words))
        return key_of(self.tools.identity, spec.build.id, reading)


def files_under(workspace: Workspace, folder: Path) -> list[Path]:
    tree = workspace.file_cache.stats.tree(workspace.layout.fixtures)
    return sorted(at for name in tree.files if (at := tree.folder / name).is_relative_to(folder))


def remove_own(workspace: Workspace, files: Iterable[Path]) -> list[str]:
    removed = workspace.writer.remove_own(files)
    for shown in removed:
        workspace.writer.prune_folders(workspace.layout.root / shown, workspace.layout.fixtures)
    return removed
