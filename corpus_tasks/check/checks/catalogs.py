"""Checks that the catalogs describe the files correctly, for the build that they name.

A CI machine may have no store, so these checks use hashes and what the two catalogs say of each
other. Where the store has an entry, it also reveals an edit that leaves them consistent.
"""

from collections.abc import Iterable, Iterator, Mapping

from corpus_tasks.check.checks.context import CheckContext, judged, skipped, tally
from corpus_tasks.check.corpus_files import about
from corpus_tasks.engine.file_cache import Digests
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.catalog import Absent, Catalog, ClipEntry, Entry, EntryType, parse
from corpus_tasks.model.rules import Accept
from corpus_tasks.model.verdict import Check
from corpus_tasks.reduce.gate import Difference, gate
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.entries import Entries
from corpus_tasks.stages.stage import key_from
from corpus_tasks.workspace.samples import skip_notice

_REBUILD = "Run `doit` where the samples are."
_NO_SAMPLES = "there are no samples here"


def catalog(context: CheckContext) -> Check:
    workspace = context.workspace
    if not workspace.samples.all_names:
        return skipped(_NO_SAMPLES)
    if not (stored := context.full_catalog):
        return judged("it is missing", [Message("the samples have no catalog")], cure=_REBUILD)
    digests = workspace.samples.digests
    findings = [*_disagreements(stored, {e.file: e.blake3 for e in stored.files}, digests, "full/")]
    if not workspace.writer.is_ours(workspace.full_catalog):
        keys = {entry.file: key_from(entry.blake3, stored.build.id) for entry in stored.files}
        findings += _edits(context, Entries.name, stored.files, keys)
    return judged(
        f"{tally(sample=len(workspace.samples.names))}, by {stored.build.label}",
        findings,
        cure=_REBUILD,
        notes=map(_skip_note, workspace.samples.skipped),
        unfinished=_unreadable(digests, "full/"),
    )


def clips(context: CheckContext) -> Check:
    workspace, stored, digests = context.workspace, context.clip_catalog, context.clip_digests
    if not (context.clip_names or (stored and stored.files)):
        return skipped("there are no clips here")
    if not stored:
        return judged("it is missing", [Message("the clips have no catalog")], cure=_REBUILD)
    recorded = {entry.file: entry.clip_blake3 for entry in stored.files}
    findings = [*_disagreements(stored, recorded, digests, "reduced/")]
    for entry in stored.files:
        if entry.build != stored.build.id:
            findings.append(_line(entry.file, "it was proved with another build", "reduced/"))
        elif entry.gate == "failed":
            findings.append(_line(entry.file, "it does not behave as its sample does", "reduced/"))
    if not workspace.writer.is_ours(workspace.reduced_catalog):
        keys = dict.fromkeys(recorded, key_from(stored.build.id))
        findings += _edits(context, Clips.name, stored.files, keys)
    return judged(
        f"{tally(clip=len(context.clip_names))}, by {stored.build.label}",
        findings,
        cure=_REBUILD,
        notes=() if workspace.samples.all_names else map(_skip_note, stored.skipped),
        unfinished=_unreadable(digests, "reduced/"),
    )


def coverage(context: CheckContext) -> Check:
    """Check that each sample has a clip that passes the gate. Recorded grades are not trusted."""
    workspace = context.workspace
    if not workspace.samples.all_names:
        return skipped(_NO_SAMPLES)
    full, reduced = context.full_catalog, context.clip_catalog
    if not (full and reduced):
        return skipped("it takes the catalogs of both the samples and the clips")
    if full.build.id != reduced.build.id:
        fault = f"the samples are by {full.build.label}, and the clips by {reduced.build.label}"
        return judged("the catalogs name two builds", [Message(fault)], cure=_REBUILD)
    proven = {entry.file: entry for entry in reduced.files}
    findings, notes = [], []
    for sample in full.files:
        name, clip = sample.file, proven.get(sample.file)
        if not clip:
            findings.append(_line(name, "it has no clip"))
        elif gap := _gap(sample, clip, workspace.samples.rules.of(name).accept):
            findings.append(about(name, gap))
        elif clip.rules_key != context.rules_key(name):
            findings.append(_line(name, "its clip was made under other rules or reduce settings"))
        elif difference := Difference.between(sample, clip):
            grade = f"its clip is {clip.gate}"
            notes.append(about(name, PrivateText(f"{grade}: {difference}", instead=grade)))
    summary = f"{len(full.files) - len(findings):,} of {tally(sample=len(full.files))} covered"
    return judged(summary, findings, cure=_REBUILD, notes=notes)


def _gap(sample: Entry, clip: ClipEntry, accept: Accept | None) -> Message | None:
    """Return why this clip does not cover its sample as recorded, or None if it does."""
    if clip.source_blake3 != sample.blake3:
        return Message("its clip was cut from other bytes")
    verdict = gate(sample, clip, accept, clip.method)
    if not verdict.grade:
        fails = "its clip fails the gate"
        return PrivateText(f"{fails}: {verdict.blocking}", instead=fails)
    if (grade := verdict.grade.name.lower()) != clip.gate:
        return Message(f"its clip is recorded as {clip.gate}, and the two entries make it {grade}")
    return None


def _disagreements(
    stored: Catalog[EntryType], recorded: Mapping[str, str], found: Digests, folder: str
) -> Iterator[str]:
    if not stored.file_count == len(stored.files) == len(recorded):
        yield Message(
            f"the catalog counts {stored.file_count:,} files, and lists {len(recorded):,}"
        )
    for absent in stored.unfinished:
        yield about(absent.file, PrivateText(absent.reason, instead="it is not finished"))
    excused = {*found.unreadable, *(absent.file for absent in stored.unfinished)}
    for name in sorted({*recorded, *found.of} - excused):
        if name not in recorded:
            yield _line(name, "it is not in the catalog", folder)
        elif name not in found.of:
            yield _line(name, "it is in the catalog, and is gone or skipped", folder)
        elif recorded[name] != found.of[name]:
            yield _line(name, "it is not the file that the catalog describes", folder)


def _edits(
    context: CheckContext, stage: str, entries: Iterable[EntryType], keys: Mapping[str, str]
) -> Iterator[str]:
    """Yield a line for each entry that differs from the one that this machine made.

    `keys` gives the start of each entry's key in the store.
    """
    results = context.workspace.store.current(stage)
    for entry in entries:
        made = results.get(entry.file)
        if not (made and made.key.startswith(keys[entry.file])):
            continue
        # One machine may have measured the traits, and another not yet, or less closely.
        stored, ours = (
            each.model_dump(exclude={"traits"})
            for each in (entry, parse(type(entry), made.value, entry.file))
        )
        if stored != ours:
            yield _line(entry.file, "its catalog entry is not the one that was made here")


def _line(name: str, own_words: str, folder: str = "") -> Message:
    return about(name, Message(own_words), folder)


def _skip_note(absent: Absent) -> Message:
    return skip_notice(absent.file, absent.reason)


def _unreadable(digests: Digests, folder: str) -> Iterator[Message]:
    for name, why in sorted(digests.unreadable.items()):
        yield about(name, PrivateText(why, instead="it cannot be read"), folder)
