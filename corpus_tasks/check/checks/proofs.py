"""The checks that prove a claim again on each run: the snapshot, the fixtures and the anchors."""

from collections.abc import Collection, Iterator

from corpus_tasks.check.anchors import enforce
from corpus_tasks.check.checks.context import CheckContext, judged, skipped, tally
from corpus_tasks.check.corpus_files import FIXTURE, about
from corpus_tasks.check.repeats import for_checking
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.baseline import Part
from corpus_tasks.model.catalog import Catalog, Entry, parse
from corpus_tasks.model.layout import CATALOG
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import ONCE
from corpus_tasks.model.verdict import Check
from corpus_tasks.snapshots.manifest import Snapshot, SnapshotFile
from corpus_tasks.snapshots.snapshot_store import open_snapshot_store

# `check` runs often, so it restores only this much. `doit snapshots` verifies a whole snapshot.
_RESTORED_BYTES = 64 << 20
_RESTORED_FILES = 100
# A ZFS snapshot that the user made has no manifest to give the sizes.
_RESTORED_WITHOUT_SIZES = 3
_DAMAGED = "its stored copy is missing or damaged"


def snapshot(context: CheckContext) -> Check:
    snapshot_store = open_snapshot_store(context.workspace)
    if not (snapshots := snapshot_store.snapshots()):
        return skipped("there is no snapshot here")
    newest = snapshot_store.ownership.newest_among(snapshots)
    chosen = tuple(_within_budget(newest))
    part = newest.model_copy(update={"files": chosen}) if chosen else newest
    count = len(chosen) or _RESTORED_WITHOUT_SIZES
    faults = {*snapshot_store.verify(part, count), *snapshot_store.portable.missing(newest)}
    return judged(
        Message("{name}: tried " + tally(file=count), name=newest.name),
        (
            about(fault.file, PrivateText(fault.reason, instead=_DAMAGED))
            for fault in sorted(faults)
        ),
        cure="`doit snapshot` stores the files again, where the workspace still has them.",
    )


def fixtures(context: CheckContext) -> Check:
    if not context.fixture_names:
        return skipped("there are no fixtures here")
    names = [name for name in context.fixture_names if _is_wanted(context, FIXTURE + name)]
    if not names:
        return skipped("every fixture is left out")
    kind = context.observer.spec.build.kind

    def mismatch(marked: str, seen: Observation) -> str | None:
        return context.fixtures.mismatch(marked.removeprefix(FIXTURE), seen)

    files = context.build_fixtures(names)
    accepted = context.accepted.marked(Part.FIXTURES)
    observed = context.observer.observe(
        files,
        lambda name, seen: not mismatch(name, seen),
        lambda name: for_checking(accepted[name]) if name in accepted else ONCE,
    )
    claiming = [name for name in names if context.fixtures.has_expectation(name)]
    runs = observed.seen.items()
    disproved = [about(name, how) for name, seen in runs if (how := mismatch(name, seen))]
    return judged(
        f"{tally(fixture=len(names))}, {len(claiming):,} with findings that {kind} must give",
        [*disproved, *_altered_fixtures(context, () if context.scope.samples else names)],
        cure="Mend the build, or the fixture's claim in recipes.py. `doit synth` restores files.",
        unfinished=(about(name, why) for name, why in observed.failed.items()),
    )


def anchors(context: CheckContext) -> Check:
    if not (known := context.anchors):
        return skipped("there are no anchors")
    if context.scope.samples and not (known := [a for a in known if a.file in context.chosen]):
        return skipped("every anchor is left out")
    enforced = enforce(context, known, context.observer)
    if context.scope.samples:  # There, a failure must mean that the build is at fault.
        enforced.unfinished, enforced.unprovable = enforced.unfinished + enforced.unprovable, []
    if len(enforced.absent) == len(known):
        return skipped("they need the samples, which are not here", enforced.absent)
    return judged(
        f"{enforced.held:,} of {tally(anchor=len(known))} held",
        enforced.broken + enforced.unprovable,
        cure="A regression is back: mend the build. `accept` cannot waive an anchor."
        if enforced.broken
        else "Prove it on today's files with `doit anchor add`, or use `doit anchor remove`.",
        notes=enforced.absent,
        unfinished=enforced.unfinished,
    )


def _is_wanted(context: CheckContext, name: str) -> bool:
    return name in context.chosen if context.scope.samples else name not in context.left_out


def _within_budget(snapshot: Snapshot) -> Iterator[SnapshotFile]:
    """Yield the files to restore. They are the same each time, so that a failure is repeatable."""
    left = _RESTORED_BYTES
    shuffled = sorted(snapshot.files, key=lambda frozen: key_of(snapshot.name, frozen.file))
    for frozen in [each for each in shuffled if each.size <= left][:_RESTORED_FILES]:
        if frozen.size <= left:
            left -= frozen.size
            yield frozen


def _altered_fixtures(context: CheckContext, names: Collection[str]) -> Iterator[str]:
    """Yield a line for each of these in synthetic/ that is not what its recipe builds.

    A file that other tool versions built is allowed if its catalog lists it, or if we wrote it.
    """
    workspace, path = context.workspace, context.workspace.layout.synthetic / CATALOG
    content = workspace.file_cache.read(path)
    entries = parse(Catalog[Entry], content, workspace.layout.shown(path)).files if content else ()
    recorded = {(entry.file, entry.blake3) for entry in entries}
    for name in (name for name in context.fixtures.present() if name in names):
        place = context.fixtures.place(name)
        digest = workspace.file_cache.digest(place)
        is_known = (place.name, digest) in recorded or workspace.writer.is_ours(place)
        if digest != context.fixtures.built[name].digest and not is_known:
            yield Message(f"{workspace.layout.shown(place)}: it is not what its recipe builds")
