"""Drafts a video track from the facts of a sample's."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from corpus_tasks.media.scan.steps import Mark
from corpus_tasks.twins.facts import PacketFacts, SampleContent, Section
from corpus_tasks.twins.labels import listed
from corpus_tasks.twins.scale import Scale, side_of
from synthetic import DolbyVision, Period
from synthetic.described import words
from synthetic.described.tracks import CODECS_WITH

# Of a file with a varying rate, the exact mean could identify it.
_RATES = (
    *(Fraction(rate) for rate in (1, 2, 5, 8, 10, 12, 15, 20, 24, 25, 30, 48, 50, 60, 100, 120)),
    *(Fraction(rate * 1000, 1001) for rate in (24, 30, 60)),
)
_USUAL_RATE = Fraction(24)
_HIGHEST_RATE = 300  # A higher one is a time base that ffprobe took for a rate.
_SMALLEST_SIDE = 64
_SIDE_STEP = 8
# These codecs take only a few sizes, of which the sample's is one.
_FIXED_SIZE = ("dvvideo", "h263", "h261", "dnxhd")
_SHORT_GOP = 12
GRAIN = 12
_PROFILES = {"constrained baseline": "baseline", "xq": "4444xq"}
_FIELD_ORDERS = ("tt", "bb", "tb", "bt")


def frame_rate_of(track: Section) -> Fraction:
    """Return the usual frame rate that is nearest to the track's."""
    stated = (_ratio(track.get(name, ""), "/") for name in ("avg_frame_rate", "r_frame_rate"))
    rate = next((each for each in stated if 0 < each <= _HIGHEST_RATE), _USUAL_RATE)
    return min(_RATES, key=lambda usual: abs(usual - rate))


def video_fields(
    codec: str,
    track: Section,
    packets: PacketFacts,
    content: SampleContent,
    scale: Scale,
    seconds: float,
) -> dict[str, Any]:
    """Return the fields of a `VideoTrack`, without those that its codec has no place for."""
    rate, profile = frame_rate_of(track), track.get("profile", "").lower()
    level = track.get("level", 0) // (3 if codec == "hevc" else 1)
    longest_gop = max(int(seconds * rate) // 2, _SHORT_GOP)
    fields = {
        "tag": listed(track.get("codec_tag_string"), words.CodecTag),
        "profile": listed(_PROFILES.get(profile, profile), words.Profile),
        "level": level if 10 <= level <= 62 else None,
        "pixel_format": listed(track.get("pix_fmt"), words.PixelFormat),
        "rate": rate.numerator,
        "rate_divisor": rate.denominator,
        "gop": min(packets.gop or longest_gop, longest_gop),
        "open_gop": packets.has_open_gop,
        "b_frames": 2 if track.get("has_b_frames") and "baseline" not in profile else 0,
        "dropped": () if packets.starts_with_key else (0,),
        "captions": Period() if Mark.CAPTIONS in content.marks else None,
        # Damage needs bits to work on, and idet takes the plain pattern in keyframes for combed.
        "grain": GRAIN if content.errors or packets.gop == 1 else 0,
        **_shape(codec, track, scale),
        **_interlacing(track, content, scale, seconds),
        **_colours(track, content),
    }
    return with_a_place(fields, CODECS_WITH, codec)


def with_a_place(fields: Section, able: Mapping[str, tuple[str, ...]], word: str) -> dict[str, Any]:
    """Return the fields that a codec or a container is able to have."""
    return {name: value for name, value in fields.items() if word in able.get(name, (word,))}


def _shape(codec: str, track: Section, scale: Scale) -> Section:
    sides = [track.get(name) or _SMALLEST_SIDE for name in ("width", "height")]
    if (times := side_of(track) / scale.side) > 1 and codec not in _FIXED_SIZE:
        sides = [max(round(s / times / _SIDE_STEP) * _SIDE_STEP, _SMALLEST_SIDE) for s in sides]
    pixel = _ratio(track.get("sample_aspect_ratio", ""), ":").limit_denominator(99) or Fraction(1)
    turned = _side_data(track, "Display Matrix").get("rotation", 0)
    return {
        "width": sides[0],
        "height": sides[1],
        "pixel_width": pixel.numerator,
        "pixel_height": pixel.denominator,
        "rotation": round(turned / 90) % 4 * 90,
    }


def _interlacing(track: Section, content: SampleContent, scale: Scale, seconds: float) -> Section:
    order = track.get("field_order")
    if order not in _FIELD_ORDERS:
        order = "tt" if Mark.INTERLACED in content.marks else "progressive"
    if content.is_mostly_combed or scale.follows_idet:
        return {"field_order": order, "combed": (Period(),)}
    last_quarter = Period(seconds * 0.75, seconds)
    return {"field_order": order, "combed": (last_quarter,) if content.is_partly_combed else ()}


def _colours(track: Section, content: SampleContent) -> Section:
    is_mastered = Mark.MASTERING_DISPLAY in content.marks
    dolby_vision, has_rpu = None, Mark.DOLBY_VISION in content.marks
    if record := _side_data(track, "DOVI configuration record"):
        compatibility = record["dv_bl_signal_compatibility_id"]
        dolby_vision = DolbyVision(record["dv_profile"], compatibility, record["dv_level"], has_rpu)
    return {
        "primaries": listed(track.get("color_primaries"), words.Primaries),
        "transfer": listed(track.get("color_transfer"), words.Transfer),
        "matrix": listed(track.get("color_space"), words.Matrix),
        "full_range": track.get("color_range") == "pc",
        "mastering": is_mastered,
        "light_level": is_mastered,
        "hdr10_plus": Mark.HDR10_PLUS in content.marks,
        "dolby_vision": dolby_vision or (DolbyVision() if has_rpu else None),
    }


def _side_data(track: Section, kind: str) -> Section:
    entries = track.get("side_data_list", ())
    return next((each for each in entries if each.get("side_data_type") == kind), {})


def _ratio(text: str, separator: str) -> Fraction:
    """Return a ratio as ffprobe prints it, or 0 if it prints none."""
    above, _, below = text.partition(separator)
    return Fraction(int(above), int(below)) if below.isdigit() and int(below) else Fraction()
