"""Reads one file's detections, warnings, errors and tracks from the log."""

import re
import signal

from corpus_tasks.engine.process import CRASHES
from corpus_tasks.model.observation import Findings, Track
from corpus_tasks.model.shapes import FILE
from corpus_tasks.plexcleaner.entries import LogEntry
from corpus_tasks.plexcleaner.masking import path_mask
from corpus_tasks.plexcleaner.tool_output import complaints

_TRACK = re.compile(
    r'(?P<parser>\w+) : (?P<type>Video|Audio|Subtitle) : Format: "(?P<format>.*?)", Codec: '
    r"(?:.*, Interlaced: (?P<interlaced>True|False), HDR: )?",
    re.DOTALL,
)
_TRAILING_PATH = re.compile(rf' ?: "{FILE}"$')
_TOOL_FAILURE = re.compile(
    r"Failed execution of (?P<tool>\w+)(?: : \w+)? : ExitCode: (?P<code>-?\d+)(?P<output>.*)",
    re.DOTALL,
)
_TOOL_WARNING = re.compile(
    r'(?P<tool>\w+) : (?:Warning getting media info : )?"(?P<output>.*)"', re.DOTALL
)
_EXCEPTION = re.compile(r'"(?P<function>[^"\n]+)"\n(?P<exception>[\w.]+Exception\b.*)')
_BARE_OUTPUT = re.compile(r'(?:Failed to parse idet output : )?"(?P<output>.*)"', re.DOTALL)
_VERDICT = re.compile(r'"[^"]+" Error')
# `shape_of` would not fully mask these: a rate's unit, or a sidecar's hash and date.
_MEASURE = re.compile(r'"[\d.]+ ?\w?bps"|(?<= : )\S+(?: \S+)? != \S+(?: \S+)?$')
_KILLED = (128 + signal.SIGKILL, 128 + signal.SIGTERM)


class FileLog:
    """The findings in the log entries between a file's `Before` and its `After`."""

    def __init__(self, path: str) -> None:
        self.findings = Findings()
        self.skipped = False
        self.failed = False
        self.killed_tool: str | None = None
        self.seconds: float | None = None  # None until the file is finished
        self._mask = path_mask(path)
        self._listing: list[re.Match[str]] = []
        self._listed = False

    def add(self, entry: LogEntry) -> None:
        if track := _TRACK.match(entry.text):
            if not self._listed:
                self._listing.append(track)
            return
        # Later listings describe what PlexCleaner made of the file.
        self._listed = bool(self._listing)
        if entry.level == "INF":
            self._note(entry.text.partition(" : ")[0])
        elif entry.level == "WRN":
            self._warning(self._without_path(entry.text))
        elif entry.is_error:
            self.error(entry.text)

    def error(self, text: str) -> None:
        message = self._without_path(text)
        if failure := _TOOL_FAILURE.match(message):
            output = failure["output"].removeprefix(' : "').removesuffix('"')
            errors = self._tool_failure(failure["tool"], int(failure["code"]), output)
        elif thrown := _EXCEPTION.match(message):
            errors = [f"{thrown['function']} : {thrown['exception']}"]
        elif bare := _BARE_OUTPUT.fullmatch(message):
            errors = complaints(bare["output"])
        elif _VERDICT.fullmatch(message):
            self.failed, errors = True, []
        else:
            errors = [message]
        for error in errors:
            self.findings.error(error)

    @property
    def tracks(self) -> tuple[Track, ...]:
        """The tracks as mkvmerge lists them, with the interlacing that only other tools report."""
        interlaced = {
            position
            for parser in ("MediaInfo", "FfProbe")
            for position, track in enumerate(self._listed_by(parser))
            if track["interlaced"] == "True"
        }
        return tuple(
            Track(
                type=track["type"],
                format=track["format"],
                interlaced=track["type"] == "Video" and position in interlaced,
            )
            for position, track in enumerate(self._listed_by("MkvMerge"))
        )

    def _listed_by(self, parser: str) -> list[re.Match[str]]:
        return [track for track in self._listing if track["parser"] == parser]

    def _without_path(self, text: str) -> str:
        return _TRAILING_PATH.sub("", self._mask(text))

    def _note(self, phrase: str) -> None:
        if phrase == "Skipping ignored file":
            self.skipped = True
        elif phrase.startswith("Verify detected "):
            self.findings.detect(phrase)

    def _warning(self, message: str) -> None:
        phrase = message.partition(" : ")[0]
        if phrase.endswith(" detected"):
            self.findings.detect(phrase.removesuffix(" detected"))
        elif quoted := _TOOL_WARNING.fullmatch(message):
            # 3.20 logs this line by itself, and the tool's output after it.
            self.findings.warn(f"{quoted['tool']} : Warning getting media info")
            for line in complaints(quoted["output"]):
                self.findings.warn(f"{quoted['tool']} : {line}")
        else:
            self.findings.warn(_MEASURE.sub("N", message))

    def _tool_failure(self, tool: str, code: int, output: str) -> list[str]:
        """Return the errors of a helper tool that failed, and note whether it was killed.

        The operation is left out, since 3.20 logs none and PlexCleaner's next error names it.
        """
        if code in _KILLED:
            self.killed_tool = tool
        if code - 128 in CRASHES:
            return [*complaints(output), f"{tool} crashed with {signal.Signals(code - 128).name}"]
        return complaints(output) or [f"Failed execution of {tool}"]
