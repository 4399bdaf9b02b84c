"""Names the traits that a file's header declares. No word of the file's own text is among them."""

import re
from collections.abc import Iterator

from corpus_tasks.media.traits.summaries import Stream, Summary
from corpus_tasks.model.traits import language_trait

# A picture belongs to the first class that either of its sides nearly reaches, since films are
# cropped.
_SIZE_CLASSES = {
    "8k": (7680, 4320),
    "4k": (3840, 2160),
    "1440p": (2560, 1440),
    "1080p": (1920, 1080),
    "720p": (1280, 720),
    "576p": (1024, 576),
    "480p": (854, 480),
    "360p": (640, 360),
    "240p": (426, 240),
    "tiny picture": (0, 0),
}
_NEARLY = 0.9
_FRAME_RATES = {"23.98", "24", "25", "29.97", "30", "48", "50", "59.94", "60", "100", "120"}
_TRANSFERS = {"smpte2084": "hdr10", "arib-std-b67": "hlg"}
_FLAGS = {
    "forced": "forced",
    "hearing impaired": "hearing impaired",
    "visual impaired": "audio description",
    "comment": "commentary",
}
# ffmpeg also puts a decoder's name in brackets, in lower case, and a codec's tag, with a slash.
_PROFILE = re.compile(r"[^,]*?\(([A-Z\d][^()/]*)\)")
_PIXELS = re.compile(r", (?:yuv[aj]?(?P<chroma>4\d\d)p|gbra?p|gray)(?P<depth>\d*)")
_SIZE = re.compile(r", (\d+)x(\d+)")
_ASPECT = re.compile(r"SAR (\d+):(\d+)")
_FRAME_RATE = re.compile(r", ([\d.]+) fps")
_FIELD_ORDER = re.compile(r"(top|bottom) (coded )?first")
_SOUND = re.compile(r", ([1-9]\d*) Hz, (\d+ channels|[\w.]+)")


def declared_traits(summary: Summary) -> Iterator[str]:
    """Yield the traits of a file that ffmpeg could open."""
    yield summary.container
    yield from (f"no {kind}" for kind in ("video", "audio") if not summary.tracks(kind))
    yield from ["several videos"] if len(summary.tracks("video")) > 1 else ()
    yield from ["chapters"] if summary.has_chapters else ()
    for stream in summary.streams:
        yield from _attachment_traits(stream) if stream.is_attachment else _track_traits(stream)


def _track_traits(track: Stream) -> Iterator[str]:
    if track.kind not in ("video", "audio", "subtitle"):
        yield "data track"
        return
    codec = "unknown codec" if track.codec == "none" else track.codec
    yield codec
    if profile := _PROFILE.match(track.details):
        yield f"{codec} {profile[1].lower()}"
    yield from (trait for flag, trait in _FLAGS.items() if track.has(flag))
    if track.kind == "video":
        yield from _picture(track)
        yield from picture_format(track)
        return
    yield language_trait(track.language)
    if track.kind == "subtitle":
        yield "subtitles"
    elif sound := _SOUND.search(track.details):
        yield from (f"{int(sound[1]) / 1000:g} khz", sound[2])


def picture_format(video: Stream) -> Iterator[str]:
    """Yield a video's bit depth, its kinds of HDR, and whether it is flagged as interlaced."""
    if pixels := _PIXELS.search(video.details):
        yield f"{pixels['depth'] or 8}-bit"
        yield from [":".join(pixels["chroma"])] if pixels["chroma"] else ()
    kinds = [trait for transfer, trait in _TRANSFERS.items() if transfer in video.details]
    kinds += ["dolby vision"] if "dovi configuration record" in video.tags else []
    yield from (*kinds, "hdr" if kinds else "sdr")
    if _FIELD_ORDER.search(video.details):
        yield "interlaced flag"


def _picture(video: Stream) -> Iterator[str]:
    if size := _SIZE.search(video.details):
        width, height = int(size[1]), int(size[2])
        yield f"{width}x{height}"
        yield next(
            name
            for name, (long, short) in _SIZE_CLASSES.items()
            if max(width, height) >= _NEARLY * long or min(width, height) >= _NEARLY * short
        )
        yield from ["portrait"] if height > width else ()
        yield from ["odd size"] if width % 2 or height % 2 else ()
    # The container's ratio comes last. Scaling leaves ratios that are nearly square.
    for across, down in _ASPECT.findall(video.details)[-1:]:
        if int(across) and abs(int(across) - int(down)) > 0.02 * int(down):
            yield "anamorphic"
    if (rate := _FRAME_RATE.search(video.details)) and rate[1] in _FRAME_RATES:
        yield f"{rate[1]} fps"
    turn = video.tags.get("displaymatrix") or video.tags.get("display matrix", "")
    if re.search("[1-9]", turn):
        yield "rotated"


def _attachment_traits(attachment: Stream) -> Iterator[str]:
    media_type = attachment.tags.get("mimetype", "")
    if attachment.kind == "video" or media_type.startswith("image/"):
        yield "cover art"
    elif "font" in media_type or attachment.codec in ("ttf", "otf"):
        yield "fonts"
    yield "attachments"
