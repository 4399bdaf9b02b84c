"""Any program as a subject: its exit code, and patterns over its output or one JSON object."""

import json
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.runner import Step, View
from corpus_tasks.errors import BadFile, Incomplete
from corpus_tasks.model.observation import Findings, Observation
from corpus_tasks.model.reading import MAX_BYTES, Handwritten, validated
from corpus_tasks.model.settings import FILE_WORD, OUT_WORD, CommandSettings
from corpus_tasks.subjects.patterns import matches
from corpus_tasks.subjects.subject import NoAnswer

_STEP = "command"
_STDOUT, _STDERR = f"{_STEP}.stdout", f"{_STEP}.stderr"
_PLACEHOLDER = re.compile(f"{re.escape(FILE_WORD)}|{re.escape(OUT_WORD)}")
# What a shell or the dynamic loader exits with when the real program cannot be started.
_NOT_STARTED = re.compile(r"(command )?not found$|error while loading shared libraries")


class Report(Handwritten):
    """What a command prints with `output = "json"`."""

    result: bool | None = None
    failed_operation: str | None = None
    state: tuple[str, ...] | None = None
    detections: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Command:
    settings: CommandSettings
    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> list[Step]:
        paths = {FILE_WORD: str(view.file), OUT_WORD: str(view.out)}
        # In one pass, since a sample's name may hold a placeholder.
        words = (_PLACEHOLDER.sub(lambda at: paths[at[0]], word) for word in self.settings.command)
        return [Step(_STEP, tuple(words))]

    def read(self, raw: RawOutput) -> Observation:
        code = raw.exit_codes[_STEP]
        if code == 127 and (line := next(filter(_NOT_STARTED.search, raw.lines(_STDERR)), None)):
            raise Incomplete(f"the command could not start a program: {line}. Install it.")
        findings = Findings()
        if self.settings.output == "json" and not raw.crash:
            report = _report(raw)
        else:
            report = Report()
            self._match_patterns(raw, findings)
        for add, messages in (
            (findings.detect, report.detections),
            (findings.warn, report.warnings),
            (findings.error, report.errors),
        ):
            for message in messages:
                add(raw.masked(message))
        state = [raw.crash or f"exit {code}"] if report.state is None else report.state
        return findings.observation(
            result=code == 0 if report.result is None else report.result,
            failed_operation=report.failed_operation and raw.masked(report.failed_operation),
            state=[raw.masked(word) for word in state],
        )

    def _match_patterns(self, raw: RawOutput, findings: Findings) -> None:
        kinds = (
            (self.settings.detections, findings.detect),
            (self.settings.warnings, findings.warn),
            (self.settings.errors, findings.error),
        )
        every = [pattern for patterns, _ in kinds for pattern in patterns]
        for pattern, found in matches(every, chain(raw.lines(_STDOUT), raw.lines(_STDERR))):
            for patterns, add in kinds:
                if pattern in patterns:
                    add(raw.masked(found).strip())


def _report(raw: RawOutput) -> Report:
    try:
        if (raw.folder / _STDOUT).stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MB")
        return validated(Report, json.loads(raw.text(_STDOUT)), "the command's output")
    except BadFile as error:
        raise NoAnswer(str(error)) from None
    except (ValueError, RecursionError) as error:
        last = "".join(deque(filter(None, raw.lines(_STDERR)), maxlen=1))
        raise NoAnswer(
            f"the command exited {raw.exit_codes[_STEP]}, and its stdout is not one JSON object "
            f"({error}). Make it print one, and all else to stderr. {raw.masked(last)[:300]}"
        ) from None
