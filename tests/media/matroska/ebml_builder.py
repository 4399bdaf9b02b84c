"""Matroska in layouts that no muxer writes on request, and a strict reader to check clips with.

It shares no code with the splicer. Each packet's payload says its track and its time in the source.
"""

import struct
import zlib
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

EBML, SEGMENT, VOID, CRC = 0x1A45DFA3, 0x18538067, 0xEC, 0xBF
SEEK_HEAD, SEEK, SEEK_ID, SEEK_POSITION = 0x114D9B74, 0x4DBB, 0x53AB, 0x53AC
INFO, SCALE, DURATION = 0x1549A966, 0x2AD7B1, 0x4489
TRACKS, TRACK, IETF = 0x1654AE6B, 0xAE, 0x22B59D
CLUSTER, TIMESTAMP, POSITION, PREV_SIZE = 0x1F43B675, 0xE7, 0xA7, 0xAB
SIMPLE_BLOCK, GROUP, BLOCK, REFERENCE = 0xA3, 0xA0, 0xA1, 0xFB
CUES, POINT, CUE_TIME, CUE_PLACE = 0x1C53BB6B, 0xBB, 0xB3, 0xB7
CUE_TRACK, CUE_CLUSTER, CUE_RELATIVE = 0xF7, 0xF1, 0xF0
TAGS, ATTACHMENTS, CHAPTERS = 0x1254C367, 0x1941A469, 0x1043A770
SECTIONS = {SEEK_HEAD, INFO, TRACKS, CLUSTER, CUES, TAGS, ATTACHMENTS, CHAPTERS}
MASTERS = {SEGMENT, SEEK_HEAD, SEEK, INFO, TRACKS, TRACK, CLUSTER, GROUP, CUES, POINT, CUE_PLACE}

VIDEO, AUDIO, SUBTITLES, SECOND_VIDEO = 1, 2, 3, 4
FRAME_MS, AUDIO_MS = 40, 32
USUAL = (SEEK_HEAD, VOID, INFO, TRACKS, CHAPTERS, CLUSTER, CUES, TAGS)


def header(identity, size, width=4):
    name = identity.to_bytes((identity.bit_length() + 7) // 8)
    return name + (b"\xff" if size is None else (1 << 7 * width | size).to_bytes(width))


def element(identity, *children, crc=False, sized=True):
    body = b"".join(children)
    if crc:
        body = b"\xbf\x84" + zlib.crc32(body).to_bytes(4, "little") + body
    return header(identity, len(body) if sized else None, 1 if len(body) < 127 else 4) + body


def uint(identity, value, width=None):
    return element(identity, value.to_bytes(width or max((value.bit_length() + 7) // 8, 1)))


HEAD = element(EBML, element(0x4282, b"matroska"))


class Packet(NamedTuple):
    track: int
    time: int
    keyframe: bool
    payload: bytes

    @property
    def source_ms(self):
        return int(self.payload.split(b"@")[1].split(b" ")[0])


@dataclass(frozen=True)
class Film:
    seconds: int = 20
    order: tuple[int, ...] = USUAL
    tracks: tuple[int, ...] = (VIDEO, AUDIO, SUBTITLES)
    gop_ms: int = 2000
    cluster_ms: int = 1300
    origin_ms: int = 0
    ticks_per_ms: int = 1
    lace: int = 1
    groups: bool = False
    crc: bool = False
    sized: bool = True
    positions: bool = False
    cue_every: int = 1
    unlisted: tuple[int, ...] = ()  # in no seek head

    def packets(self):
        """In the order of the file. Video is reordered: each P-frame precedes its two B-frames."""
        end, stored = self.seconds * 1000, []
        for track, gop in ((VIDEO, self.gop_ms), (SECOND_VIDEO, 3000)):
            for start in range(0, end, gop):
                shown = list(range(start, min(start + gop, end), FRAME_MS))
                threes = (shown[i : i + 3] for i in range(1, len(shown), 3))
                coded = [start, *(ms for three in threes for ms in (three[-1], *three[:-1]))]
                stored += [
                    (at, track, ms, ms == start) for at, ms in zip(shown, coded, strict=True)
                ]
        stored += [(ms, AUDIO, ms, True) for ms in range(0, end, AUDIO_MS * self.lace)]
        stored += [(ms, SUBTITLES, ms, True) for ms in range(500, end, 7000)]
        return [
            (at, Packet(track, self.ticks(ms), key, b"%d@%d " % (track, ms)))
            for at, track, ms, key in sorted(stored)
            if track in self.tracks
        ]

    def ticks(self, ms):
        return (self.origin_ms + ms) * self.ticks_per_ms

    def build(self):
        places, cues = {}, []
        for _ in range(3):  # Every pointer has a fixed width, so the positions settle.
            body, found, cued = b"", {}, cues
            for index, kind in enumerate(self.order):
                found[index] = len(body)
                if kind == CLUSTER:
                    clusters, cues = self._clusters(len(body))
                    body += clusters
                else:
                    body += self._section(kind, index, places, cued)
            places = found
        return HEAD + element(SEGMENT, body, sized=self.sized)

    def _section(self, kind, index, places, cues):
        if kind == VOID:
            return element(VOID, bytes(40))
        if kind == SEEK_HEAD:
            children = [self._seek(i, places.get(i, 0)) for i in self._listed_by(index)]
        elif kind == INFO:
            duration = struct.pack(">d", self.seconds * 1000 * self.ticks_per_ms)
            children = [uint(SCALE, 1_000_000 // self.ticks_per_ms), element(DURATION, duration)]
        elif kind == TRACKS:
            children = [self._track(number) for number in self.tracks]
        elif kind == CUES:
            children = cues[:: self.cue_every]
        else:
            children = [element(0x7373, b"section %x" % kind)]
        return element(kind, *children, crc=self.crc)

    def _listed_by(self, index):
        """With two seek heads, the first names only the second."""
        heads = [i for i, kind in enumerate(self.order) if kind == SEEK_HEAD]
        if index != heads[-1]:
            return [heads[-1]]
        skipped = (SEEK_HEAD, VOID, *self.unlisted)
        return [i for i, kind in enumerate(self.order) if kind not in skipped]

    def _seek(self, index, position):
        return element(SEEK, uint(SEEK_ID, self.order[index]), uint(SEEK_POSITION, position, 4))

    def _track(self, number):
        kind, ms = {AUDIO: (2, AUDIO_MS), SUBTITLES: (17, 0)}.get(number, (1, FRAME_MS))
        fields = uint(0xD7, number), uint(0x83, kind), uint(0x23E383, ms * 1_000_000)
        return element(TRACK, *fields, element(IETF, b"en"), crc=self.crc)

    def _clusters(self, position):
        clusters, cues, previous = b"", [], 0
        for _, members in groupby(self.packets(), lambda item: item[0] // self.cluster_ms):
            packets = [packet for _, packet in members]
            time, start = packets[0].time, position + len(clusters)
            body = uint(TIMESTAMP, time)
            if self.positions:
                body += uint(POSITION, start, 4) + uint(PREV_SIZE, previous, 4)
            for packet in packets:
                if packet.keyframe and packet.track == self.tracks[0]:
                    cues.append(cue_point(packet, start, len(body) + 6 * self.crc))
                body += self._block(packet, time)
            cluster = element(CLUSTER, body, crc=self.crc, sized=self.sized)
            clusters, previous = clusters + cluster, len(cluster)
        return clusters, cues

    def _block(self, packet, cluster_time):
        laced = packet.track == AUDIO and self.lace > 1
        flags = 0x80 * (packet.keyframe and not self.groups) | 0x04 * laced
        head = struct.pack(">BhB", 0x80 | packet.track, packet.time - cluster_time, flags)
        frames = bytes([self.lace - 1]) + packet.payload * self.lace if laced else packet.payload
        if not self.groups:
            return element(SIMPLE_BLOCK, head, frames)
        reference = b"" if packet.keyframe else uint(REFERENCE, 1)
        return element(GROUP, element(BLOCK, head, frames), reference, crc=self.crc)


def cue_point(packet, cluster, relative):
    place = (
        uint(CUE_TRACK, packet.track),
        uint(CUE_CLUSTER, cluster, 5),
        uint(CUE_RELATIVE, relative),
    )
    return element(POINT, uint(CUE_TIME, packet.time), element(CUE_PLACE, *place))


@dataclass
class Node:
    id: int
    start: int
    body: int
    end: int
    data: bytes = field(repr=False)
    children: list = field(default_factory=list, repr=False)

    @property
    def raw(self):
        return self.data[self.start : self.end]

    @property
    def content(self):
        return self.data[self.body : self.end]

    def all(self, *identities):
        return [node for node in self.descendants() if node.id in identities]

    def value(self, identity):
        return int.from_bytes(self.all(identity)[0].content)

    def descendants(self):
        for child in self.children:
            yield child
            yield from child.descendants()


def read(data):
    """The segment. Anything that is not whole and well nested fails an assertion."""
    segment = _node(data, _node(data, 0, len(data)).end, len(data))
    assert (segment.id, segment.end) == (SEGMENT, len(data))
    return segment


def _node(data, start, limit):
    middle = start + 9 - data[start].bit_length()
    width = 9 - data[middle].bit_length()
    unknown, body = (1 << 7 * width) - 1, middle + width
    size = int.from_bytes(data[middle:body]) & unknown
    end = limit if size == unknown else body + size
    assert end <= limit
    node, at = Node(int.from_bytes(data[start:middle]), start, body, end, data), body
    while node.id in MASTERS and at < end:
        if size == unknown and node.id == CLUSTER and int.from_bytes(data[at : at + 4]) in SECTIONS:
            node.end = at
            break
        node.children.append(_node(data, at, end))
        at = node.children[-1].end
    return node


def _packet(cluster, node):
    content = (node.all(BLOCK)[0] if node.id == GROUP else node).content
    track, time, flags = struct.unpack(">BhB", content[:4])
    keyframe = not node.all(REFERENCE) if node.id == GROUP else bool(flags & 0x80)
    cluster_time = next(int.from_bytes(c.content) for c in cluster.children if c.id == TIMESTAMP)
    return Packet(track & 0x7F, cluster_time + time, keyframe, content[4:])


def packets(segment, track=None):
    found = (_packet(c, n) for c in segment.all(CLUSTER) for n in c.all(SIMPLE_BLOCK, GROUP))
    return [packet for packet in found if track in (None, packet.track)]


def outline(segment):
    """The top level, with a run of clusters as one."""
    return tuple(kind for kind, _ in groupby(node.id for node in segment.children))


def faults(segment):
    """Every checksum and pointer that is wrong, by name."""
    found = set()
    at = {node.start - segment.body: node for node in segment.children}
    for node in (segment, *segment.descendants()):
        if node.children and (crc := node.children[0]).id == CRC:
            actual = zlib.crc32(node.data[crc.end : node.end]).to_bytes(4, "little")
            found |= {f"CRC of {node.id:x}"} if crc.content != actual else set()
    for seek in segment.all(SEEK):
        target = at.get(seek.value(SEEK_POSITION))
        if not target or target.id != seek.value(SEEK_ID):
            found.add(f"seek to {seek.value(SEEK_ID):x}")
    found |= {"empty cues" for cues in segment.all(CUES) if not cues.all(POINT)}
    found |= {"cue" for point in segment.all(POINT) if not _cue_is_right(point, at)}
    previous = 0
    for cluster in segment.all(CLUSTER):
        claimed = [int.from_bytes(node.content) for node in cluster.all(POSITION, PREV_SIZE)]
        if claimed and (
            claimed[0] != cluster.start - segment.body or claimed[1] not in (0, previous)
        ):
            found.add("cluster position")
        previous = len(cluster.raw)
    return found


def _cue_is_right(point, at):
    cluster = at.get(point.value(CUE_CLUSTER))
    if not cluster or cluster.id != CLUSTER:
        return False
    blocks = cluster.all(SIMPLE_BLOCK, GROUP)
    if point.all(CUE_RELATIVE):
        blocks = [node for node in blocks if node.start == cluster.body + point.value(CUE_RELATIVE)]
    named = point.value(CUE_TRACK), point.value(CUE_TIME)
    return any(_packet(cluster, node)[:2] == named for node in blocks)


def overwritten(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]
