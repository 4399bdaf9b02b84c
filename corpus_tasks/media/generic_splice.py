"""This splicer copies a file's header, and then its bytes from keyframe to keyframe.

It suits formats that are a header and then packets which stand alone. Nothing is rewritten, so time
jumps at each join and the header claims the old length. But it keeps what a remux cannot: damage to
the container, a cut-off end, and packets without timestamps.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from corpus_tasks.engine import process
from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.inventory import Inventory
from corpus_tasks.media.scan.packets import Kind, PacketTable
from corpus_tasks.media.scan.steps import packet_step
from corpus_tasks.model.windows import Window, merged

# These are ffmpeg's names for the containers.
CONTAINERS = frozenset(
    {"asf"} | {"h264", "hevc", "m4v", "mpegvideo", "vc1"} | {"aac", "ac3", "dts", "eac3", "truehd"}
)

_SECONDS_TO_SCAN = 3600


class _CutPoint(NamedTuple):
    offset: int
    seconds: float


def is_the_only_splicer(inventory: Inventory) -> bool:
    """Return whether a splice of the file ends up here. A format's own splicer may pass it on."""
    if inventory.container == "ogg":
        return [track.type for track in inventory.tracks] != ["Audio"]
    if inventory.container == "mpeg":
        return not any(track.format in ("mpeg1video", "mpeg2video") for track in inventory.tracks)
    return inventory.container in CONTAINERS


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    table = scan_packets(source, target.parent)
    header = next((p.position for p in table.packets() if p.position is not None), None)
    if header is None:
        raise CannotCut("ffprobe does not say where the file's packets are")
    kept: list[Window] = []
    with source.open("rb") as file, target.open("wb") as writer:
        reader = FileReader(file)
        writer.writelines(reader.between(0, header))
        for start, stop in pairwise(_cut_points(table, header)):
            if any(w.start < stop.seconds and start.seconds < w.end for w in windows):
                writer.writelines(reader.between(start.offset, stop.offset))
                kept[-1:] = merged([*kept[-1:], Window(start.seconds, stop.seconds)])
    if not kept:
        raise CannotCut("the file has no packets in the windows")
    return tuple(kept)


def scan_packets(source: Path, folder: Path) -> PacketTable:
    """Return the packets that ffprobe finds. Its output is kept in `folder`."""
    step = packet_step(source)
    with (
        (folder / f"{step.name}.stdout").open("wb") as stdout,
        (folder / f"{step.name}.stderr").open("wb") as stderr,
    ):
        code = process.run(step.argv, stdout=stdout, stderr=stderr, limits=Limits(_SECONDS_TO_SCAN))
    view = View(source.parent, folder, folder, source.name)
    return PacketTable.read(RawOutput(folder, view, {step.name: code}, 0))


def _cut_points(table: PacketTable, header: int) -> Iterator[_CutPoint]:
    """Yield the header's end, the lead track's keyframes and the file's end, in order."""
    lead = min(table.streams.values(), key=lambda s: (s.kind != Kind.VIDEO, s.kind != Kind.AUDIO))
    last, end = _CutPoint(header, 0), 0.0
    yield last
    for packet in table.packets():
        end = max(end, packet.shown + packet.seconds)
        is_entry = packet.stream == lead.index and packet.is_key and packet.shown > last.seconds
        if is_entry and packet.position and last.offset < packet.position < table.size:
            last = _CutPoint(packet.position, packet.shown)
            yield last
    yield _CutPoint(table.size, end)
