"""These tables say how ffmpeg encodes each codec quickly, and in the same way on any machine."""

from collections.abc import Mapping
from typing import NamedTuple

from media_common.nal import CodecName

Settings = Mapping[str, object]
"""These are ffmpeg's options for one stream, without their dashes."""

# SMPTE ST 2086: a P3 display with a D65 white, from 0.0001 to 1000 cd/m2.
MASTERING = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
LIGHT_LEVEL = "1000,400"
COARSE_CRF = 30  # At any more, the encoder smooths the combing of a tiny picture away.


class VideoEncoder(NamedTuple):
    settings: Settings
    quality: Settings
    """These settings apply unless a bitrate is asked for."""
    pixel_format: str = "yuv420p"


class AudioEncoder(NamedTuple):
    settings: Settings
    kilobits: int | None = None
    """This is a low rate for each channel, if the codec has a rate to choose."""


_Q = {"q": 6}
_CRF = {"crf": 40, "b": 0}
VIDEO_ENCODERS: dict[str, VideoEncoder] = {
    "h264": VideoEncoder({"c": "libx264", "preset": "veryfast"}, {"crf": COARSE_CRF}),
    "hevc": VideoEncoder({"c": "libx265", "preset": "ultrafast"}, {"crf": COARSE_CRF}),
    "av1": VideoEncoder({"c": "libaom-av1", "usage": "realtime", "cpu-used": 8}, _CRF),
    "vp8": VideoEncoder({"c": "libvpx", "cpu-used": 5, "auto-alt-ref": 0}, {"qmin": 20, "b": "1M"}),
    "vp9": VideoEncoder({"c": "libvpx-vp9", "cpu-used": 5}, _CRF),
    "mpeg1video": VideoEncoder({"c": "mpeg1video"}, _Q),
    "mpeg2video": VideoEncoder({"c": "mpeg2video"}, _Q),
    "mpeg4": VideoEncoder({"c": "mpeg4"}, _Q),
    "msmpeg4v2": VideoEncoder({"c": "msmpeg4v2"}, _Q),
    "msmpeg4v3": VideoEncoder({"c": "msmpeg4"}, _Q),
    "wmv1": VideoEncoder({"c": "wmv1"}, _Q),
    "wmv2": VideoEncoder({"c": "wmv2"}, _Q),
    "flv1": VideoEncoder({"c": "flv"}, _Q),
    "h263": VideoEncoder({"c": "h263"}, _Q),
    "theora": VideoEncoder({"c": "libtheora"}, _Q),
    "prores": VideoEncoder({"c": "prores_ks"}, {"q": 16}, "yuv422p10le"),
    "dvvideo": VideoEncoder({"c": "dvvideo"}, {}),
    "mjpeg": VideoEncoder({"c": "mjpeg"}, _Q, "yuvj420p"),
    "png": VideoEncoder({"c": "png"}, {}, "rgb24"),
    "ffv1": VideoEncoder({"c": "ffv1"}, {}),
    "huffyuv": VideoEncoder({"c": "huffyuv"}, {}, "yuv422p"),
    "cinepak": VideoEncoder({"c": "cinepak", "max_strips": 1}, {}, "rgb24"),
    "msvideo1": VideoEncoder({"c": "msvideo1"}, {}, "rgb555le"),
    "svq1": VideoEncoder({"c": "svq1"}, _Q, "yuv410p"),
    "qtrle": VideoEncoder({"c": "qtrle"}, {}, "rgb24"),
    "h261": VideoEncoder({"c": "h261"}, _Q),
    "dnxhd": VideoEncoder({"c": "dnxhd", "profile": "dnxhr_lb"}, {}, "yuv422p"),
    "jpeg2000": VideoEncoder({"c": "jpeg2000"}, {}),
    "v210": VideoEncoder({"c": "v210"}, {}, "yuv422p10le"),
    "cfhd": VideoEncoder({"c": "cfhd"}, {}, "yuv422p10le"),
    "rpza": VideoEncoder({"c": "rpza"}, {}, "rgb555le"),
    "smc": VideoEncoder({"c": "smc"}, {}, "pal8"),
    "tiff": VideoEncoder({"c": "tiff"}, {}, "rgb24"),
    "targa": VideoEncoder({"c": "targa"}, {}, "bgr24"),
    "gif": VideoEncoder({"c": "gif"}, {}, "rgb8"),
    "flashsv": VideoEncoder({"c": "flashsv"}, {}, "bgr24"),
    "utvideo": VideoEncoder({"c": "utvideo"}, {}),
    "rawvideo": VideoEncoder({"c": "rawvideo"}, {}),
}
_AUDIO_ENCODERS = {
    "aac": AudioEncoder({"c": "aac", "aac_coder": "fast"}, 24),
    "aac_latm": AudioEncoder({"c": "aac", "aac_coder": "fast"}, 24),  # The muxer makes it LATM.
    "ac3": AudioEncoder({"c": "ac3"}, 32),
    "eac3": AudioEncoder({"c": "eac3"}, 32),
    "dts": AudioEncoder({"c": "dca", "strict": "experimental"}, 192),
    "truehd": AudioEncoder({"c": "truehd", "strict": "experimental"}),
    "mlp": AudioEncoder({"c": "mlp", "strict": "experimental"}),
    "s302m": AudioEncoder({"c": "s302m", "strict": "experimental"}),
    "mp2": AudioEncoder({"c": "mp2"}, 32),
    "mp3": AudioEncoder({"c": "libmp3lame"}, 32),
    "opus": AudioEncoder({"c": "libopus", "compression_level": 0}, 16),
    "vorbis": AudioEncoder({"c": "libvorbis"}),
    "wmav1": AudioEncoder({"c": "wmav1"}, 32),
    "wmav2": AudioEncoder({"c": "wmav2"}, 32),
}
SUBTITLE_ENCODERS = {
    "subrip": "srt",
    "ass": "ass",
    "webvtt": "webvtt",
    "ttml": "ttml",
    "mov_text": "mov_text",
    "dvd_subtitle": "dvdsub",
    "dvb_subtitle": "dvbsub",
    "hdmv_pgs_subtitle": "copy",  # ffmpeg has no encoder, so `bitstream.pgs` writes these.
}


def audio_encoder(codec: str) -> AudioEncoder:
    return _AUDIO_ENCODERS.get(codec, AudioEncoder({"c": codec}))


def nal_encoder(codec: CodecName, gop: int, b_frames: int, slices: int, more: Settings) -> Settings:
    """Return the settings of x264 or x265 for groups of one shape. `more` is in their own words."""
    own = {"keyint": gop, "scenecut": 0, "bframes": b_frames, "b-adapt": 0, "slices": slices}
    # x265's output depends on its thread counts, which by default follow the machine.
    x265 = {"frame-threads": 1, "pools": 2, "info": 0, "log-level": "error"}
    option, fixed = ("x264-params", {}) if codec == "h264" else ("x265-params", x265)
    joined = ":".join(f"{name}={value}" for name, value in {**own, **fixed, **more}.items())
    return {**VIDEO_ENCODERS[codec].settings, option: joined}


def for_stream(stream: int | str, settings: Settings) -> list[object]:
    """Return the arguments that apply `settings` to the output stream of this number or kind."""
    return [word for name, value in settings.items() for word in (f"-{name}:{stream}", value)]
