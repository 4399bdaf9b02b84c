"""These tables list the traits that `combinations` puts together, in the words of the catalogs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from synthetic.described import words
from synthetic.described.faults import (
    BadBytes,
    CutOff,
    Fault,
    LostPackets,
    Overwritten,
    Retimed,
    WrongLength,
)
from synthetic.described.media_file import MediaFile
from synthetic.described.tracks import (
    AnyTrack,
    AudioTrack,
    DataTrack,
    DolbyVision,
    Period,
    SubtitleTrack,
    VideoTrack,
)
from synthetic.errors import BadRecipe

Trait = Callable[[MediaFile], MediaFile]
"""This function adds a trait to a file of video and audio, or raises `BadRecipe`."""


class Format(NamedTuple):
    """A container, and the codecs that it commonly holds."""

    container: words.Container
    video: str
    audio: str


FORMATS = {
    "matroska": Format(
        "mkv",
        "h264 hevc av1 vp8 vp9 mpeg2video mpeg4 prores mjpeg ffv1",
        "aac ac3 eac3 dts truehd mp2 mp3 opus vorbis flac alac pcm_s16le",
    ),
    "mp4": Format("mp4", "h264 hevc av1 vp9 mpeg4", "aac ac3 eac3 mp3 opus flac alac"),
    "mpegts": Format("ts", "h264 hevc mpeg2video", "aac ac3 eac3 dts mp2 opus"),
    "mpeg": Format("vob", "mpeg1video mpeg2video", "ac3 mp2 pcm_dvd"),
    "avi": Format("avi", "h264 mpeg4 msmpeg4v3 mjpeg", "ac3 mp3 pcm_s16le adpcm_ms"),
    "flv": Format("flv", "h264 flv1", "aac mp3"),
    "asf": Format("asf", "wmv2 msmpeg4v3", "wmav2"),
}
_VIDEO, _AUDIO = 0, 1
_COMMON = "mkv mp4 ts"
_BT2020 = {"pixel_format": "yuv420p10le", "primaries": "bt2020", "matrix": "bt2020nc"}
_HDR10 = {**_BT2020, "transfer": "smpte2084", "mastering": True, "light_level": True}


def _only(allowed: str, what: Callable[[MediaFile], str], trait: Trait) -> Trait:
    def limited(file: MediaFile) -> MediaFile:
        if what(file) not in allowed.split():
            raise BadRecipe(f"this trait needs one of {allowed}")
        return trait(file)

    return limited


def _in(containers: str, trait: Trait) -> Trait:
    return _only(containers, lambda file: file.container, trait)


def _of(codecs: str, trait: Trait, track: int = _VIDEO) -> Trait:
    return _only(codecs, lambda file: file.tracks[track].codec, trait)


def _changed(value: Any, fields: dict[str, Any]) -> Any:
    """Return `value` with these fields, unless another trait has set one of them."""
    if fields.keys() & value.stated().keys():
        raise BadRecipe("two traits set one field")
    return replace(value, **fields)


def _file(**fields: Any) -> Trait:
    return lambda file: _changed(file, fields)


def _track(number: int, **fields: Any) -> Trait:
    def change(file: MediaFile) -> MediaFile:
        tracks = [*file.tracks]
        tracks[number] = _changed(tracks[number], fields)
        return replace(file, tracks=tuple(tracks))

    return change


def _more(containers: str, track: AnyTrack) -> Trait:
    return _in(containers, lambda file: replace(file, tracks=(*file.tracks, track)))


def _fault(fault: Fault) -> Trait:
    return lambda file: replace(file, faults=(*file.faults, fault))


TRAITS: dict[str, Trait] = {
    "10-bit": _of("h264 hevc av1 vp9", _track(_VIDEO, pixel_format="yuv420p10le")),
    "4:2:2": _of("h264 hevc mpeg2video", _track(_VIDEO, pixel_format="yuv422p")),
    "4:4:4": _of("h264 hevc vp9", _track(_VIDEO, pixel_format="yuv444p")),
    "hdr10": _track(_VIDEO, **_HDR10),
    "hdr10+": _track(_VIDEO, **_HDR10, hdr10_plus=True),
    "hlg": _of("h264 hevc av1 vp9", _track(_VIDEO, **_BT2020, transfer="arib-std-b67")),
    "dolby vision": _of("hevc", _track(_VIDEO, **_HDR10, dolby_vision=DolbyVision())),
    "closed captions": _track(_VIDEO, captions=Period()),
    "interlaced flag": _of("h264 hevc mpeg2video", _track(_VIDEO, field_order="tt")),
    "interlaced": _track(_VIDEO, combed=(Period(),)),
    "anamorphic": _in(_COMMON, _track(_VIDEO, pixel_width=32, pixel_height=27)),
    "rotated": _track(_VIDEO, rotation=90),
    "23.98 fps": _track(_VIDEO, rate=24000, rate_divisor=1001),
    "59.94 fps": _track(_VIDEO, rate=60000, rate_divisor=1001),
    "open gop": _track(_VIDEO, open_gop=True, b_frames=2, gop=12),
    "long gop": _track(_VIDEO, gop=300, b_frames=3),
    "no first keyframe": _track(_VIDEO, dropped=(0,), gop=12),
    "mono": _track(_AUDIO, channels=1),
    "5.1": _of("aac ac3 eac3 dts flac", _track(_AUDIO, channels=6), _AUDIO),
    "7.1": _of("aac flac opus", _track(_AUDIO, channels=8), _AUDIO),
    "late audio": _track(_AUDIO, delay=1),
    "short audio": _track(_AUDIO, seconds=0.8),
    "missing language": _in(_COMMON, _track(_AUDIO, language="und")),
    "commentary": _more("mkv", AudioTrack("aac", flags=("comment",), hertz=200)),
    "japanese": _more(_COMMON, AudioTrack(language="jpn", flags=("default",), hertz=250)),
    "several videos": _more(_COMMON, VideoTrack(seed=1)),
    "empty track": _more("mkv mp4", AudioTrack("aac", empty=True)),
    "subrip": _more("mkv", SubtitleTrack(title=("SDH",))),
    "ass": _more("mkv", SubtitleTrack("ass")),
    "webvtt": _more("mkv", SubtitleTrack("webvtt")),
    "mov_text": _more("mp4", SubtitleTrack("mov_text")),
    "dvd_subtitle": _more("mkv vob", SubtitleTrack("dvd_subtitle")),
    "dvb_subtitle": _more("mkv ts", SubtitleTrack("dvb_subtitle")),
    "hdmv_pgs_subtitle": _more("mkv", SubtitleTrack("hdmv_pgs_subtitle", flags=("forced",))),
    "data track": _more("ts", DataTrack("scte_35")),
    "timecode": _more("mp4", DataTrack()),
    "chapters": _file(chapters=2),
    "cover art": _file(attachments=("jpeg",)),
    "fonts": _file(attachments=("font",)),
    "tags": _file(title=("Title",), tags=("comment",)),
    "no index": _in("mkv", _file(index="none")),
    "fragmented": _file(fragmented=True),
    "edit list": _file(hidden=0.3),
    "late start": _in("mkv ts vob flv", _file(start=3600)),
    "misnamed": _in("mp4 ts avi", _file(suffix="mkv")),
    "truncated": _fault(CutOff(_VIDEO, 40)),
    "broken keyframe": _fault(Overwritten(_VIDEO, 0, start=0.5)),
    "broken video": _fault(Overwritten(_VIDEO, 20, count=4, spared=6, fill="flips")),
    "broken audio": _fault(Overwritten(_AUDIO, 5, count=2)),
    "wrong nal length": _in("mkv mp4 flv", _of("h264 hevc", _fault(WrongLength(_VIDEO, 10)))),
    "bad sector": _fault(BadBytes(0.6, 512, fill="zeros")),
    "lost packets": _in("ts", _fault(LostPackets(_VIDEO, 24, count=3))),
    "video timestamps": _in("mkv ts flv", _fault(Retimed(_VIDEO, 10, count=2))),
    "clock jump": _in("mkv ts flv", _fault(Retimed(_AUDIO, 5, count=1000, by=-0.1))),
}
