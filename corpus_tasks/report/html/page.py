"""Fills the template. The page's policy allows only its own style and script, and no loading."""

import base64
import hashlib
import json
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from corpus_tasks.messages import counted
from corpus_tasks.report.html.attention import attention, figures, headline, outcome_counts
from corpus_tasks.report.html.changes import changes_by_sample, changes_of
from corpus_tasks.report.html.evidence import ReportData
from corpus_tasks.report.html.findings import FindingIndex, gaps_of
from corpus_tasks.report.html.frames import Frames
from corpus_tasks.report.html.outcomes import OUTCOMES
from corpus_tasks.report.html.prose import Prose
from corpus_tasks.report.html.samples import Lines, singles_of
from corpus_tasks.report.html.text_filter import RedactingFilter, TextFilter

# Any list other than that of the samples folds away what follows this many items.
LISTED = 50
_SCRIPTS = ("elements.js", "names.js", "address.js", "lines.js", "matrix.js", "page.js")


def render_page(evidence: ReportData, text_filter: TextFilter, frames: Frames) -> bytes:
    template, style, *scripts = (
        files(__package__).joinpath("assets", name).read_text("utf-8")
        for name in ("page.html", "page.css", *_SCRIPTS)
    )
    script = "\n".join(['"use strict";', *scripts])
    index = FindingIndex((sample.entry for sample in evidence.samples if sample.entry), text_filter)
    names = {text_filter.name(sample.name) for sample in evidence.samples}
    prose, changes = Prose(names), changes_by_sample(evidence, text_filter)
    lines = [*map(Lines(index, changes, frames.of_clips, text_filter, prose).of, evidence.samples)]
    outcomes = {
        word: {"tone": outcome.tone, "next_step": prose.parts(outcome.next_step)}
        for word, outcome in OUTCOMES.items()
    }
    page = _environment(text_filter, prose).from_string(template)
    return page.render(
        policy=_policy(style, script),
        style=style,
        script=script,
        listed=LISTED,
        redacted=isinstance(text_filter, RedactingFilter),
        made=datetime.now(UTC),
        build=evidence.build and text_filter.build(evidence.build),
        headline=headline(evidence, text_filter),
        figures=figures(evidence),
        attention=attention(evidence, text_filter),
        outcome_counts=outcome_counts(evidence),
        names=names,
        lines=lines,
        data={"samples": lines, "findings": index.findings, "outcomes": outcomes},
        frames_left_out=frames.left_out,
        singles=singles_of(lines, index),
        gaps=gaps_of(evidence.coverage, text_filter),
        comparisons=changes_of(evidence.standing, frames, text_filter),
        runs=evidence.runs,
        older_runs=evidence.older_runs,
    ).encode()


def _environment(text_filter: TextFilter, prose: Prose) -> Environment:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "counted": counted,
        "number": "{:,}".format,
        "minute": "{:%Y-%m-%d %H:%M}".format,
        "with_code": prose.markup,
        "name": text_filter.name,
        "term": text_filter.term,
    }
    dumps = partial(json.dumps, default=_fields, separators=(",", ":"), ensure_ascii=False)
    environment.policies |= {"json.dumps_function": dumps, "json.dumps_kwargs": {}}
    return environment


def _fields(value: Any) -> dict[str, object]:
    return {name: getattr(value, name) for name in value.__slots__}


def _policy(style: str, script: str) -> str:
    def allowed(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {allowed(style)}; script-src {allowed(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
