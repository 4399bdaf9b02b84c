"""Explains a run that gave no answer, in PlexCleaner's own words."""

import re
from collections import deque

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import CorpusError, Incomplete, Unavailable
from corpus_tasks.plexcleaner.run_log import RunLog

STEP = "plexcleaner"

# These errors have nothing to do with the file. Each is given with its cure.
_SETUP_ERRORS = {
    re.compile(r"\b\w+ not found(?: : | in path|, run)|Tools directory not found"): (
        "Install that tool where PlexCleaner runs, or use its image."
    ),
    re.compile("Error opening settings file|Settings file contains"): (
        "Correct the settings. If their schema is older than this build, run PlexCleaner on them "
        "once by hand, which upgrades them."
    ),
    re.compile(r"Unrecognized command or argument|You must install|valid ICU package"): (
        "Use a working PlexCleaner of version 3.20 or later."
    ),
}
_QUOTED_LINES = 5
_QUOTED_CHARACTERS = 300


def failure(raw: RawOutput, what: str, log: RunLog | None = None) -> CorpusError:
    """Return the error for this run: `Unavailable` if every file would fail, else `Incomplete`."""
    console = RunLog(raw.lines(f"{STEP}.stdout"))
    printed = deque(filter(str.strip, raw.lines(f"{STEP}.stderr")), maxlen=_QUOTED_LINES)
    said = [*(console.last_errors or (log.last_errors if log else ())), *printed]
    quoted = " | ".join(" ".join(raw.masked(line).split())[:_QUOTED_CHARACTERS] for line in said)
    ending = raw.crash or f"exit code {raw.exit_codes[STEP]}"
    message = f"PlexCleaner {what} ({ending})." + (f" It said: {quoted}" if quoted else "")
    started = console.files or (log and log.files)
    for complaint, cure in _SETUP_ERRORS.items():
        if not started and complaint.search(quoted):
            return Unavailable(f"{message}\n{cure}")
    return Incomplete(f"{message}\nCheck that this build works when it is run by hand.")
