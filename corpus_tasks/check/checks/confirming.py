"""Runs the samples of the clips that changed, for `check --confirm`."""

from corpus_tasks.check.checks.context import CheckContext
from corpus_tasks.check.corpus_files import about
from corpus_tasks.messages import Message
from corpus_tasks.model.comparison import Change, Comparison
from corpus_tasks.model.differences import changes_between, findings_in


def confirm(context: CheckContext, comparison: Comparison) -> list[Message]:
    """Return what the build does to the samples of the clips that changed. It waives nothing."""
    changes = {name: group.change for group in comparison.decisions for name in group.files}
    changes = {name: change for name, change in changes.items() if name in context.clip_digests.of}
    entries = (
        {entry.file: entry for entry in context.full_catalog.files} if context.full_catalog else {}
    )
    samples = {
        f"full/{name}": sample
        for name in changes.keys() & entries.keys()
        if (sample := context.sample(name)) and sample.digest == entries[name].blake3
    }
    observed = context.observer.observe(samples)
    notes, classes = [], context.workspace.settings.check.classes
    for name, change in changes.items():
        if not (seen := observed.seen.get(f"full/{name}")):
            why = observed.failed.get(f"full/{name}", Message("its catalogued sample is not here"))
            notes.append(about(name, Message("not confirmed: {why}", why=why)))
            continue
        own = changes_between(entries[name], seen, classes).decisions
        # The sample's findings now are what counts, since this same build may have catalogued it.
        now = findings_in(seen, classes)
        if {*change.gained} <= now and now.isdisjoint(change.lost) and _outputs_too(change, own):
            notes.append(about(name, Message("confirmed on its full sample")))
        else:
            what = str(own) if own else Message("is as it was")
            notes.append(
                about(name, Message("only its clip changes so; its sample {what}", what=what))
            )
    return notes


def _outputs_too(on_clip: Change, on_sample: Change) -> bool:
    """Return whether one of the outputs' facts that changed on the clip changed on the sample."""
    facts = [{(each.file, each.fact) for each in change.outputs} for change in (on_clip, on_sample)]
    return not facts[0] or not facts[0].isdisjoint(facts[1])
