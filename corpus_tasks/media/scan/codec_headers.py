"""Finds where a stream gets new parameter sets or new extradata, by a demux without a decode.

The steps replace each packet's timestamps by its number, since a muxer would mend those that run
backwards. The packet scan then gives the times.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from corpus_tasks.engine.launcher import Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.scan.changes import Change, across
from corpus_tasks.media.scan.packets import Kind, Stream
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.media.tools import ffmpeg_input
from corpus_tasks.model.windows import Window

_IN_BAND, _EXTRADATA = "in-band", "extradata"
_NUMBERING = "setts=ts=N"
# The units' bytes go to stdout, into which no library writes. Their sizes go to stderr.
_OUTPUTS = "[f=data]pipe:1|[f=framecrc]pipe:2"
_ROW = re.compile(r"(?:#extradata )?(\d+(?:, +\w[\w=]*|, +-\d+)+)")
_START_CODE = b"\0\0\1"
# Only these demuxers attach new extradata to a packet.
_WITH_NEW_EXTRADATA = ("flv", "mov,")
# This side data trims a packet's samples.
_SKIP_SAMPLES_BYTES = "10"
# Side data on a greater share of the packets is of another kind, such as that of encryption.
_MAX_SHARE_WITH_HEADERS = 0.25


class _Units(NamedTuple):
    """The types of a codec's parameter sets, and how to read a unit's type from its first byte."""

    types: str
    shift: int
    mask: int
    of_pictures: int


_UNITS = {"h264": _Units("7|8", 0, 0x1F, 8), "hevc": _Units("32|33|34", 1, 0x3F, 34)}
# This is part of the cache key, and must change with the steps.
HEADER_SCAN = ("codec headers", _NUMBERING, _OUTPUTS, [each.types for each in _UNITS.values()])


class _Found(NamedTuple):
    stream: int
    packet: int  # its number in the stream
    change: Change


@dataclass(frozen=True)
class HeaderScan:
    """A program that lists a scanned file's codec headers. It has no steps if there are none."""

    scan: Scan
    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> list[Step]:
        reading = ("ffmpeg", "-nostdin", "-v", "quiet", *ffmpeg_input(view.alias))
        copying, steps = ("-c", "copy", "-copyinkf", "-bsf"), []
        if video := self._video:
            # The first filter after the numbering puts the file's own header before each keyframe.
            units = f"{video.codec}_mp4toannexb,filter_units=pass_types={_UNITS[video.codec].types}"
            track = ("-map", f"0:{video.index}", *copying, f"{_NUMBERING},{units}")
            steps.append(Step(_IN_BAND, (*reading, *track, "-f", "tee", _OUTPUTS)))
        if streams := self._with_side_data:
            tracks = (word for each in streams for word in ("-map", f"0:{each.index}"))
            hashes = ("-f", "framehash", "-hash", "adler32", "-")
            steps.append(Step(_EXTRADATA, (*reading, *tracks, *copying, _NUMBERING, *hashes)))
        return steps

    def changes(self, raw: RawOutput) -> Iterator[tuple[str, Window]]:
        """Yield each change that the steps' output shows, with a window across it."""
        wanted: dict[tuple[int, int], set[Change]] = defaultdict(set)
        counts = dict.fromkeys(Change, 0)
        for stream, number, change in (*self._in_band(raw), *self._new_extradata(raw)):
            counts[change] += 1
            if counts[change] <= MAX_SITES:
                wanted[stream, number].add(change)
        numbers = dict.fromkeys(self.scan.table.streams, 0)
        for packet in self.scan.table.packets() if wanted else ():
            for change in wanted.get((packet.stream, numbers[packet.stream]), ()):
                yield change, across(packet.shown)
            numbers[packet.stream] += 1

    @property
    def _video(self) -> Stream | None:
        streams = (each.stream for each in self.scan.timelines_of(Kind.VIDEO))
        return next((stream for stream in streams if stream.codec in _UNITS), None)

    @property
    def _with_side_data(self) -> list[Stream]:
        if not self.scan.table.container.startswith(_WITH_NEW_EXTRADATA):
            return []
        return [
            each.stream
            for kind in Kind
            for each in self.scan.timelines_of(kind)
            if 0 < each.with_side_data <= each.packets * _MAX_SHARE_WITH_HEADERS
        ]

    def _in_band(self, raw: RawOutput) -> Iterator[_Found]:
        """Yield the packets that hold a parameter set which none before them held."""
        if not (video := self._video) or _IN_BAND not in raw.exit_codes:
            return
        kind, seen = _UNITS[video.codec], set[int]()
        with (raw.folder / f"{_IN_BAND}.stdout").open("rb") as data:
            rows = (row for row in _rows(raw, f"{_IN_BAND}.stderr") if len(row) > 5)
            for _, number, _, _, size, *_ in rows:
                units = {each.rstrip(b"\0") for each in data.read(int(size)).split(_START_CODE)}
                new = [unit for unit in units if unit and hash(unit) not in seen]
                types = {unit[0] >> kind.shift & kind.mask for unit in new}
                if seen and types == {kind.of_pictures}:
                    yield _Found(video.index, int(number), Change.PICTURE_PARAMETERS)
                elif seen and types:
                    yield _Found(video.index, int(number), Change.PARAMETER_SETS)
                seen.update(map(hash, new))

    def _new_extradata(self, raw: RawOutput) -> Iterator[_Found]:
        streams, latest = self._with_side_data, {}
        for track, *fields in _rows(raw, f"{_EXTRADATA}.stdout"):
            stream = streams[int(track)]
            match fields:
                case [_, digest]:
                    latest[track] = digest
                case [number, _, _, _, _, "S=1", size, digest] if size != _SKIP_SAMPLES_BYTES:
                    if latest.setdefault(track, digest) != digest and int(number):
                        is_audio = stream.kind == Kind.AUDIO
                        change = Change.AUDIO_HEADER if is_audio else Change.PARAMETER_SETS
                        yield _Found(stream.index, int(number), change)
                    latest[track] = digest


def _rows(raw: RawOutput, log: str) -> Iterator[list[str]]:
    """Yield the fields of each line that is about a packet, or about a stream's extradata."""
    for row in filter(None, map(_ROW.match, raw.lines(log))):
        yield [each.strip() for each in row[1].split(",")]
