"""For each container, the ffmpeg options that write it the way the sample was written."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from corpus_tasks.media.ladder.calls import call
from corpus_tasks.media.ladder.survey import AVI, MATROSKA, MP4, Stream, Survey, take_survey
from corpus_tasks.media.mp4.boxes import top_level

Options = tuple[str, ...]

_MUXER_BY_BRAND = {"qt ": "mov", "3gp": "3gp", "3g2": "3g2", "M4A": "ipod", "M4B": "ipod"}
# The MP4 muxer doubles a picture's time scale until it reaches this.
_LEAST_MP4_TIMESCALE = 10_000


@dataclass(frozen=True, slots=True)
class Muxer:
    options: Options
    # What the muxer counts a stream's time in. ffmpeg 5 hands bitstream filters such timestamps,
    # but tells them the input's time base, unless it is given the right one.
    time_base: Callable[[Stream], Fraction] = lambda stream: stream.time_base


def same_muxer(survey: Survey) -> Muxer:
    if muxer := _MUXERS.get(survey.container):
        return muxer(survey)
    return Muxer(("-f", survey.container.split(",")[0]))


def mp4_muxer(survey: Survey) -> Muxer:
    layout = _mp4_layout(survey) if survey.container == MP4 else ("-f", "mp4")
    # Without -strict, the Dolby Vision record is dropped, and FLAC and TrueHD are refused.
    return Muxer(("-strict", "experimental", *layout), _mp4_time_base)


def _mp4_layout(survey: Survey) -> Options:
    brand = survey.tags.get("major_brand", "qt  ").split(";")[0]
    kinds = [box.kind for box in top_level(survey.link) if box.kind in (b"moov", b"mdat", b"moof")]
    flags = "+faststart" if kinds[:1] == [b"moov"] else "-faststart"
    if b"moof" in kinds:
        flags = "+frag_keyframe+delay_moov+default_base_moof"
    has_timecode_track = any(track.codec_tag == "tmcd" for track in survey.tracks)
    return (
        *("-movflags", flags, "-write_tmcd", str(int(has_timecode_track))),
        *_encoder_as("encoding_tool", survey),
        *("-brand", brand, "-f", _MUXER_BY_BRAND.get(brand[:3], "mp4")),
    )


def _mp4_time_base(stream: Stream) -> Fraction:
    timescale = stream.sample_rate or stream.time_base.denominator
    if stream.kind == "video" and timescale < _LEAST_MP4_TIMESCALE:
        timescale <<= math.ceil(math.log2(_LEAST_MP4_TIMESCALE / timescale))
    return Fraction(1, timescale)


def _matroska(survey: Survey) -> Muxer:
    options = ("-default_mode", "passthrough", "-f", "webm" if survey.is_webm else "matroska")
    return Muxer(options, lambda _: Fraction(1, 1000))


def _avi(survey: Survey) -> Muxer:
    # Without -copytb, ffmpeg doubles the frame rate and pads with empty frames.
    options = ("-copytb", "1", *_encoder_as("ISFT", survey), "-f", "avi")
    # How sound is counted depends on the codec and on the muxer's version, so ask by a trial.
    trial = survey.folder / "trial.avi"
    call(
        *("ffmpeg", "-v", "error", "-nostdin", "-y", *survey.input, "-map", "0", "-c", "copy"),
        *("-t", "0.1", *options, trial.name),
        folder=survey.folder,
    )
    time_bases = {stream.index: stream.time_base for stream in take_survey(trial).streams}
    return Muxer(options, lambda stream: time_bases.get(stream.index, stream.time_base))


def _program_stream(survey: Survey) -> Muxer:
    is_mpeg1 = survey.first_bytes[4] >> 4 == 2
    return Muxer(("-f", "mpeg" if is_mpeg1 else "vob"))


def _transport_stream(survey: Survey) -> Muxer:
    is_m2ts = survey.first_bytes.find(b"G") == 4
    return Muxer(("-mpegts_m2ts_mode", str(int(is_m2ts)), "-f", "mpegts"))


def _encoder_as(key: str, survey: Survey) -> Options:
    """A bit-exact muxer drops the tag called "encoder", but writes it under its native name."""
    return ("-metadata", f"{key}={survey.tags['encoder']}") if "encoder" in survey.tags else ()


_MUXERS: dict[str, Callable[[Survey], Muxer]] = {
    MATROSKA: _matroska,
    MP4: mp4_muxer,
    AVI: _avi,
    "mpeg": _program_stream,
    "mpegts": _transport_stream,
    "aac": lambda _: Muxer(("-f", "adts")),
    "mp3": lambda survey: Muxer(("-f", "mp2" if survey.lead.codec == "mp2" else "mp3")),
}
