"""For each container, the ffmpeg options that write it the way the sample was written."""

from collections.abc import Callable

from corpus_tasks.media.ladder.layout import first_bytes, is_webm
from corpus_tasks.media.ladder.mp4.boxes import top_level
from corpus_tasks.media.ladder.survey import MATROSKA, MP4, Survey

Options = tuple[str, ...]

_MUXER_BY_BRAND = {"qt ": "mov", "3gp": "3gp", "3g2": "3g2", "M4A": "ipod", "M4B": "ipod"}


def same_muxer(survey: Survey) -> Options:
    if options := _MUXERS.get(survey.container):
        return options(survey)
    return ("-f", survey.container.split(",")[0])


def mp4_muxer(survey: Survey) -> Options:
    # Without -strict, the Dolby Vision record is dropped, and FLAC and TrueHD are refused.
    options: Options = ("-strict", "experimental")
    if survey.container != MP4:
        return (*options, "-f", "mp4")
    brand = survey.tags.get("major_brand", "qt  ").split(";")[0]
    kinds = [box.kind for box in top_level(survey.link) if box.kind in (b"moov", b"mdat", b"moof")]
    if b"moof" in kinds:
        options += ("-movflags", "+frag_keyframe+delay_moov+default_base_moof")
    elif kinds[:1] == [b"moov"]:
        options += ("-movflags", "+faststart")
    has_timecode_track = any(track.codec_tag == "tmcd" for track in survey.tracks)
    return (
        *options,
        *("-write_tmcd", str(int(has_timecode_track)), *_encoder_as("encoding_tool", survey)),
        *("-brand", brand, "-f", _MUXER_BY_BRAND.get(brand[:3], "mp4")),
    )


def _matroska(survey: Survey) -> Options:
    return ("-default_mode", "passthrough", "-f", "webm" if is_webm(survey.link) else "matroska")


def _avi(survey: Survey) -> Options:
    # Without -copytb, ffmpeg doubles the frame rate and pads with empty frames.
    return ("-copytb", "1", *_encoder_as("ISFT", survey), "-f", "avi")


def _program_stream(survey: Survey) -> Options:
    is_mpeg1 = first_bytes(survey.link)[4] >> 4 == 2
    return ("-f", "mpeg" if is_mpeg1 else "vob")


def _transport_stream(survey: Survey) -> Options:
    is_m2ts = first_bytes(survey.link)[:5].find(b"G") == 4
    return ("-mpegts_m2ts_mode", str(int(is_m2ts)), "-f", "mpegts")


def _encoder_as(key: str, survey: Survey) -> Options:
    """A bit-exact muxer drops the tag called "encoder", but writes it under its native name."""
    return ("-metadata", f"{key}={survey.tags['encoder']}") if "encoder" in survey.tags else ()


_MUXERS: dict[str, Callable[[Survey], Options]] = {
    MATROSKA: _matroska,
    MP4: mp4_muxer,
    "avi": _avi,
    "mpeg": _program_stream,
    "mpegts": _transport_stream,
    "aac": lambda _: ("-f", "adts"),
}
