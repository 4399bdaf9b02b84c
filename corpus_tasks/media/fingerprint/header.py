"""This module reads the facts in a file's header, and keeps only words that are safe to show."""

import re
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

from corpus_tasks.media.fingerprint.declared import declared_by
from corpus_tasks.media.fingerprint.probing import Report, first_frames_side_data
from corpus_tasks.media.inventory import is_attachment
from corpus_tasks.model.outputs import PICTURE_FORMATS

Facts = dict[str, Any]

# These are not counted as tags: what a muxer or an encoder says of itself, and tags that are facts
# of their own.
_NOT_A_TAG = re.compile(
    r"(title|name|language|encoder|encoder_options|encoded_by|software|writing_?\w+|creation_time"
    r"|handler_name|vendor_id|major_brand|minor_version|compatible_brands|itunsmpb|tlen"
    r"|duration|bps|number_of_frames|number_of_bytes|source_id|_statistics_\w+"
    r"|wmfsdk\w+|isvbr|deviceconformancetemplate|\w*_?u[mu]?id)(-\w+)?",
    re.IGNORECASE,
)
# A tag is a language, and then at most a script and a region.
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?", re.IGNORECASE | re.ASCII)
# Every supported ffmpeg knows these dispositions.
_FLAGS = (
    *("default", "forced", "original", "dub", "comment", "lyrics", "karaoke", "captions"),
    *("hearing_impaired", "visual_impaired", "clean_effects", "descriptions"),
)
_INTERLACED_ORDERS = ("tt", "bb", "tb", "bt")
_UNSPECIFIED = ("unknown", "unspecified", "reserved")
# Which of these a picture file holds, and which are read, changes with each version of ffmpeg.
_OF_A_PICTURE = {
    **dict.fromkeys(("color_range", "color_matrix", "color_transfer", "color_primaries"), ""),
    "mastering_display": "",
    "light_level": "",
    "interlaced": False,
    "tags": 0,
}
_PRIMARIES = tuple(
    f"{of}_{axis}" for of in ("red", "green", "blue", "white_point") for axis in "xy"
)


def playable_streams(report: Report) -> list[Report]:
    """Return the streams that are tracks, as opposed to attachments and cover pictures."""
    return [stream for stream in report.get("streams", ()) if not is_attachment(stream)]


def kind_of(stream: Report) -> str:
    """Return the kind of a track: video, audio, subtitle or data."""
    kind: str = stream.get("codec_type", "")
    return kind if kind in ("video", "audio", "subtitle") else "data"


def number(text: object) -> float | None:
    """Return the value of a decimal or of a ratio such as `16:9`, or None if it is neither."""
    try:
        return float(Fraction(str(text).replace(":", "/")))
    except (ValueError, ZeroDivisionError):
        return None


def container_of(report: Report) -> str:
    """Return the short name of the container."""
    name: str = report["format"]["format_name"].split(",")[0]
    if name == "mov" and _tags(report["format"]).get("major_brand", "qt")[:2] != "qt":
        return "mp4"
    return name.removesuffix("_pipe")


def file_facts(report: Report) -> Facts:
    """Return the fields of a `Media` that the header gives."""
    extras = [stream["codec_type"] for stream in report["streams"] if is_attachment(stream)]
    seconds = number(report["format"].get("duration"))
    return _labels(report["format"]) | {
        "container": container_of(report),
        "seconds": seconds and round(seconds, 2),
        "chapters": len(report.get("chapters", ())),
        "attachments": extras.count("attachment"),
        "covers": extras.count("video"),
    }


def track_facts(path: Path, report: Report) -> list[Facts]:
    """Return the fields of an `OutputTrack` that the header gives, for each playable stream."""
    container = container_of(report)
    declared = dict(enumerate(declared_by(container, path)))
    streams: list[Report] = [
        stream | declared.get(stream["index"], {}) for stream in playable_streams(report)
    ]
    return [
        _labels(stream)
        | {
            "kind": kind_of(stream),
            "statistics": any(key.startswith("_statistics_") for key in _tags(stream)),
            "codec": stream.get("codec_name", "unknown"),
            "language": _language(_tags(stream).get("language", "")),
            "ietf_language": _language(stream.get("ietf_language", "")),
            "flags": " ".join(flag for flag in _FLAGS if stream.get("disposition", {}).get(flag)),
        }
        | (_video_facts(path, stream) if kind_of(stream) == "video" else {})
        | (_audio_facts(stream) if kind_of(stream) == "audio" else {})
        | (_OF_A_PICTURE if container in PICTURE_FORMATS else {})
        for stream in streams
    ]


def _tags(section: Report) -> dict[str, str]:
    return {key.lower(): value for key, value in section.get("tags", {}).items()}


def _labels(section: Report) -> Facts:
    tags = _tags(section)
    return {
        "titled": bool(tags.get("title")),
        "tags": sum(not _NOT_A_TAG.fullmatch(key) for key in tags),
    }


def _language(text: str) -> str:
    if text.lower() in ("", "und"):
        return ""
    return text if _LANGUAGE.fullmatch(text) else "other"


def _audio_facts(stream: Report) -> Facts:
    layout = _specified(stream, "channel_layout")
    return {
        "channels": stream.get("channels", 0),
        # Decoders of different ages disagree on whether surround speakers are at the side.
        "channel_layout": "" if " " in layout else layout.removesuffix("(side)"),
        "sample_rate": int(stream.get("sample_rate", 0)),
    }


def _video_facts(path: Path, stream: Report) -> Facts:
    width, height = stream.get("width", 0), stream.get("height", 0)
    pixel_aspect = number(stream.get("sample_aspect_ratio")) or 1
    pixel_format = _specified(stream, "pix_fmt")
    side_data = stream.get("side_data_list", [])
    if _may_be_hdr(stream):
        side_data = first_frames_side_data(path, stream["index"]) + side_data
    is_full_range = stream.get("color_range") == "pc" or pixel_format.startswith("yuvj")
    return {
        "size": f"{width}x{height}",
        "aspect": round(pixel_aspect * width / height, 3) if height else None,
        "pixel_format": pixel_format.replace("yuvj", "yuv"),
        "interlaced": stream.get("field_order") in _INTERLACED_ORDERS,
        # Limited range is what a player assumes, and only some encoders spell it out.
        "color_range": "full" if is_full_range and pixel_format.startswith("yuv") else "",
        "color_matrix": _specified(stream, "color_space"),
        "color_transfer": _specified(stream, "color_transfer"),
        "color_primaries": _specified(stream, "color_primaries"),
    } | _side_data_facts(side_data)


def _specified(stream: Report, key: str) -> str:
    value: str = stream.get(key, "")
    return "" if value in _UNSPECIFIED else value


def _may_be_hdr(stream: Report) -> bool:
    is_deep = re.search(r"p1\d", stream.get("pix_fmt", ""))
    return bool(is_deep) or stream.get("color_transfer") in ("smpte2084", "arib-std-b67")


def _side_data_facts(side_data: Iterable[Report]) -> Facts:
    facts: Facts = {}
    for data in side_data:
        kind = data.get("side_data_type", "")
        if kind == "Mastering display metadata":
            primaries = ",".join(f"{number(data.get(key)) or 0:.3f}" for key in _PRIMARIES)
            low, high = (number(data.get(f"{end}_luminance")) or 0 for end in ("min", "max"))
            facts["mastering_display"] = f"{low:.4f}-{high:.0f} cd/m2 at {primaries}"
        elif kind == "Content light level metadata":
            facts["light_level"] = f"{data.get('max_content', 0):d}/{data.get('max_average', 0):d}"
        elif "SMPTE2094-40" in kind:
            facts["hdr10_plus"] = True
        elif kind == "DOVI configuration record":
            profile = data.get("dv_profile", 0), data.get("dv_bl_signal_compatibility_id", 0)
            facts["dolby_vision"] = "profile {:d}.{:d}".format(*profile)
        elif kind == "Dolby Vision RPU Data":
            facts.setdefault("dolby_vision", "frame data")
        elif kind == "Display Matrix":
            facts["rotation"] = round(number(data.get("rotation")) or 0) % 360
            facts["mirrored"] = _is_mirrored(data.get("displaymatrix", ""))
    return facts


def _is_mirrored(matrix: str) -> bool:
    """Return whether a display matrix, as ffprobe prints it, has a negative determinant."""
    rows = re.findall(r": +(-?\d+) +(-?\d+)", matrix)
    if len(rows) < 2:
        return False
    (a, b), (c, d) = (map(int, row) for row in rows[:2])
    return a * d < b * c
