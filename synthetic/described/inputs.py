"""This module gives ffmpeg an input for each kind of track, and the settings that encode it."""

from dataclasses import replace
from typing import NamedTuple

from synthetic.bitstream import pgs
from synthetic.builder import Builder, Recipe
from synthetic.described.tracks import AnyTrack, AudioTrack, DataTrack, SubtitleTrack, VideoTrack
from synthetic.described.video_inputs import drawing, encoding
from synthetic.described.video_steps import AnnexB, Timed, WithDolbyRecord
from synthetic.described.words import CUE
from synthetic.encoders import SUBTITLE_ENCODERS, Settings, audio_encoder
from synthetic.streams import Verbatim, subrip

_BITMAPS = ("dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle")
_LAYOUTS = ("mono", "stereo", "3.0", "4.0", "5.0", "5.1", "6.1", "7.1")
_LFE, _LFE_HERTZ = 3, 60
_TWO_DEPTHS = ("flac", "alac", "wavpack", "truehd", "pcm_bluray", "pcm_dvd")
_LONGEST_CUE = 2


class Input(NamedTuple):
    arguments: tuple[object, ...]
    settings: Settings


def input_for(track: AnyTrack, seconds: float, builder: Builder) -> Input:
    """Return what makes the track's packets. Its labels are the muxer's business."""
    match track:
        case VideoTrack():
            return _video(track, seconds, builder)
        case AudioTrack():
            return Input(("-f", "lavfi", "-i", _sound(track, seconds)), _audio_settings(track))
        case SubtitleTrack():
            return _subtitles(track, seconds, builder)
        case DataTrack():  # `mp4_edits` turns this into data.
            return _subtitles(SubtitleTrack("mov_text"), seconds, builder)


def finished_video(track: VideoTrack, seconds: float) -> Recipe | None:
    """Return the recipe of the track's stream, if it is made before it is muxed."""
    bare = replace(track.unlabelled(), dropped=(), empty=False, tag=None, rotation=0, seconds=None)
    if track.dolby_vision:
        return WithDolbyRecord(bare, seconds)
    return AnnexB(bare, seconds) if track.codec in ("h264", "hevc") else None


def _video(track: VideoTrack, seconds: float, builder: Builder) -> Input:
    if finished := finished_video(track, seconds):
        # ffmpeg does not take HEVC's field order from the stream.
        order = {"field_order": track.field_order} if track.is_interlaced else {}
        return Input(_timed(finished, builder), {"c": "copy", **order})
    # The MPEG-2 encoder passes on the captions of the pictures that it is given.
    if track.captions and (h264 := finished_video(replace(track, codec="h264"), seconds)):
        return Input(_timed(h264, builder), encoding(track))
    return Input(("-f", "lavfi", "-i", drawing(track, seconds)), encoding(track))


def _timed(video: Recipe, builder: Builder) -> tuple[object, ...]:
    return "-i", builder.build(Timed(video) if isinstance(video, AnnexB) else video)


def _sound(track: AudioTrack, seconds: float) -> str:
    """Return the graph of the track's sound, of which only one second is ever computed."""
    layout = _LAYOUTS[track.channels - 1]
    hertz = [track.hertz * (channel + 2) // 2 for channel in range(track.channels)]
    if layout.endswith(".1"):
        hertz[_LFE] = _LFE_HERTZ
    wave = {
        "tone": "sin(2*PI*{}*t)/8+(random(0)-.5)/256",
        "noise": "(random(0)-.5)/2",
        "silence": "0",
    }[track.sound]
    rate = track.sample_rate
    source = f"aevalsrc='{'|'.join(map(wave.format, hertz))}':c={layout}:s={rate}"
    return f"{source},aloop=-1:{rate},asetpts=N/SR/TB,atrim=end_sample={round(seconds * rate)}"


def _audio_settings(track: AudioTrack) -> Settings:
    encoder = audio_encoder(track.codec)
    # Unless it is told these, ffmpeg quietly takes others that suit the encoder.
    settings = {**encoder.settings, "ac": track.channels, "ar": track.sample_rate}
    if kilobits := track.kilobits or (encoder.kilobits or 0) * track.channels:
        settings["b"] = f"{kilobits}k"
    if track.codec in _TWO_DEPTHS:
        settings["filter"] = "aformat=s16|s16p" if track.bits == 16 else "aformat=s32|s32p"
    return settings


def _subtitles(track: SubtitleTrack, seconds: float, builder: Builder) -> Input:
    step = seconds / track.cues
    cues = [(n * step, n * step + min(step / 2, _LONGEST_CUE)) for n in range(track.cues)]
    settings = {"c": SUBTITLE_ENCODERS[track.codec]}
    if track.codec not in _BITMAPS:
        text = Verbatim(subrip(cues, CUE).encode())
        return Input(("-f", "srt", "-i", builder.build(text)), settings)
    # A PGS cue lasts until the next clears it, and the other kinds must know their lengths.
    lengths = () if track.codec == "hdmv_pgs_subtitle" else ("-fix_sub_duration",)
    return Input((*lengths, "-f", "sup", "-i", builder.build(Verbatim(pgs.bars(cues)))), settings)
