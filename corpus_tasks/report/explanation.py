"""Prints what is known of one sample: its findings, the candidates tried, its clip and its past."""

from collections.abc import Sequence
from pathlib import Path

from corpus_tasks.check.file_history import OnBuild, Past
from corpus_tasks.messages import counted
from corpus_tasks.model.observation import Observation
from corpus_tasks.report.clips import outcome
from corpus_tasks.report.comparison import signed
from corpus_tasks.report.terminal import Table, Terminal
from corpus_tasks.report.words import size, spans
from corpus_tasks.stages.explanation import Explanation


def show_explanation(terminal: Terminal, known: Explanation, past: Past) -> None:
    entry, clip = known.entry, known.clip
    terminal.say(f"{entry.file}, {size(entry.size)}, under {known.build}")
    _show_findings(terminal, entry)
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
    _show_past(terminal, past)
    if not known.logs:
        terminal.say("Its raw logs are not here: the entry was imported, or the cache was cleared.")
        return
    if known.clip_commands:
        _show_commands(terminal, "To run the subject on a copy of the clip:", known.clip_commands)
    _show_logs(terminal, known.logs, known.commands)


def show_on_build(terminal: Terminal, name: str, run: OnBuild, past: Past) -> None:
    """Print what another build than the reference does to a sample's clip."""
    terminal.say(f"{name}, its {run.what} of {size(run.size)}, under {run.build}")
    _show_findings(terminal, run.seen)
    _show_past(terminal, past)
    if run.logs:
        _show_logs(terminal, run.logs, run.commands)


def _show_findings(terminal: Terminal, seen: Observation) -> None:
    findings = {
        "result": ["passed" if seen.result else f"failed {seen.failed_operation or ''}"],
        "track": [f"{track.type} {track.format}" for track in seen.tracks],
        "state": seen.state,
        "detection": seen.detections,
        "warning": seen.warnings,
        "error": seen.error_shapes,
        "error class": seen.decode_subtypes,
    }
    for kind, words in findings.items():
        for word in words:
            terminal.say(f"  {kind + ':':13}{word}")


def _show_past(terminal: Terminal, past: Past) -> None:
    for what, steps in past.items():
        if len(steps) > 1:
            terminal.say(f"\nIts {what} under each build that has run it, against the one before:")
            for step in steps:
                terminal.say(
                    f"  {step.build}{'' if step.change or step is steps[0] else ': the same'}"
                )
                for line in signed(step.change):
                    terminal.say(f"      {line}")


def _show_logs(terminal: Terminal, logs: Path, commands: Sequence[str]) -> None:
    terminal.say(f"\nRaw logs: {logs}")
    _show_commands(terminal, "To run the subject on a copy, as it was run:", commands)


def _show_commands(terminal: Terminal, heading: str, commands: Sequence[str]) -> None:
    terminal.say("\n  ".join([f"\n{heading}", *commands]))
