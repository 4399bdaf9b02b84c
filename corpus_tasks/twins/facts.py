"""Reads the facts of a sample from which a recipe is drafted. They are private, and unrounded."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import Step, View
from corpus_tasks.media.inventory import Inventory, inventory_argv, is_attachment
from corpus_tasks.media.mp4.boxes import top_level
from corpus_tasks.media.scan.packets import Packet
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.steps import Mark
from corpus_tasks.reduce.locating import run_on_host, whole_scan
from corpus_tasks.subjects.probe.matroska import MatroskaFacts, matroska_steps
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.errors_seen import Errors, errors_of

Section = dict[str, Any]  # of ffprobe's or mkvmerge's JSON

_HEAD_BYTES = 256
_PACKETS_READ = 5000  # This many show how the pictures are grouped.


@dataclass(frozen=True, slots=True)
class SampleHeader:
    """What a file declares of itself."""

    inventory: Inventory = field(default_factory=Inventory)
    head: bytes = b""  # its first bytes
    format: Section = field(default_factory=dict)
    streams: Sequence[Section] = ()
    chapters: Sequence[Section] = ()
    programs: Sequence[Section] = ()
    boxes: Sequence[bytes] = ()  # the kinds of an MP4's outermost ones
    matroska: MatroskaFacts | None = None
    identified: Section = field(default_factory=dict)  # by mkvmerge, of Matroska only

    @property
    def tracks(self) -> list[Section]:
        return [stream for stream in self.streams if not is_attachment(stream)]


@dataclass(frozen=True, slots=True)
class PacketFacts:
    """What the packets of one audio or video track show."""

    peak_kilobits: float = 0
    first_bytes: int = 0  # its share of the file's first packets
    gop: int | None = None  # None if no second keyframe was seen
    has_open_gop: bool = False
    starts_with_key: bool = True
    is_partly_hidden: bool = False  # by an edit list
    has_timestamp_fault: bool = False


@dataclass(frozen=True, slots=True)
class SampleContent:
    """What a scan of a file's packets and frames shows."""

    # By kind and by place among that kind, which every cut keeps. An empty track is left out.
    packets: Mapping[tuple[str, int], PacketFacts] = field(default_factory=dict)
    marks: frozenset[Mark] = frozenset()
    is_partly_combed: bool = False
    is_mostly_combed: bool = False
    misleads_idet: bool = False
    is_cut_off: bool = False
    has_short_audio: bool = False
    has_clock_reset: bool = False
    errors: Errors = frozenset()


@dataclass(frozen=True, slots=True)
class SampleFacts:
    """All that is known of a sample."""

    name: str
    header: SampleHeader
    content: SampleContent


@dataclass(frozen=True, slots=True)
class _Reading:
    """A program that reads a file's header, with ffprobe or with MKVToolNix."""

    is_matroska: bool
    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> Sequence[Step]:
        if self.is_matroska:
            return matroska_steps(view.alias)
        return [Step("header", (*inventory_argv(view.alias), "-show_chapters", "-show_programs"))]


def tags_of(section: Section) -> dict[str, str]:
    """Return the tags of a section of ffprobe's JSON, with their names in lower case."""
    return {name.lower(): text for name, text in section.get("tags", {}).items()}


def header_of(runner: SubjectRunner, file: HashedFile) -> SampleHeader:
    with file.path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    with run_on_host(runner, _Reading(is_matroska=False), file) as raw:
        report = "" if raw.crash else raw.text("header.stdout")
    inventory, found = Inventory.parse(report), json.loads(report or "{}")
    matroska, identified = None, {}
    if inventory.container.startswith("matroska"):
        with run_on_host(runner, _Reading(is_matroska=True), file) as raw:
            if not raw.exit_codes["identify"] < 0:
                matroska, identified = (
                    MatroskaFacts.read(raw),
                    json.loads(raw.text("identify.stdout")),
                )
    is_mp4 = inventory.container.startswith("mov")
    return SampleHeader(
        inventory,
        head,
        found.get("format", {}),
        found.get("streams", ()),
        found.get("chapters", ()),
        found.get("programs", ()),
        boxes=[box.kind for box in top_level(file.path)] if is_mp4 else (),
        matroska=matroska,
        identified=identified,
    )


def content_of(runner: SubjectRunner, file: HashedFile) -> SampleContent:
    """Return what a file's scan shows. A sample's scan is in the cache once it has been reduced."""
    scan = Scan(raw := whole_scan(runner, file))
    combing, by_idet = scan.frames.combing, Scan(raw, trusts_idet=True).frames.combing
    return SampleContent(
        packets=dict(_packet_facts(scan)),
        marks=frozenset(mark for mark, spans in scan.frames.marked.items() if spans),
        is_partly_combed=bool(combing.spans),
        is_mostly_combed=combing.is_mostly_combed,
        misleads_idet=by_idet.is_mostly_combed and not combing.is_mostly_combed,
        is_cut_off=scan.is_cut_off,
        has_short_audio=scan.early_end_of_audio is not None,
        has_clock_reset=bool(scan.reset_moments),
        errors=errors_of(scan),
    )


def _packet_facts(scan: Scan) -> Iterator[tuple[tuple[str, int], PacketFacts]]:
    firsts = defaultdict[int, list[Packet]](list)
    for packet in islice(scan.table.packets(), _PACKETS_READ):
        firsts[packet.stream].append(packet)
    timelines, seen = {each.stream.index: each for each in scan.timelines}, Counter[str]()
    for index, stream in scan.table.streams.items():
        seen[stream.kind] += 1
        if timeline := timelines.get(index):
            packets = firsts[index]
            keys = [place for place, packet in enumerate(packets) if packet.is_key]
            facts = PacketFacts(
                peak_kilobits=timeline.peak.bits / 1000,
                first_bytes=sum(packet.size for packet in packets),
                gop=max((later - earlier for earlier, later in pairwise(keys)), default=None),
                has_open_gop=any(a.is_key and b.shown < a.shown for a, b in pairwise(packets)),
                starts_with_key=timeline.first.is_key,
                is_partly_hidden=timeline.first.shown < -timeline.first.seconds,
                has_timestamp_fault=bool(timeline.faults),
            )
            yield (stream.kind, seen[stream.kind] - 1), facts
