"""Sends the notice that a long run has ended, to ntfy or a webhook.

It leaves the machine, so it is made from counts alone: an `RunSummary` has no room for a file name.
"""

import json
from dataclasses import asdict, dataclass

import requests

from corpus_tasks.errors import Exit
from corpus_tasks.messages import counted
from corpus_tasks.model.settings import NotifySettings
from corpus_tasks.report.words import duration

TIMEOUT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class RunSummary:
    """The tasks, exit code and counts of a run that has ended."""

    tasks: tuple[str, ...]
    exit_code: int | None  # None when the run was interrupted
    seconds: float
    files_done: int = 0
    files_failed: int = 0


@dataclass(frozen=True, slots=True)
class _Outcome:
    key: str
    words: str
    emoji: str  # by the name that ntfy knows it
    priority: str


_NOT_DONE = _Outcome("error", "could not finish", "warning", "high")
_OUTCOMES: dict[int | None, _Outcome] = {
    Exit.FINE: _Outcome("pass", "finished", "white_check_mark", "default"),
    Exit.VERDICT_FAILED: _Outcome("fail", "ended with a failed verdict", "x", "high"),
    None: _Outcome("interrupted", "was interrupted", "stop_sign", "default"),
}


def send_notice(settings: NotifySettings, ending: RunSummary) -> str | None:
    """Send the notice, and return why that failed, or None.

    Nothing is sent without a URL, or after a short run.
    """
    if not settings.url or ending.seconds < settings.after_seconds:
        return None
    try:
        status = _post(settings.url, settings.format, ending)
    # The URL may hold a secret and the errors quote it, so none of their words are passed on.
    except requests.Timeout:
        return f"the server did not answer within {duration(TIMEOUT_SECONDS)}"
    except requests.exceptions.SSLError:
        return "the server's certificate or its TLS was not accepted"
    except requests.ConnectionError:
        return "the server could not be reached"
    except Exception:
        return "`url` under [notify] is not a usable address"
    if 300 <= status < 400:
        return f"the server answered {status}, a redirect, which is not followed"
    return None if status < 300 else f"the server answered {status}"


def _post(url: str, style: str, ending: RunSummary) -> int:
    outcome = _OUTCOMES.get(ending.exit_code, _NOT_DONE)
    headers, body = _FORMATS[style](ending, outcome)
    with requests.post(
        url,
        body.encode(),
        headers=headers,
        timeout=TIMEOUT_SECONDS,
        allow_redirects=False,
        stream=True,  # so that the answer's body is never read
    ) as answer:
        return answer.status_code


def _for_ntfy(ending: RunSummary, outcome: _Outcome) -> tuple[dict[str, str], str]:
    headers = {
        "Content-Type": "text/plain; charset=utf-8",
        "Title": f"corpus-tasks {outcome.words}",
        "Tags": outcome.emoji,
        "Priority": outcome.priority,
    }
    return headers, _sentences(ending, outcome)


def _for_a_webhook(ending: RunSummary, outcome: _Outcome) -> tuple[dict[str, str], str]:
    words = {"schema": 1, "text": _sentences(ending, outcome), "verdict": outcome.key}
    figures = asdict(ending) | {"seconds": round(ending.seconds)}
    return {"Content-Type": "application/json"}, json.dumps(words | figures)


_FORMATS = {"ntfy": _for_ntfy, "json": _for_a_webhook}


def _sentences(ending: RunSummary, outcome: _Outcome) -> str:
    call = " ".join(("doit", *ending.tasks))
    failed = f", {ending.files_failed:,} could not be done" if ending.files_failed else ""
    return (
        f"{call} {outcome.words} after {duration(ending.seconds)}. "
        f"{counted(ending.files_done, 'file')} done{failed}."
    )
