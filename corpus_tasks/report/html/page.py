"""Fills the template. The page's policy allows only its own style and script, and no loading."""

import base64
import hashlib
import json
import re
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from corpus_tasks.messages import counted
from corpus_tasks.report.html.attention import attention, figures, headline, outcome_counts
from corpus_tasks.report.html.changes import changes_of
from corpus_tasks.report.html.evidence import ReportData
from corpus_tasks.report.html.findings import FindingIndex, gaps_of
from corpus_tasks.report.html.samples import line_of
from corpus_tasks.report.html.text_filter import RedactingFilter, TextFilter

# Any list other than that of the samples shows at most this many items.
LISTED = 50


def render_page(evidence: ReportData, text_filter: TextFilter) -> bytes:
    template, style, script = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "page.js")
    )
    index = FindingIndex((sample.entry for sample in evidence.samples if sample.entry), text_filter)
    page = _environment(text_filter).from_string(template)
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
        outcomes=outcome_counts(evidence),
        lines=[line_of(sample, index, text_filter) for sample in evidence.samples],
        findings=index.findings,
        gaps=gaps_of(evidence.coverage, text_filter),
        comparisons=changes_of(evidence.standing, text_filter),
        runs=evidence.runs,
        older_runs=evidence.older_runs,
    ).encode()


def _environment(text_filter: TextFilter) -> Environment:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "counted": counted,
        "number": "{:,}".format,
        "minute": "{:%Y-%m-%d %H:%M}".format,
        "with_code": _with_code,
        "name": text_filter.name,
        "term": text_filter.term,
    }
    dumps = partial(json.dumps, default=_fields, separators=(",", ":"), ensure_ascii=False)
    environment.policies |= {"json.dumps_function": dumps, "json.dumps_kwargs": {}}
    return environment


def _fields(value: Any) -> dict[str, object]:
    return {name: getattr(value, name) for name in value.__slots__}


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


def _policy(style: str, script: str) -> str:
    def allowed(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {allowed(style)}; script-src {allowed(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
