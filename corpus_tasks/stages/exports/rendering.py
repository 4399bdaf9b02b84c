"""The files of one export, from the tools' raw output. All of their text passes a scrubber."""

import json
import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.shapes import FILE, without_addresses
from corpus_tasks.stages.exports.commands import (
    CAPTIONS,
    FFPROBE,
    IDET,
    MEDIAINFO,
    MKVMERGE,
    PACKETS,
    VERIFY,
)
from corpus_tasks.stages.exports.packets import packet_statistics, packets_in
from corpus_tasks.stages.exports.scrubbing import MachineScrubber, Scrubber
from corpus_tasks.stages.exports.sidecar import SIDECAR_SUFFIX, sidecar

_MAX_REPORT_BYTES = 16 << 20
_MAX_LOG_LINES = 1000
# These are about 15 MB, and ten minutes of a film.
_MAX_PACKETS = 50_000
# Of an address's real length and form, so that a parser of real logs takes it.
_ADDRESS = "0x000000000000"
_IDET_LINE = re.compile(
    r"\[Parsed_idet_0 @ 0xADDR\] (Repeated Fields|(Single|Multi) frame detection):"
    r"( (Neither|Top|Bottom|TFF|BFF|Progressive|Undetermined): *\d+)+"
)


class Privacy(Enum):
    """How much of what the tools report of a file is replaced."""

    PRIVATE = auto()  # all text that is not known to be harmless
    LIBRARY = auto()  # titles, tags and the like, but no technical word
    TWIN = auto()  # only what comes from this machine


@dataclass(frozen=True, slots=True)
class Source:
    """A file to export."""

    name: str  # the export's own
    file: HashedFile  # under its real name, as the subject sees it
    extension: str
    secret: str  # keys its placeholders
    privacy: Privacy
    private_names: tuple[str, ...] = ()

    @property
    def neutral(self) -> HashedFile:
        """Return the file under a neutral name, so that the tools have no real one to print."""
        return replace(self.file, name=f"{self.name}.{self.extension}")


@dataclass(frozen=True, slots=True)
class Setting:
    """What all the exports of a run share."""

    versions: Mapping[str, str]
    subject: str
    findings: Set[str]  # the subject's own states and detections
    words: Set[str]


@dataclass(frozen=True, slots=True)
class Export:
    files: Mapping[str, bytes]
    withheld: Set[str]  # the words that its messages lost


def render_export(
    source: Source, setting: Setting, outputs: Mapping[str, RawOutput], seen: Observation
) -> Export:
    """Return the files of one export. `outputs` holds the output of each step."""
    scrubber = _scrubber(source, setting)
    path = f"/media/{source.neutral.name}"
    reports = {}
    for tool in (FFPROBE, MEDIAINFO, MKVMERGE):
        report = as_json(scrubber.report(tool, _report(outputs[tool], tool)))
        reports[tool] = report.replace(FILE.encode(), path.encode())
    listing = partial(outputs[PACKETS].lines, f"{PACKETS}.stdout")
    packets = {"packets": [*islice(packets_in(listing()), _MAX_PACKETS)]}
    streams = packet_statistics(packets_in(listing()))
    captions = _report(outputs[CAPTIONS], CAPTIONS)
    exit_codes = {step: raw.exit_codes[step] for step, raw in sorted(outputs.items())}
    files = {
        **{f"{tool}.json": report for tool, report in reports.items()},
        "ffprobe-packets.json": as_json(scrubber.report(FFPROBE, packets)),
        "ffprobe-captions.json": as_json(scrubber.report(FFPROBE, captions)),
        "packets.json": as_json({"schema": 1, "streams": streams}),
        "idet.txt": _log(filter(_IDET_LINE.fullmatch, _stderr(outputs[IDET], IDET)), path),
        "verify.txt": _log(map(scrubber.message, _stderr(outputs[VERIFY], VERIFY)), path),
        "exit-codes.json": as_json({"schema": 1, **exit_codes}),
        "observation.json": as_json(_observation(seen, setting, scrubber)),
        source.name + SIDECAR_SUFFIX: sidecar(source.file.path, reports, setting.versions),
    }
    source.file.require_unchanged()
    return Export(files, scrubber.withheld)


def as_json(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def _scrubber(source: Source, setting: Setting) -> Scrubber:
    if source.privacy is Privacy.TWIN:
        return MachineScrubber(source.secret, None)
    scrubber = Scrubber(source.secret, None if source.privacy is Privacy.LIBRARY else setting.words)
    for name in source.private_names:
        scrubber.hide(name)
    return scrubber


def _report(raw: RawOutput, tool: str) -> Any:
    """Return a tool's report, or None if it printed no JSON, as when it crashed."""
    if Path(raw.folder, f"{tool}.stdout").stat().st_size > _MAX_REPORT_BYTES:
        raise CorpusError(
            f"{tool} reports more than {_MAX_REPORT_BYTES >> 20} MB of it. Skip it with a rule."
        )
    text = raw.text(f"{tool}.stdout").replace(json.dumps(str(raw.view.file))[1:-1], FILE)
    try:
        return json.loads(text.replace(str(raw.view.file), FILE), strict=False)
    except ValueError:
        return None


def _stderr(raw: RawOutput, step: str) -> Iterator[str]:
    for line in raw.lines(f"{step}.stderr"):
        yield line[: len(line) - len(line.lstrip(" "))] + without_addresses(raw.masked(line))


def _log(lines: Iterator[str], path: str) -> bytes:
    text = "".join(f"{line}\n" for line in islice(lines, _MAX_LOG_LINES))
    return text.replace("0xADDR", _ADDRESS).replace(FILE, path).encode()


def _observation(seen: Observation, setting: Setting, scrubber: Scrubber) -> dict[str, object]:
    def scrubbed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: scrubbed(inner) for key, inner in value.items()}
        if isinstance(value, tuple):
            return [scrubbed(inner) for inner in value]
        is_free_text = isinstance(value, str) and value not in setting.findings
        return scrubber.message(value) if is_free_text else value

    fields = scrubbed(seen.model_dump(exclude={"outputs"}))
    if seen.outputs is not None:  # Of a fingerprint, only the file's name can be private.
        fields["outputs"] = [at.model_dump() | {"name": scrubbed(at.name)} for at in seen.outputs]
    return {"schema": 1, "subject": setting.subject, **fields}
