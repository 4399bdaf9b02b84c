"""`doit fixtures` exports what the media tools report of each fixture, twin or clip."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.report.terminal import Table
from corpus_tasks.stages.exports.differences import differences, version_folders
from corpus_tasks.stages.exports.exporting import (
    WORDS,
    Exports,
    files_under,
    remove_own,
)
from corpus_tasks.stages.exports.rendering import Source
from corpus_tasks.stages.exports.sources import clip_sources, fixture_sources, is_clip, twin_sources
from corpus_tasks.stages.fixtures import Fixtures
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session

_NAMES_SHOWN = 3
_WORDS_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Options:
    clips: bool = option("Export every clip in reduced/ too.", False)
    only: tuple[str, ...] = option("Only this fixture or twin; may be repeated.", (), value="NAME")
    diff: bool = option("List how the exports of each tool version differ from the next.", False)

    @property
    def only_reads(self) -> bool:
        return self.diff


def prepare(session: Session, options: Options) -> None:
    if options.diff and (options.clips or options.only):
        raise WrongCall("fixtures: --diff exports nothing, so it takes no other option.")
    # So that what a killed run left is cleared.
    session.workspace.file_cache.stats.tree(session.layout.fixtures)


def run(session: Session, options: Options) -> None:
    if options.diff:
        _list_differences(session)
        return
    workspace = session.workspace
    fixtures, exporting = Fixtures(workspace), Exports(workspace)
    twins = dict(twin_sources(workspace))
    names, chosen_twins = _chosen(options.only, fixtures, twins)
    folder = workspace.layout.shown(exporting.folder)
    clips = dict(clip_sources(workspace)) if options.clips else {}
    fixtures.build(names)
    done = exporting.update(dict(fixture_sources(fixtures)) | chosen_twins | clips)

    wanted = {*fixtures.known, *(source.name for source in (twins | clips).values())}
    knows_clips = options.clips and not session.journal.problems
    for shown in exporting.remove(lambda n: n not in wanted and (knows_clips or not is_clip(n))):
        session.note(f"{shown}/ was of a file that is gone: removed")
    rows = [(shown, source.name) for shown, source in clips.items()]
    session.terminal.table(Table(("Clip", "Exported as"), rows))
    _tell_withheld(session, sorted(exporting.withheld))
    if exporting.made and exporting.tools.is_too_old_for_captions:
        session.note("ffprobe-captions.json holds null, since that probe needs ffprobe 8 or later.")
    session.summary = f"{counted(done, 'export')} in {folder}/"
    session.next_step = "commit fixtures/; `doit fixtures --diff` compares tool versions."


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    """Remove this machine's exports. Those of other tools stay, as it cannot make them again."""
    workspace = session.workspace
    if not workspace.layout.fixtures.is_dir():
        return []
    return remove_own(workspace, files_under(workspace, Exports(workspace).folder))


def _chosen(
    only: Collection[str], fixtures: Fixtures, twins: dict[str, Source]
) -> tuple[list[str], dict[str, Source]]:
    """Return the fixtures and the twins that `--only` names, or all of them."""
    if not only:
        return [*fixtures.known], twins
    paths = {word: path for path, at in twins.items() for word in (path, at.name, at.file.name)}
    return (
        [fixtures.find(typed) for typed in only if typed not in paths],
        {paths[typed]: twins[paths[typed]] for typed in only if typed in paths},
    )


def _tell_withheld(session: Session, words: list[str]) -> None:
    if words:
        session.note(
            f"Messages lost {counted(len(words), 'word')} that no list allows. To keep a "
            f"harmless one, add it to fixtures/{WORDS}: {_some(words, _WORDS_SHOWN)}"
        )


def _list_differences(session: Session) -> None:
    folders = version_folders(session.layout.fixtures)
    if len(folders) < 2:
        raise CorpusError(
            f"fixtures/ holds the exports of {counted(len(folders), 'set')} of tools, so there is "
            "nothing to compare. Run `doit fixtures` with each, from PATH or from an image."
        )
    for old, new in pairwise(folders):
        changes = differences(old, new)
        session.note(f"{old.name} -> {new.name}: {counted(len(changes), 'difference')}")
        rows = [
            (change.file, change.field, change.old, change.new, _some(names, _NAMES_SHOWN))
            for change, names in changes.items()
        ]
        session.terminal.table(Table(("File", "Field", "Old", "New", "In"), rows))


def _some(names: list[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
