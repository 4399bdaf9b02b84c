"""Prints what is known of one sample: its findings, the candidates tried, and its clip."""

from corpus_tasks.messages import counted
from corpus_tasks.report.clips import outcome
from corpus_tasks.report.terminal import Table, Terminal
from corpus_tasks.report.words import size, spans
from corpus_tasks.stages.explanation import Explanation


def show_explanation(terminal: Terminal, known: Explanation) -> None:
    entry, clip = known.entry, known.clip
    terminal.say(f"{entry.file}, {size(entry.size)}, under {known.build}")
    findings = {
        "result": ["passed" if entry.result else f"failed {entry.failed_operation or ''}"],
        "track": [f"{track.type} {track.format}" for track in entry.tracks],
        "state": entry.state,
        "detection": entry.detections,
        "warning": entry.warnings,
        "error": entry.error_shapes,
        "error class": entry.decode_subtypes,
    }
    for kind, words in findings.items():
        for word in words:
            terminal.say(f"  {kind + ':':13}{word}")
    if known.sites:
        terminal.say()
        rows = [(spans([site.window]), site.topic, site.label) for site in known.sites]
        terminal.table(Table(("Where", "What", "Detail"), rows))
    if known.trials:
        terminal.say()
        candidates = [
            (each.method, spans(each.windows), size(each.size), each.outcome, each.why)
            for each in known.trials
        ]
        headings = ("Candidate", "Windows", "Size", "Outcome", "Why")
        terminal.table(Table(headings, candidates, numbers=frozenset({2})))
    if clip:
        how = ", ".join(filter(None, (clip.method, spans(clip.windows), size(clip.clip_bytes))))
        terminal.say(f"\nClip: {how}; {outcome(clip)} after {counted(clip.subject_runs, 'run')}.")
        for remark in filter(None, (clip.reason, *clip.notes)):
            terminal.say(f"  {remark}")
    else:
        terminal.say("\nIt has no clip yet: `doit reduce` makes one.")
    if not known.logs:
        terminal.say("Its raw logs are not here: the entry was imported, or the cache was cleared.")
        return
    terminal.say(f"\nRaw logs: {known.logs}\n\nTo run the subject on a copy, as it was run:")
    for command in known.commands:
        terminal.say(f"  {command}")
