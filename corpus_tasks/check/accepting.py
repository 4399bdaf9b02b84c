"""Works out the baseline that a build would make. Only `adopt` writes anything."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from corpus_tasks.check.anchors import enforce
from corpus_tasks.check.baseline import side_of
from corpus_tasks.check.compare import compare
from corpus_tasks.check.corpus_files import FIXTURE, CorpusFiles
from corpus_tasks.check.observer import Observed, Observer
from corpus_tasks.check.repeats import TO_DETECT, for_accepting, for_checking
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message
from corpus_tasks.model.baseline import Accepted, Generation, Pinned
from corpus_tasks.model.build import Build
from corpus_tasks.model.comparison import Comparison, Group, Side
from corpus_tasks.model.differences import Classes, difference, findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.output_changes import output_changes
from corpus_tasks.model.stability import ONCE
from corpus_tasks.stages.old_clips import OldClips

_NOTHING_CHANGED = "So nothing was accepted."


@dataclass(frozen=True, slots=True)
class Selection:
    """The names whose entries are to be replaced. A name with no file leaves the baseline."""

    clips: Collection[str] = ()
    fixtures: Collection[str] = ()
    dropped: Collection[str] = ()  # fixtures that leave the baseline even if they are here
    whole: bool = False


@dataclass(frozen=True, slots=True)
class Proposal:
    """The baseline that a build would make, with the reasons not to accept it."""

    generation: Generation
    objections: list[Message]  # the anchors that this build does not hold
    # This is what the build does differently to the accepted clips that are about to leave.
    on_leaving: tuple[Group, ...]


def everything(corpus_files: CorpusFiles) -> Selection:
    """Return the selection of every clip and fixture.

    An absent clip keeps its entry if its sample is here, or if no clip at all is here.
    """
    pinned = corpus_files.accepted
    accepted = {entry.file for entry in pinned.clips.files if corpus_files.clip_names}
    return Selection(
        clips={
            *corpus_files.clip_names,
            *accepted.difference(corpus_files.workspace.samples.names),
        },
        fixtures={*corpus_files.fixture_names, *(entry.file for entry in pinned.fixtures.files)},
        whole=True,
    )


def propose(corpus_files: CorpusFiles, observer: Observer, chosen: Selection) -> Proposal:
    """Return the baseline that this build would make, with any objections to it."""
    if not (chosen.clips or chosen.fixtures):
        raise CorpusError(
            "there is nothing to accept. `doit` makes the clips, and `doit synth` the fixtures."
        )
    old, build = corpus_files.accepted, observer.spec.build
    wanted = {*chosen.fixtures}.difference(chosen.dropped)
    names = [name for name in corpus_files.fixture_names if name in wanted]
    fixtures = corpus_files.build_fixtures(names)
    clips = {
        name: corpus_files.clip(name) for name in corpus_files.clip_names if name in chosen.clips
    }
    seen = _observe(corpus_files, observer, clips | fixtures)
    anchors = [each for each in corpus_files.anchors if chosen.whole or each.file in chosen.clips]
    enforced = enforce(corpus_files, anchors, observer)
    if enforced.unfinished:
        raise CorpusError("\n".join([*enforced.unfinished, _NOTHING_CHANGED]))
    of_clips = [
        Accepted.of(seen[name], file=name, key=clip.digest, source=corpus_files.sources.get(name))
        for name, clip in clips.items()
    ]
    of_fixtures = [
        Accepted.of(seen[FIXTURE + name], file=name, key=corpus_files.fixtures.recipe_key(name))
        for name in names
    ]
    new = Generation(
        clips=_updated(old.clips, chosen.clips, of_clips, build, chosen.whole),
        fixtures=_updated(old.fixtures, chosen.fixtures, of_fixtures, build, chosen.whole),
    )
    on_leaving = _changes_on_leaving(corpus_files, observer, new.clips)
    return Proposal(new, enforced.broken + enforced.unprovable, on_leaving)


def compare_generations(old: Generation, new: Generation, classes: Classes) -> Comparison:
    return compare(as_side(old), as_side(new), classes)


def as_side(generation: Generation) -> Side:
    """Return a generation's clips and fixtures together, as one side of a comparison."""
    clips, fixtures = generation.clips, generation.fixtures
    marked = (entry.model_copy(update={"file": FIXTURE + entry.file}) for entry in fixtures.files)
    return side_of(Pinned(build=clips.build or fixtures.build, files=(*clips.files, *marked)))


def departs_from(pinned: Pinned, build: Build) -> str | None:
    """Return why this build cannot be compared with what is pinned, or None if it can.

    The kind and the mode must be the same. The version may differ.
    """
    if not (pinned.files and pinned.build):
        return None
    was, now = (b.kind + (f" in {b.mode} mode" if b.mode else "") for b in (pinned.build, build))
    return None if was == now else Message(f"it was accepted with {was}, and this is {now}")


def _observe(
    corpus_files: CorpusFiles, observer: Observer, files: Mapping[str, HashedFile]
) -> dict[str, Observation]:
    accepted, repeats = as_side(corpus_files.accepted), for_accepting(corpus_files)

    def is_expected(name: str, seen: Observation) -> bool:
        """Return whether a cached run will do. A change, or unknown outputs, need a fresh run."""
        before = accepted.observations.get(name)
        is_whole = seen.outputs is not None or not observer.spec.records_outputs
        return is_whole and (before is None or not difference(before, seen))

    observed = observer.observe(files, is_expected, lambda _: repeats)
    if repeats == ONCE and _varies(corpus_files, observer, files, observed):
        repeats = for_accepting(corpus_files, has_varied=True)
        observed = observer.observe(files, is_expected, lambda _: repeats)
    observed.require_complete(f"{_NOTHING_CHANGED} --sample PATH accepts single files.")
    if refusal := observer.refusal(files, observed):
        raise CorpusError(f"{refusal}\n{_NOTHING_CHANGED}")
    return observed.seen


def _varies(
    corpus_files: CorpusFiles,
    observer: Observer,
    files: Mapping[str, HashedFile],
    observed: Observed,
) -> bool:
    """Return whether the smallest file that has changed under the accepted build is flaky."""
    if not corpus_files.accepted.is_by(observer.spec.build):
        return False
    accepted = as_side(corpus_files.accepted)
    changed = [
        name
        for name, seen in observed.seen.items()
        if name in accepted.observations
        and findings_in(seen) != findings_in(accepted.observations[name])
    ]
    tried = {name: files[name] for name in sorted(changed, key=lambda name: files[name].size)[:1]}
    again = observer.observe(tried, lambda *_: False, lambda _: TO_DETECT).seen
    return any(seen.unstable for seen in again.values())


def _changes_on_leaving(
    corpus_files: CorpusFiles, observer: Observer, new: Pinned
) -> tuple[Group, ...]:
    """Return what the build does differently to the clips that are replaced or removed.

    They are run once more, since clips that a broken build cut may lack what triggers its fault.
    """
    staying = {(entry.file, entry.key) for entry in new.files}
    leaving = [e for e in corpus_files.accepted.clips.files if (e.file, e.key) not in staying]
    before = side_of(Pinned(files=tuple(leaving)))
    files = corpus_files.clips_with(before.digests)
    observed = observer.observe(
        files, lambda *_: False, lambda name: for_checking(before.observations[name])
    )
    # A run that fails is left out, since that may be the very reason to remove the clip.
    after = Side("", observed.seen)
    return compare(before, after, corpus_files.workspace.settings.check.classes).decisions


def _updated(
    pinned: Pinned, replaced: Collection[str], new: Iterable[Accepted], build: Build, whole: bool
) -> Pinned:
    """Return `pinned` with these entries replaced. It keeps its build if only some are accepted."""
    kept = [entry for entry in pinned.files if entry.file not in replaced]
    new = [_keeping_old_outputs(entry, old) for entry, old in _with_old(new, pinned)]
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


def _keeping_old_outputs(new: Accepted, old: Accepted | None) -> Accepted:
    """Return the new entry, with the old fingerprints if they fit: small steps must not add up."""
    if not (old and old.outputs and new.outputs) or output_changes(old.outputs, new.outputs):
        return new
    return new.model_copy(update={"outputs": old.outputs})


def adopt(corpus_files: CorpusFiles, generation: Generation) -> None:
    """Make this the baseline, with the anchors under today's names, and release old clips."""
    baselines = corpus_files.baselines
    if corpus_files.anchors != [*baselines.private.anchors]:
        baselines.set_anchors(corpus_files.anchors)
    baselines.move_to(generation)
    OldClips(corpus_files.workspace).release()
