"""Drafts a recipe from a sample's facts. Damage that takes a search is added later."""

import math
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import get_args

from corpus_tasks.media.inventory import is_attachment
from corpus_tasks.subjects.probe.matroska import MatroskaFacts
from corpus_tasks.twins.bitrates import PEAK_SECONDS, with_bitrates
from corpus_tasks.twins.facts import SampleFacts, SampleHeader, Section, tags_of
from corpus_tasks.twins.labels import has_statistics_tags, listed, tag_names_of, title_of
from corpus_tasks.twins.scale import Scale
from corpus_tasks.twins.track_drafts import draft_tracks, is_chapter_track
from corpus_tasks.twins.video_drafts import frame_rate_of, with_a_place
from synthetic import AudioTrack, BadRecipe, MediaFile, Retimed, VideoTrack
from synthetic.described import words
from synthetic.described.media_file import CONTAINERS_WITH
from synthetic.described.tracks import AnyTrack

_BRANDS: dict[str, words.Container] = {"qt": "mov", "M4A": "m4a", "3gp": "3gp"}
_TS_SYNC = b"G"
_FEWEST_FRAMES = 12
# So long it takes to show a part that is combed, or audio that ends early.
_ROOMY_SECONDS = 4
_COMBED_SECONDS = 2
_FEW, _MANY = 2, 64
_FAULTY_PACKET = 8
_TO_THE_END = 1 << 24
_CLOCK_JUMP = 10
_LATEST_START = 90_000


def draft(facts: SampleFacts, scale: Scale) -> MediaFile:
    """Return a recipe for a file like the sample, or raise `BadRecipe` if there can be none."""
    header, suffix = facts.header, PurePath(facts.name).suffix.removeprefix(".")
    naming: Section = {
        "suffix": _suffix(suffix.lower()),
        "upper_case_suffix": suffix != suffix.lower(),
    }
    if not header.streams:
        return _unreadable(header, naming)
    container, seconds = _container(header), _seconds(facts, scale)
    tracks = with_bitrates([*draft_tracks(facts, scale, seconds)], facts, scale)
    most = _MANY if scale.has_details else _FEW
    fields = {
        "seconds": seconds,
        "start": _start(facts, scale),
        "title": title_of(tags_of(header.format).get("title", "")),
        "tags": tag_names_of(header.format),
        "chapters": min(len(header.chapters), most),
        "attachments": _attachments(header, most),
        "faults": tuple(_timestamp_faults(facts, tracks)),
        **naming,
        **(_matroska_habits(facts, header.matroska) if header.matroska else {}),
        **(_mp4_habits(facts, most) if header.boxes else {}),
    }
    if fields["suffix"] == container:
        del fields["suffix"]
    return MediaFile(container, tracks, **with_a_place(fields, CONTAINERS_WITH, container))


def _suffix(suffix: str) -> str:
    choices = (word for each in get_args(words.Suffix) for word in get_args(each) or [each])
    return suffix if suffix in choices else "bin"


def _unreadable(header: SampleHeader, naming: Section) -> MediaFile:
    """Return a file that is no media, or an MP4 that a cut can rob of its index."""
    head = header.head
    if head[4:8] == b"ftyp":
        return MediaFile("mp4", (VideoTrack(), AudioTrack("aac")), **naming)
    if not any(head):
        return MediaFile("zeros" if head else "empty", **naming)
    return MediaFile("html" if head.isascii() else "noise", **naming)


def _container(header: SampleHeader) -> words.Container:
    head = header.head
    match name := header.inventory.container.partition(",")[0]:
        case "matroska":
            return "webm" if b"\x42\x82\x84webm" in head else "mkv"
        case "mov":
            brand = tags_of(header.format).get("major_brand", "qt")
            return next((word for start, word in _BRANDS.items() if brand.startswith(start)), "mp4")
        case "mpegts":
            return "m2ts" if head[4:5] == head[196:197] == _TS_SYNC else "ts"
        case "mpeg":
            return "vob" if head[4] >> 6 == 1 else "mpg"  # These bits tell MPEG-2 from MPEG-1.
        case "mpegvideo":
            return "m2v"
    container: words.Container | None = listed(name, words.Container)
    if not container:
        raise BadRecipe(f"the container {name} cannot be generated")
    return container


def _seconds(facts: SampleFacts, scale: Scale) -> int:
    content = facts.content
    videos = (track for track in facts.header.tracks if track.get("codec_type") == "video")
    needs = [scale.seconds, *(math.ceil(_FEWEST_FRAMES / frame_rate_of(each)) for each in videos)]
    if content.has_short_audio or (content.is_partly_combed and not content.is_mostly_combed):
        needs.append(_ROOMY_SECONDS)
    if content.is_mostly_combed or scale.follows_idet:
        needs.append(_COMBED_SECONDS)
    if scale.kilobits:
        needs.append(PEAK_SECONDS)
    return max(needs)


def _start(facts: SampleFacts, scale: Scale) -> float:
    """Return when the clock starts, to one digit, since a recorder's may tell the time of day."""
    start = float(facts.header.format.get("start_time", 0)) if scale.has_details else 0
    if facts.content.has_clock_reset:
        start = max(start, 2 * _CLOCK_JUMP)
    return min(float(f"{start:.1g}"), _LATEST_START) if start > 2 else 0


def _attachments(header: SampleHeader, most: int) -> list[str]:
    kinds = [_attached(stream) for stream in header.streams if is_attachment(stream)]
    return [kind for place, kind in enumerate(kinds) if kinds[:place].count(kind) < most][:_MANY]


def _attached(stream: Section) -> str:
    media_type = tags_of(stream).get("mimetype", "")
    if stream.get("codec_type") == "video" or media_type.startswith("image/"):
        return "png" if stream.get("codec_name") == "png" else "jpeg"
    is_font = "font" in media_type or stream.get("codec_name") in ("ttf", "otf")
    return "font" if is_font else "text"


def _timestamp_faults(facts: SampleFacts, tracks: Sequence[AnyTrack]) -> Iterator[Retimed]:
    for number, track in enumerate(tracks):
        place = sum(each.kind == track.kind for each in tracks[:number])
        packets = facts.content.packets.get((track.kind, place))
        if packets and packets.has_timestamp_fault:
            if facts.content.has_clock_reset:
                yield Retimed(number, _FAULTY_PACKET, count=_TO_THE_END, by=-_CLOCK_JUMP)
            else:
                yield Retimed(number, _FAULTY_PACKET)


def _matroska_habits(facts: SampleFacts, matroska: MatroskaFacts) -> Section:
    header = facts.header
    properties = header.identified.get("container", {}).get("properties", {})
    has_ietf = None not in matroska.ietf_languages
    has_statistics = any(map(has_statistics_tags, header.tracks))
    # The library's ffmpeg always writes tags, and never IETF languages or statistics.
    is_as_by_ffmpeg = matroska.has_tags and not (has_ietf or has_statistics)
    by_ffmpeg = is_as_by_ffmpeg and properties.get("muxing_application", "").startswith("Lavf")
    own_tags = tag_names_of(header.format) or ("comment",)
    return {
        "muxer": "ffmpeg" if by_ffmpeg else "mkvmerge",
        "ietf_languages": has_ietf or by_ffmpeg,
        "statistics_tags": has_statistics,
        # ffprobe lists the segment's date as a tag too.
        "tags": own_tags if header.identified.get("global_tags") else (),
        # A cut takes the cues away by itself.
        "index": "end" if matroska.has_seek_index or facts.content.is_cut_off else "none",
    }


def _mp4_habits(facts: SampleFacts, most: int) -> Section:
    boxes, header = facts.header.boxes, facts.header
    is_fragmented = b"moof" in boxes
    has_front_index = b"mdat" in boxes and b"moov" in boxes[: boxes.index(b"mdat")]
    video = facts.content.packets.get(("video", 0))
    has_chapter_track = any(map(is_chapter_track, header.tracks))
    return {
        "fragmented": is_fragmented,
        "index": "front" if has_front_index and not is_fragmented else "end",
        "hidden": 0.25 if video and video.is_partly_hidden and not is_fragmented else 0,
        # The library's chapters always bring a track, and tracks must be the sample's.
        "chapters": max(min(len(header.chapters), most), 1) if has_chapter_track else 0,
    }
