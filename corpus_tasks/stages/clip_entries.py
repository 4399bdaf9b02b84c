"""Catalogs reduced/ as it is, whoever made it and with or without the samples. Changes no clip."""

from corpus_tasks.engine.store import Result
from corpus_tasks.model.catalog import ClipEntry, Entry, render_entry
from corpus_tasks.model.methods import Method
from corpus_tasks.reduce.entries import clip_entry
from corpus_tasks.reduce.gate import Difference, gate
from corpus_tasks.reduce.trial import Cut, Trial
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.entries import observe_entry
from corpus_tasks.stages.stage import Stage, Stale, Work, key_from
from corpus_tasks.subjects.runner import SubjectRunner

# What an entry says of a clip beside its sample. A new pattern or rule can change it alone.
_COMPARISON = (
    *("gate", "source_blake3", "ground_state", "source_error_shapes"),
    *("missing_detections", "missing_warnings", "extra_detections", "extra_warnings"),
)


class ClipEntries(Stage):
    """What the reference build does to each file in reduced/, unless `reduce` has proved it."""

    name = "seen"
    verb = "catalog clip"

    def __init__(self, clips: Clips) -> None:
        super().__init__(clips.workspace)
        self._clips = clips

    def keys(self) -> dict[str, str]:
        workspace, present, proofs = self.workspace, self._clips.on_disk.of, self._clips.keys()
        build = key_from(*workspace.builds.reference.key_parts)
        names = sorted(present.keys() - {absent.file for absent in workspace.samples.skipped})
        files = {
            n: workspace.samples.file_in(workspace.layout.reduced, n, present[n]) for n in names
        }
        return {n: f"{key_from(files[n].content_key)} {build} {proofs.get(n, '')}" for n in names}

    def work(self, stale: Stale) -> Work:
        workspace, clips = self.workspace, self._clips
        runner = workspace.builds.runner(workspace.builds.reference)
        size = workspace.file_cache.stats.tree(workspace.layout.reduced).size(stale.name)
        return Work(lambda: Result(stale.key, render_entry(_observed(clips, runner, stale))), size)

    def update(self) -> None:
        """Observe the clips that need it, and write the catalog."""
        clips, present = self._clips, self._clips.on_disk.of
        for name, why in sorted(clips.on_disk.unreadable.items()):
            self.workspace.journal.problem(f"reduced/{name}", why)
        if not present:
            return
        proved = {n: last for n, last in clips.current().items() if last.output == present.get(n)}
        self.run(each for each in self.stale() if each.fresh or each.name not in proved)
        results = self.current() | {n: last for n, last in proved.items() if n not in self.made}
        clips.publish(results)


def _observed(clips: Clips, runner: SubjectRunner, due: Stale) -> ClipEntry:
    """Return a clip's entry from one run, which can fail it. Only `reduce` can pass it."""
    workspace, name = clips.workspace, due.name
    file = workspace.samples.file_in(workspace.layout.reduced, name, clips.on_disk.of[name])
    seen = workspace.executor.call(observe_entry, runner, name, file, due.fresh)
    previous = clips.previous(name)
    known = previous if previous and previous.clip_blake3 == file.digest else None
    sample = clips.catalog.entry(name) if clips.catalog.is_current(name) else None
    recipe = Cut(known.method, known.cut) if known else Cut(Method.EXISTING)
    accept = workspace.samples.rules.of(name).accept
    verdict = gate(sample, seen, accept, recipe.method) if sample else None
    trial = Trial(recipe, known.windows if known else (), file.size, file.digest, seen, verdict)
    unknown = Entry(result=False, file=name, blake3="", bytes=0)
    entry = clip_entry(sample or unknown, trial, accept, build=runner.build.id, subject_runs=1)
    if known and known.build == runner.build.id and not Difference.between(known, seen):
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
