"""Works out the baseline that a build would make. Nothing is written here."""

from collections.abc import Collection, Generator, Iterable
from dataclasses import dataclass

from corpus_tasks.corpus.jobs import Batch
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.baseline import Accepted, Generation, Pinned
from corpus_tasks.model.build import Build
from corpus_tasks.model.comparison import Comparison, Side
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
    objections: list[str]  # the anchors that this build does not hold


def everything(holdings: Holdings) -> Selection:
    """An entry stays while its clip is merely absent: its sample is here, or no clip is."""
    baselines = holdings.baselines
    accepted = {entry.file for entry in baselines.clips.files if holdings.clip_names}
    return Selection(
        clips={*holdings.clip_names, *accepted.difference(holdings.workspace.samples)},
        fixtures={*holdings.fixture_names, *(entry.file for entry in baselines.fixtures.files)},
        whole=True,
    )


def propose(
    holdings: Holdings, witness: Witness, chosen: Selection
) -> Generator[Batch, None, Proposal]:
    baselines, build = holdings.baselines, witness.blueprint.build
    wanted = {*chosen.fixtures}.difference(chosen.dropped)
    names = [name for name in holdings.fixture_names if name in wanted]
    fixtures = yield from holdings.build_fixtures(names)
    clips = {name: holdings.clip(name) for name in holdings.clip_names if name in chosen.clips}
    testimony = yield from witness.observe(clips | fixtures)
    testimony.require_complete(f"{_NOTHING_CHANGED} --sample PATH accepts single files.")
    anchors = (a for a in baselines.private.anchors if chosen.whole or a.file in chosen.clips)
    enforced = yield from enforce(holdings, anchors, witness)
    if enforced.unfinished:
        raise CorpusError("\n".join([*enforced.unfinished, _NOTHING_CHANGED]))
    of_clips = [
        Accepted.of(testimony.seen[name], file=name, key=clip.digest)
        for name, clip in clips.items()
    ]
    of_fixtures = [
        Accepted.of(
            testimony.seen[FIXTURE + name], file=name, key=holdings.fixtures.recipe_key(name)
        )
        for name in names
    ]
    generation = Generation(
        clips=_updated(baselines.clips, chosen.clips, of_clips, build, chosen.whole),
        fixtures=_updated(baselines.fixtures, chosen.fixtures, of_fixtures, build, chosen.whole),
    )
    return Proposal(generation, enforced.broken + enforced.unprovable)


def difference(old: Generation, new: Generation) -> Comparison:
    return compare(as_side(old), as_side(new))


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
    return None if was == now else f"it was accepted with {was}, and this is {now}"


def _updated(
    pinned: Pinned, replaced: Collection[str], new: Iterable[Accepted], build: Build, whole: bool
) -> Pinned:
    """Accepting only some files leaves the name of the build as it was."""
    kept, new = [entry for entry in pinned.files if entry.file not in replaced], [*new]
    if kept and new and (departure := departs_from(pinned, build)):
        raise CorpusError(f"the baseline cannot be mixed: {departure}. Accept all of its files.")
    files = tuple(sorted([*kept, *new], key=lambda entry: entry.file))
    named = pinned.build if kept and not (whole and new) else build
    return Pinned(build=named, files=files) if files else Pinned()
