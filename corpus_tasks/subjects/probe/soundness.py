"""Refuses a run whose outcome the file did not cause, so that it is never taken for a finding."""

import re
from collections import deque

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import Incomplete
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.steps import DECODE

# These exit codes come from a container runtime, a shell or the dynamic loader.
_COULD_NOT_START = {125, 126, 127}
_CAUGHT_A_SIGNAL = 255
# Since version 7 ffmpeg exits with its error code, and this error's also comes to 255.
_ERROR_255 = "Operation not permitted"
_LAST_LINES = 4
_NOT_THE_FILE = re.compile(
    r"received signal|Received > \d+ system signals|Immediate exit requested"
    r"|Unrecognized option|Option not found|No such filter|Filter not found"
    r"|Resource temporarily unavailable|Too many open files"
    r"|<FILE>:? (No such file or directory|Permission denied)"
)


def require_sound_run(scan: Scan) -> None:
    """Raise `Incomplete` if a step failed for a reason other than the file."""
    raw = scan.raw
    for step, code in raw.exit_codes.items():
        if code <= 0:
            continue
        words = _last_messages(scan, step)
        signalled = code == _CAUGHT_A_SIGNAL and _ERROR_255 not in words
        if code in _COULD_NOT_START or signalled or _NOT_THE_FILE.search(words):
            raise Incomplete(
                f"probe's {step} step ended with code {code}, and not because of the file: "
                f"{words or 'no message'}. Run again. If it recurs, check with `doit doctor` that "
                "ffmpeg 5.1 or newer and MKVToolNix are installed."
            )


def nonsense(raw: RawOutput, cause: object) -> Incomplete:
    """Return the error for tool output that cannot be understood."""
    codes = ", ".join(f"{step} {code}" for step, code in raw.exit_codes.items())
    return Incomplete(
        f"the media tools' output makes no sense: {cause} (exit codes: {codes}). "
        "Check the tools with `doit doctor`."
    )


def _last_messages(scan: Scan, step: str) -> str:
    lines = scan.decode_errors() if step == DECODE else scan.raw.lines(f"{step}.stderr")
    return scan.raw.masked(" / ".join(deque(lines, maxlen=_LAST_LINES)))
