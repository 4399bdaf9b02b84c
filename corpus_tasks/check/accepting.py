"""Works out the baseline that a build would make. Only `adopt` writes anything."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from corpus_tasks.check.anchors import enforce
from corpus_tasks.check.baseline import as_side, side_of
from corpus_tasks.check.compare import compare
from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.observer import Observed, Observer
from corpus_tasks.check.parts import PartFiles, parts_of
from corpus_tasks.check.public_runs import observe_publicly
from corpus_tasks.check.repeats import TO_DETECT, for_accepting, for_checking
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message, joined
from corpus_tasks.model.baseline import Accepted, Generation, Part, Pinned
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
    """The marked names whose entries are replaced. A name with no file leaves the baseline."""

    names: Collection[str] = ()
    dropped: Collection[str] = ()  # those that leave the baseline even if they are here
    whole: bool = False


@dataclass(frozen=True, slots=True)
class Proposal:
    """The baseline that a build would make, with the reasons not to accept it."""

    generation: Generation
    objections: list[Message]  # the anchors that this build does not hold
    # This is what the build does differently to the accepted clips that are about to leave.
    on_leaving: tuple[Group, ...]


def everything(corpus_files: CorpusFiles) -> Selection:
    """Return the selection of every clip, fixture and twin."""
    parts = parts_of(corpus_files)
    if faults := [line for part in parts for line in part.faults()]:
        raise CorpusError(joined("\n", [*faults, Message(_NOTHING_CHANGED)]))
    return Selection({n for part in parts for n in (*part.names(), *part.leaving())}, whole=True)


def propose(corpus_files: CorpusFiles, observer: Observer, chosen: Selection) -> Proposal:
    """Return the baseline that this build would make, with any objections to it."""
    if not chosen.names:
        raise CorpusError(
            "there is nothing to accept. `doit` makes the clips, and `doit synth` the fixtures."
        )
    parts, wanted = parts_of(corpus_files), {*chosen.names}.difference(chosen.dropped)
    files: dict[str, HashedFile] = {}
    for part in parts:
        files |= part.files(name for name in part.names() if name in wanted)
    seen = _observe(corpus_files, observer, files)
    anchors = [each for each in corpus_files.anchors if chosen.whole or each.file in chosen.names]
    enforced = enforce(corpus_files, anchors, observer)
    if enforced.unfinished:
        raise CorpusError("\n".join([*enforced.unfinished, _NOTHING_CHANGED]))
    build = observer.spec.build
    new = Generation(**{each.part: _updated(each, chosen, seen, build) for each in parts})
    on_leaving = _changes_on_leaving(corpus_files, observer, new.clips)
    return Proposal(new, enforced.broken + enforced.unprovable, on_leaving)


def compare_generations(old: Generation, new: Generation, classes: Classes) -> Comparison:
    return compare(as_side(old), as_side(new), classes)


def departures_from(parts: Iterable[PartFiles], build: Build) -> list[Message]:
    """Return why this build cannot be compared with what these parts pin, if it cannot.

    The kind and the mode must be the same. The version may differ.
    """

    def described(build: Build) -> str:
        return build.kind + (f" in {build.mode} mode" if build.mode else "")

    pinned = (each.corpus_files.accepted.parts[each.part] for each in parts)
    kinds, now = {described(p.build) for p in pinned if p.files and p.build}, described(build)
    return [
        Message(f"it was accepted with {was}, and this is {now}") for was in sorted(kinds - {now})
    ]


def _observe(
    corpus_files: CorpusFiles, observer: Observer, files: Mapping[str, HashedFile]
) -> dict[str, Observation]:
    accepted, repeats = as_side(corpus_files.accepted), for_accepting(corpus_files)

    def is_expected(name: str, seen: Observation) -> bool:
        """Return whether a cached run will do. A change, or unknown outputs, need a fresh run."""
        before = accepted.observations.get(name)
        is_whole = seen.outputs is not None or not observer.spec.records_outputs
        return is_whole and (before is None or not difference(before, seen))

    observed = observe_publicly(observer, files, is_expected, lambda _: repeats)
    if repeats == ONCE and _varies(corpus_files, observer, files, observed):
        repeats = for_accepting(corpus_files, has_varied=True)
        observed = observe_publicly(observer, files, is_expected, lambda _: repeats)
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
    files: PartFiles, chosen: Selection, seen: Mapping[str, Observation], build: Build
) -> Pinned:
    """Return a part with the chosen entries replaced. It keeps its build if only some are."""
    part, sources = files.part, files.corpus_files.sources
    pinned = files.corpus_files.accepted.parts[part]
    kept = [entry for name, entry in files.accepted.items() if name not in chosen.names]
    made = (
        Accepted.of(
            seen[name], file=name.removeprefix(part.mark), key=key, source=sources.get(name)
        )
        for name, key in files.keys().items()
        if name in seen
    )
    new = [_keeping_old_outputs(entry, old) for entry, old in _with_old(made, pinned)]
    if kept and new and (departures := departures_from([files], build)):
        raise CorpusError(f"the baseline cannot be mixed: {departures[0]}. Accept all its files.")
    if part is Part.TWINS:  # The name of an image may be that of a private registry.
        build = build.model_copy(update={"image": None})
    entries = tuple(sorted([*kept, *new], key=lambda entry: entry.file))
    named = pinned.build if kept and not (chosen.whole and new) else build
    return Pinned(build=named, files=entries) if entries else Pinned()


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
    baselines.set_anchors(corpus_files.anchors)
    baselines.move_to(generation)
    OldClips(corpus_files.workspace).release()
