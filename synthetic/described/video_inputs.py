"""This module says how ffmpeg draws and encodes a `VideoTrack`."""

import math

from media_common.nal import CodecName
from synthetic.described.tracks import Period, VideoTrack
from synthetic.encoders import LIGHT_LEVEL, MASTERING, VIDEO_ENCODERS, Settings, nal_encoder
from synthetic.options import FRAME_RATE
from synthetic.video import pattern

_FIELDS = {"progressive": "prog", "tt": "tff", "tb": "tff", "bb": "bff", "bt": "bff"}
_STUFFED = ("mpeg1video", "mpeg2video", "mpeg4")
_NEVER = 1_000_000_000  # No change of scene scores as high.
_LONGEST_MPEG_GOP = 600
_NTSC_LINES = 480


def frames_in(period: Period, track: VideoTrack, seconds: float) -> range:
    """Return the numbers of the frames that begin in a period. A track has at least one frame."""

    def begun_before(second: float) -> int:
        return math.ceil(round(second * track.frame_rate, 3))

    return range(begun_before(period.start), max(begun_before(min(period.end, seconds)), 1))


def drawing(track: VideoTrack, seconds: float) -> str:
    """Return the graph that draws the track. Its motion in a frame is the same at any rate."""
    size, rate = (track.width, track.height), track.frame_rate

    def look(weave: str | None) -> str:
        repeated = f"loop=-1:{FRAME_RATE},settb=AVTB,setpts=N/({rate})/TB,fps={rate}"
        return f"{pattern(size, weave)},hue=h={track.seed * 47 % 360},{repeated}"

    graph = look(None)
    if track.combed:
        combed = (frames_in(period, track, seconds) for period in track.combed)
        when = "+".join(f"gte(t*{rate}+.5,{at.start})*lt(t*{rate}+.5,{at.stop})" for at in combed)
        woven = look("bottom" if _FIELDS[track.field_order] == "bff" else "top")
        graph += f"[plain];{woven}[woven];[plain][woven]overlay=enable='{when}'"
    if track.grain:
        graph += f",noise=alls={track.grain}:allf=t:all_seed={track.seed % (1 << 31)}"
    return f"{graph},trim=end_frame={len(frames_in(Period(), track, seconds))}"


def encoding(track: VideoTrack) -> Settings:
    """Return the settings that encode the track's pictures."""
    encoder = VIDEO_ENCODERS[track.codec]
    settings = {**encoder.settings, "filter": _labelling(track), "fps_mode": "passthrough"}
    settings |= {"b": f"{track.kilobits}k"} if track.kilobits else encoder.quality
    if track.profile:
        settings["profile"] = track.profile
    if track.codec == "h264" or track.codec == "hevc":
        return {**settings, **_nal_settings(track, track.codec)}
    flags = "+bitexact" + "+ildct" * track.is_interlaced
    settings |= {"g": track.gop, "keyint_min": track.gop}
    if track.codec in _STUFFED:
        flags += "+ilme" * track.is_interlaced + "+cgop" * (not track.open_gop)
        settings |= {"bf": track.b_frames, "sc_threshold": _NEVER}
        if track.gop > _LONGEST_MPEG_GOP:
            settings["strict"] = "experimental"
        if track.kilobits:
            settings |= dict.fromkeys(("minrate", "maxrate", "bufsize"), settings["b"])
    return settings | {"flags": flags}


def _labelling(track: VideoTrack) -> str:
    """Return the filters that give the pictures their format, and what is declared of them."""
    pixel_format = track.pixel_format or VIDEO_ENCODERS[track.codec].pixel_format
    if track.codec == "dvvideo" and track.height == _NTSC_LINES and not track.pixel_format:
        pixel_format = "yuv411p"
    declared = {
        "field_mode": _FIELDS[track.field_order],
        "color_primaries": track.primaries,
        "color_trc": track.transfer,
        "colorspace": track.matrix,
        "range": track.full_range and "pc",
    }
    parameters = ":".join(f"{name}={value}" for name, value in declared.items() if value)
    shape = f"setsar={track.pixel_width}/{track.pixel_height}:max=65535"
    return f"format={pixel_format},{shape},setparams={parameters}"


def _nal_settings(track: VideoTrack, codec: CodecName) -> Settings:
    fields, is_x264 = _FIELDS[track.field_order], codec == "h264"
    more: dict[str, object] = {"open-gop": int(track.open_gop)}
    if track.is_interlaced:
        more |= {fields: 1, "weightp": 0} if is_x264 else {"interlace": fields}
    if track.level:
        more["level" if is_x264 else "level-idc"] = track.level
    if track.mastering:
        more["mastering-display" if is_x264 else "master-display"] = MASTERING
    if track.light_level:
        more["cll" if is_x264 else "max-cll"] = LIGHT_LEVEL
    elif not is_x264:
        more["cll"] = 0
    return nal_encoder(codec, track.gop, track.b_frames, track.slices, more)
