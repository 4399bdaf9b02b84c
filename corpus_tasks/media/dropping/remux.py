"""This dropper has ffmpeg copy a file's streams without some parts. It suits most containers.

A remux mends some defects and adds others, so it is for files that no other dropper understands.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import cast

from corpus_tasks.media.dropping.parts import Part, PartKind
from corpus_tasks.media.remux.muxers import same_muxer
from corpus_tasks.media.remux.remux_input import probe_input
from corpus_tasks.media.tools import run_tool


def parts(source: Path) -> Iterator[Part]:
    """Yield the file's parts. A packet's key is its number within its stream."""
    sample = probe_input(source)
    for stream in sample.streams:
        kind = PartKind.ATTACHMENT if stream.attached else PartKind.TRACK
        yield Part(kind, "stream", 0, stream.index)
    if sample.has_chapters:
        yield Part(PartKind.CHAPTERS, "chapters", 0)
    if sample.tags or any(stream.tags for stream in sample.tracks):
        yield Part(PartKind.TAGS, "tags", 0)
    entries = ("-show_entries", "packet=stream_index,size,flags", "-of", "csv")
    listing = run_tool("ffprobe", "-v", "error", *entries, *sample.input, folder=sample.folder)
    tracks, counts = {str(track.index) for track in sample.tracks}, Counter[str]()
    for line in listing.splitlines():
        match line.split(","):
            case ["packet", track, size, flags, *_] if track in tracks:
                yield Part(PartKind.PACKET, counts[track], int(size), int(track), "K" in flags)
                counts[track] += 1


def write_without(source: Path, dropped: Set[Part], target: Path) -> None:
    (link := target.with_name("source")).symlink_to(source)
    sample, kinds = probe_input(link), {part.kind for part in dropped}
    gone = {part.track for part in dropped if part.key == "stream"}
    packets = defaultdict[int | None, list[int]](list)
    for part in dropped:
        if part.kind is PartKind.PACKET:
            packets[part.track].append(cast(int, part.key))
    options: list[str] = []
    for at, stream in enumerate(each for each in sample.streams if each.index not in gone):
        options += ("-map", f"0:{stream.index}")
        if numbers := packets[stream.index]:
            options += (f"-bsf:{at}", f"noise=drop={_among(numbers)}")
    if PartKind.TAGS in kinds:
        options += ("-map_metadata:g", "-1", "-map_metadata:s", "-1")
        tags = {key: value for key, value in sample.tags.items() if key == "major_brand"}
        sample = replace(sample, tags=tags)
    run_tool(
        *("ffmpeg", "-v", "error", "-nostdin", "-y", *sample.input, *options),
        *("-map_chapters", "-1" if PartKind.CHAPTERS in kinds else "0"),
        *("-c", "copy", "-copyinkf", "-copy_unknown", "-fflags", "+bitexact"),
        *(*same_muxer(sample).options, f"file:{target.name}"),
        folder=sample.folder,
    )


def _among(numbers: list[int]) -> str:
    """Return an ffmpeg expression that is true of the packets with these numbers."""
    by_run = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in run] for _, run in by_run)
    return "+".join(rf"between(n\,{run[0]}\,{run[-1]})" for run in runs)
