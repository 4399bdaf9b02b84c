"""Works out the baseline that a build would make. Nothing is written here."""

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass

from corpus_tasks.corpus.jobs import Batch
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message
from corpus_tasks.model.baseline import Accepted, Generation, Pinned
from corpus_tasks.model.build import Build
from corpus_tasks.model.comparison import Comparison, Group, Side
from corpus_tasks.model.differences import Classes, behave_alike
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.output_changes import output_changes
from corpus_tasks.subjects.lab import Specimen
from corpus_tasks.verdicts.anchors import enforce
from corpus_tasks.verdicts.baseline import side_of
from corpus_tasks.verdicts.compare import compare
from corpus_tasks.verdicts.holdings import FIXTURE, Holdings
from corpus_tasks.verdicts.witness import Witness

_NOTHING_CHANGED = "So nothing was accepted."


@dataclass(frozen=True, slots=True)
class Selection:
    """The names whose entries are replaced. One that has no file any more leaves the baseline."""

    clips: Collection[str] = ()
    fixtures: Collection[str] = ()
    dropped: Collection[str] = ()  # those of the fixtures that are to leave it anyway
    whole: bool = False


@dataclass(frozen=True, slots=True)
class Proposal:
    generation: Generation
    objections: list[Message]  # the anchors that this build does not hold
    # What the build does differently to the accepted clips that are about to leave the baseline.
    on_leaving: tuple[Group, ...]


def everything(holdings: Holdings) -> Selection:
    """An entry stays while its clip is merely absent: its sample is here, or no clip is."""
    pinned = holdings.accepted
    accepted = {entry.file for entry in pinned.clips.files if holdings.clip_names}
    return Selection(
        clips={*holdings.clip_names, *accepted.difference(holdings.workspace.samples)},
        fixtures={*holdings.fixture_names, *(entry.file for entry in pinned.fixtures.files)},
        whole=True,
    )


def propose(
    holdings: Holdings, witness: Witness, chosen: Selection
) -> Generator[Batch, None, Proposal]:
    """Return the baseline that this build would make, with what speaks against it."""
    old, build = holdings.accepted, witness.blueprint.build
    wanted = {*chosen.fixtures}.difference(chosen.dropped)
    names = [name for name in holdings.fixture_names if name in wanted]
    fixtures = yield from holdings.build_fixtures(names)
    clips = {name: holdings.clip(name) for name in holdings.clip_names if name in chosen.clips}
    seen = yield from _observe(witness, clips | fixtures, as_side(old))
    anchors = [each for each in holdings.anchors if chosen.whole or each.file in chosen.clips]
    enforced = yield from enforce(holdings, anchors, witness)
    if enforced.unfinished:
        raise CorpusError("\n".join([*enforced.unfinished, _NOTHING_CHANGED]))
    of_clips = [
        Accepted.of(seen[name], file=name, key=clip.digest, source=holdings.sources.get(name))
        for name, clip in clips.items()
    ]
    of_fixtures = [
        Accepted.of(seen[FIXTURE + name], file=name, key=holdings.fixtures.recipe_key(name))
        for name in names
    ]
    new = Generation(
        clips=_updated(old.clips, chosen.clips, of_clips, build, chosen.whole),
        fixtures=_updated(old.fixtures, chosen.fixtures, of_fixtures, build, chosen.whole),
    )
    on_leaving = yield from _changes_on_leaving(holdings, witness, new.clips)
    return Proposal(new, enforced.broken + enforced.unprovable, on_leaving)


def difference(old: Generation, new: Generation, classes: Classes) -> Comparison:
    return compare(as_side(old), as_side(new), classes)


def as_side(generation: Generation) -> Side:
    """Clips and fixtures together."""
    clips, fixtures = generation.clips, generation.fixtures
    marked = (entry.model_copy(update={"file": FIXTURE + entry.file}) for entry in fixtures.files)
    return side_of(Pinned(build=clips.build or fixtures.build, files=(*clips.files, *marked)))


def departs_from(pinned: Pinned, build: Build) -> str | None:
    """Why this build cannot be held against what is pinned. Another version of it can."""
    if not (pinned.files and pinned.build):
        return None
    was, now = (b.kind + (f" in {b.mode} mode" if b.mode else "") for b in (pinned.build, build))
    return None if was == now else Message(f"it was accepted with {was}, and this is {now}")


def _observe(
    witness: Witness, files: Mapping[str, Specimen], accepted: Side
) -> Generator[Batch, None, dict[str, Observation]]:
    def is_expected(name: str, seen: Observation) -> bool:
        """A change is pinned only from a fresh run, and so is a file whose outputs are unknown."""
        before = accepted.observations.get(name)
        is_whole = seen.outputs is not None or not witness.blueprint.records_outputs
        return is_whole and (before is None or behave_alike(before, seen))

    testimony = yield from witness.observe(files, is_expected)
    testimony.require_complete(f"{_NOTHING_CHANGED} --sample PATH accepts single files.")
    if refusal := (yield from witness.refusal(files, testimony)):
        raise CorpusError(f"{refusal}\n{_NOTHING_CHANGED}")
    return testimony.seen


def _changes_on_leaving(
    holdings: Holdings, witness: Witness, new: Pinned
) -> Generator[Batch, None, tuple[Group, ...]]:
    """Run the clips that are replaced or removed: a broken build cuts clips without its trigger."""
    staying = {(entry.file, entry.key) for entry in new.files}
    leaving = [e for e in holdings.accepted.clips.files if (e.file, e.key) not in staying]
    before = side_of(Pinned(files=tuple(leaving)))
    files = holdings.clips_with(before.digests)
    testimony = yield from witness.observe(files, lambda *_: False)
    # It may be removed just because no run on it ends.
    after = Side("", testimony.seen)
    return compare(before, after, holdings.workspace.settings.check.classes).decisions


def _updated(
    pinned: Pinned, replaced: Collection[str], new: Iterable[Accepted], build: Build, whole: bool
) -> Pinned:
    """Accepting only some files leaves the name of the build as it was."""
    kept = [entry for entry in pinned.files if entry.file not in replaced]
    new = [_unless_alike(entry, old) for entry, old in _with_old(new, pinned)]
    if kept and new and (departure := departs_from(pinned, build)):
        raise CorpusError(f"the baseline cannot be mixed: {departure}. Accept all of its files.")
    files = tuple(sorted([*kept, *new], key=lambda entry: entry.file))
    named = pinned.build if kept and not (whole and new) else build
    return Pinned(build=named, files=files) if files else Pinned()


def _with_old(
    new: Iterable[Accepted], pinned: Pinned
) -> Iterator[tuple[Accepted, Accepted | None]]:
    old = {(entry.file, entry.key): entry for entry in pinned.files}
    return ((entry, old.get((entry.file, entry.key))) for entry in new)


def _unless_alike(new: Accepted, old: Accepted | None) -> Accepted:
    """Return the new entry, with the old fingerprints if they fit: small steps must not add up."""
    if not (old and old.outputs and new.outputs) or output_changes(old.outputs, new.outputs):
        return new
    return new.model_copy(update={"outputs": old.outputs})
