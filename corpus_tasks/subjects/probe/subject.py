"""`probe` reports what is unusual or broken in a file. It changes nothing.

Its raw output holds both scans, so the locators find a sample's faults without another decode.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.launcher import Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.inventory import Inventory, inventory_argv
from corpus_tasks.media.scan.combing import IDET
from corpus_tasks.media.scan.parts import whole_decode
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.spot_checks import SPOT, SpotChecks
from corpus_tasks.media.scan.steps import DECODE, PACKETS, decode_step, packet_step
from corpus_tasks.media.tools import require_tools
from corpus_tasks.model.observation import (
    EXAMPLES_PER_SHAPE,
    MAX_FINDINGS,
    Findings,
    Observation,
    Track,
)
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.model.shapes import shape_of, without_addresses
from corpus_tasks.subjects.host import describe_tool, require_program
from corpus_tasks.subjects.probe.content import content_findings, timestamp_errors
from corpus_tasks.subjects.probe.detections import NAMING, Detection, buckets_of
from corpus_tasks.subjects.probe.header import Header
from corpus_tasks.subjects.probe.layout import layout_findings
from corpus_tasks.subjects.probe.matroska import CUES, MatroskaFacts, matroska_steps
from corpus_tasks.subjects.probe.soundness import nonsense, require_sound_run
from corpus_tasks.subjects.subject import ANY_RUN, BuildParts, Expectation, Outdated, Subject

if TYPE_CHECKING:
    from synthetic import Fixture, Options

MAX_BITRATE = 100_000_000  # bits of one track in one second
TOOLS = ("ffmpeg", "ffprobe", "mkvmerge", "mkvinfo", "mkvextract")

_INVENTORY = "inventory"
_NO_BYTES = re.compile(r"Statistics: 0 bytes read")
_GUESSED_FROM_NAME = re.compile(r"detected only with low score")
_FROM_A_DEMUXER = re.compile(r"^\[(?!AVIOContext)")


class State(StrEnum):
    """The overall outcome of inspecting a file."""

    CLEAN = "Clean"
    FINDINGS = "Findings"
    DECODE_ERRORS = "DecodeErrors"
    UNDECODABLE = "Undecodable"
    UNREADABLE = "Unreadable"


class ProbeSettings(SubjectSettings):
    """The settings of a subject whose kind is `probe`."""

    kind: Literal["probe"] = "probe"
    max_bitrate: int = Field(
        default=MAX_BITRATE, gt=0, description="Bits in one second that make a peak."
    )


@dataclass(frozen=True)
class Probe(Subject):
    """The built-in subject, which inspects a file with ffmpeg and MKVToolNix."""

    Settings = ProbeSettings
    only_reads = True
    detections = frozenset(Detection) - NAMING

    max_bitrate: int = MAX_BITRATE

    @classmethod
    def build_parts(cls, settings: Any, image_id: str | None, file_cache: FileCache) -> BuildParts:

        probe = Probe(settings.max_bitrate)
        commands = probe.identifying_commands(ANY_RUN)
        names = [] if image_id else sorted({argv[0] for argv in commands})
        require_tools(*names)
        paths = {name: require_program(name, file_cache) for name in names}
        tools = {name: describe_tool(path, file_cache) for name, path in paths.items()}
        return BuildParts(
            identity=(commands, [tool.identity for tool in tools.values()]),
            subject=lambda *_: probe,
            reading_code=("subjects/probe", "media/scan", "model/windows.py"),
            reading=settings.max_bitrate,
            programs=[*paths.values()],
            version=f"ffmpeg {tools['ffmpeg'].version}" if tools else "",
            tools={name: tool.version for name, tool in tools.items()},
        )

    @classmethod
    def safe_words(cls) -> set[str]:
        return {*State, *Detection}

    @classmethod
    def expectation(
        cls, settings: Any, fixture: "Fixture", options: "Options"
    ) -> Expectation | None:
        from corpus_tasks.subjects.probe.expectations import expectation_of

        return expectation_of(fixture, has_own_bitrate=settings.max_bitrate != MAX_BITRATE)

    @classmethod
    def faults_on_damage(cls, settings: Any, seen: Observation) -> list[str]:
        if seen.result and seen.tracks and "Decode-Generic" in seen.decode_subtypes:
            return []
        return [f"a damaged picture was read as {', '.join(seen.state)}, without Decode-Generic"]

    def steps(self, view: View) -> Sequence[Step]:
        return _steps(view.alias, whole_decode(view))

    def identifying_commands(self, view: View) -> list[tuple[str, ...]]:
        """Return the commands in a build's id. A change to them runs every sample again.

        They leave out the checks on idet, since `SpotChecks` adds those to an output without them.
        """
        return [step.argv for step in _steps(view.alias, decode_step(view.alias, IDET))]

    def read(self, raw: RawOutput) -> Observation:
        scan = Scan(raw)
        require_sound_run(scan)
        # The other findings still hold after a crash of a decode, or of mkvextract, which aborts on
        # cues that are cut off.
        for step in raw.exit_codes:
            is_needed = step not in (CUES, DECODE) and not step.startswith(SPOT)
            if is_needed and (crash := _crash(raw, step)):
                return _observation(crash, failed=step)
        if bool(raw.exit_codes[_INVENTORY]) == bool(scan.table.container):
            raise nonsense(raw, "ffprobe opened the file in only one of two tries, or said nothing")
        if not scan.table.size and scan.says(_NO_BYTES):
            return _observation(State.UNREADABLE, [Detection.EMPTY], failed=_INVENTORY)
        if not scan.table.streams:
            errors = scan.packet_errors()
            return _observation(State.UNREADABLE, _why_unreadable(scan), errors, failed=_INVENTORY)
        if (combing := scan.frames.combing).spans and not combing.is_checked:
            raise Outdated(SpotChecks(combing, scan.table))
        return self._inspect(scan)

    def _inspect(self, scan: Scan) -> Observation:
        raw, report = scan.raw, scan.raw.text(f"{_INVENTORY}.stdout")
        try:
            header, tracks = Header.parse(report), Inventory.parse(report).tracks
            matroska = MatroskaFacts.read(raw) if header.container == "matroska" else None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise nonsense(raw, repr(error)) from error
        detections = [
            *layout_findings(raw.view.name, header, matroska),
            *content_findings(header, scan, self.max_bitrate),
            *(Detection.INTERLACED_FLAG for track in tracks if track.interlaced),
        ]
        # With nothing to decode, ffmpeg complains of its command line.
        scans = (PACKETS, DECODE) if header.of("video", "audio") else (PACKETS,)
        decoded = scan.decode_errors() if DECODE in scans else ()
        errors = _examples(chain(scan.packet_errors(), decoded, timestamp_errors(scan)))
        if failed := next((step for step in scans if raw.exit_codes[step]), None):
            state = _crash(raw, failed) or State.UNDECODABLE
        else:
            state = State.DECODE_ERRORS if errors else State.FINDINGS if detections else State.CLEAN
        return _observation(state, detections, errors, failed=failed, tracks=tracks)


def _steps(file: Path, decode: Step) -> tuple[Step, ...]:
    inventory = Step(_INVENTORY, inventory_argv(file))
    return (inventory, *matroska_steps(file), packet_step(file), decode)


def _crash(raw: RawOutput, step: str) -> str | None:
    return replace(raw, exit_codes={step: raw.exit_codes[step]}).crash


def _why_unreadable(scan: Scan) -> Iterator[str]:
    """Yield why a file cannot be read. It is still media if a demuxer recognised its content."""
    if scan.says(_GUESSED_FROM_NAME) or not scan.says(_FROM_A_DEMUXER):
        yield Detection.NOT_MEDIA
    elif scan.is_cut_off:
        yield Detection.TRUNCATED


def _examples(messages: Iterable[str]) -> list[str]:
    """Return a few messages of each shape: the same few, in whatever order threads logged them."""
    by_shape: dict[str, list[str]] = defaultdict(list)
    for message in messages:
        kept = by_shape[shape_of(message)]
        kept[:] = sorted({*kept, without_addresses(message)})[:EXAMPLES_PER_SHAPE]
        if len(by_shape) > MAX_FINDINGS:
            break  # `Findings` refuses these, and says why.
    return list(chain.from_iterable(by_shape.values()))


def _observation(
    state: str,
    detections: Iterable[str] = (),
    errors: Iterable[str] = (),
    *,
    failed: str | None,
    tracks: tuple[Track, ...] = (),
) -> Observation:
    findings = Findings()
    for detection in detections:
        findings.detect(str(detection))
    for error in errors:
        findings.error(error)
    return findings.observation(
        result=not failed,
        failed_operation=failed,
        state=[str(state)],
        buckets=buckets_of(findings.detections),
        tracks=tracks,
    )
