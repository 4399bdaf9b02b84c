"""Catalogs reduced/ as it is, whoever made it and with or without the samples. Changes no clip."""

from functools import partial

from corpus_tasks.corpus.cataloguing import observe_entry
from corpus_tasks.corpus.clips import Clips
from corpus_tasks.corpus.jobs import Batch, Job, Work
from corpus_tasks.corpus.staleness import Stale, key_from, staleness
from corpus_tasks.engine.store import Result
from corpus_tasks.model.catalog import ClipEntry, Entry, render_entry
from corpus_tasks.model.methods import Method
from corpus_tasks.reduce.entries import clip_entry
from corpus_tasks.reduce.gate import Difference, gate
from corpus_tasks.reduce.trial import Recipe, Trial
from corpus_tasks.subjects.lab import Lab

STAGE = "seen"
# What an entry says of a clip beside its sample. A new pattern or rule can change it alone.
_COMPARISON = (
    *("gate", "source_blake3", "ground_state", "source_error_shapes"),
    *("missing_detections", "missing_warnings", "extra_detections", "extra_warnings"),
)


def catalog_clips(clips: Clips) -> Work:
    workspace, present = clips.workspace, clips.on_disk.of
    for name, why in sorted(clips.on_disk.unreadable.items()):
        workspace.journal.problem(f"reduced/{name}", why)
    if not present:
        return
    blueprint, proved_keys = workspace.builds.reference, clips.keys()
    seen, entries, stale = workspace.store.current(STAGE), {}, []
    for name in sorted(present.keys() - {absent.file for absent in workspace.skipped}):
        proof, last = clips.results.get(name), seen.get(name)
        key = key_from(present[name], *blueprint.key_parts)
        key += f" {proved_keys.get(name, '')}"
        due = staleness(name, key, last, (), always=workspace.always)
        is_proved = proof and (proof.key, proof.output) == (proved_keys.get(name), present[name])
        if proof and is_proved and not (due and due.fresh):
            entries[name] = proof.value
        elif due:
            stale.append(due)
        elif last:
            entries[name] = last.value

    def observe(lab: Lab, due: Stale) -> None:
        entries[due.name] = render_entry(_observed(clips, lab, due))
        workspace.store.commit(STAGE, due.name, Result(due.key, entries[due.name]))

    if stale:
        lab, tree = workspace.builds.lab(blueprint), workspace.layout.reduced
        sizes = workspace.memory.survey.tree(tree).size
        jobs = [Job(due.name, sizes(due.name), partial(observe, lab, due)) for due in stale]
        yield Batch("catalog clip", jobs)
    clips.publish(entries)


def _observed(clips: Clips, lab: Lab, due: Stale) -> ClipEntry:
    """One run may show that a clip fails. Only `reduce`, which replays it, says that it passes."""
    workspace, name = clips.workspace, due.name
    file = workspace.specimen(workspace.layout.reduced, name, clips.on_disk.of[name])
    seen = workspace.executor.call(observe_entry, lab, name, file, due.fresh)
    previous = clips.previous(name)
    known = previous if previous and previous.clip_blake3 == file.digest else None
    sample = clips.catalog.entry(name) if clips.catalog.is_current(name) else None
    recipe = Recipe(known.method, known.cut) if known else Recipe(Method.EXISTING)
    accept = workspace.rules.of(name).accept
    verdict = gate(sample, seen, accept, recipe.method) if sample else None
    trial = Trial(recipe, known.windows if known else (), file.size, file.digest, seen, verdict)
    unknown = Entry(result=False, file=name, blake3="", bytes=0)
    entry = clip_entry(sample or unknown, trial, accept, build=lab.build.id, subject_runs=1)
    if known and known.build == lab.build.id and not Difference.between(known, seen):
        compared = _COMPARISON if sample else ()
        if all(getattr(known, field) == getattr(entry, field) for field in compared):
            return known
    failed = verdict and not verdict.grade
    update = {
        "gate": "failed" if failed else "unproven",
        "reason": trial.why if failed else None,
        "rules_key": known.rules_key if known else "",
        "source_blake3": known.source_blake3 if known else entry.source_blake3,
    }
    return entry.model_copy(update=update | ({} if sample else {"shape_coverage": 0.0}))
