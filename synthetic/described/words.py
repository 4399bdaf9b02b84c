"""These are all the words that a described file can hold. Codecs have ffprobe's names.

Recipes in users' repositories use these words, so add to the lists, and never take from them.
"""

from typing import Annotated, Literal

from media_common.languages import LANGUAGE_CODES
from synthetic import mux
from synthetic.described.closed import Between, OneOf

# fmt: off
Container = Literal[mux.Container, "empty", "html", "noise", "zeros"]  # These four are no media.
Suffix = Literal[
    Container, "mka", "mks", "mk3d", "m4v", "m4b", "qt", "3g2", "f4v", "mts", "m2t", "tp", "trp",
    "mpeg", "m2p", "ps", "mod", "divx", "wma", "ogv", "oga", "ogm", "opus", "bin",
]
VideoCodec = Literal[
    "h264", "hevc", "av1", "vp8", "vp9", "mpeg1video", "mpeg2video", "mpeg4", "msmpeg4v2",
    "msmpeg4v3", "wmv1", "wmv2", "flv1", "h263", "theora", "prores", "dvvideo", "mjpeg", "png",
    "ffv1", "huffyuv", "cinepak", "msvideo1", "svq1", "qtrle", "rawvideo", "dnxhd", "jpeg2000",
    "v210", "cfhd", "rpza", "smc", "h261", "tiff", "targa", "gif", "flashsv", "utvideo",
]
AudioCodec = Literal[
    "aac", "ac3", "eac3", "dts", "truehd", "mp2", "mp3", "opus", "vorbis", "flac", "alac",
    "wavpack", "wmav1", "wmav2", "nellymoser", "adpcm_ms", "adpcm_ima_wav", "adpcm_ima_qt",
    "pcm_u8", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_f32le",
    "pcm_alaw", "pcm_mulaw", "pcm_bluray", "pcm_dvd", "pcm_s8", "pcm_s32be", "pcm_f32be",
    "pcm_f64le", "aac_latm", "mlp", "s302m", "adpcm_swf",
]
SubtitleCodec = Literal[
    "subrip", "ass", "webvtt", "mov_text", "dvd_subtitle", "hdmv_pgs_subtitle", "dvb_subtitle",
    "ttml",
]
DataCodec = Literal[
    "tmcd", "mett", "mebx", "gpmd", "camm", "rtmd",  # These are for the MP4 family,
    "scte_35", "timed_id3", "klv", "bin_data", "dvb_teletext", "unknown",  # and these for TS.
]
CodecTag = Literal[
    "DX50", "XVID", "DIVX", "FMP4", "MP4V", "DIV3", "MP42", "MP43", "H264", "avc1", "avc3", "hvc1",
    "hev1", "dvh1", "dvhe", "dva1", "dvav", "dav1", "xdvb", "encv",
]
Profile = Literal["baseline", "main", "high", "proxy", "lt", "standard", "hq", "4444", "4444xq"]
PixelFormat = Literal[
    "yuv420p", "yuv422p", "yuv444p", "yuv411p", "yuvj420p", "yuvj422p", "yuvj444p", "yuva420p",
    "yuv420p10le", "yuv422p10le", "yuv444p10le", "yuva444p10le", "yuv420p12le", "yuv422p12le",
    "yuv444p12le", "gray", "gray10le", "gbrp", "rgb24", "bgr24", "rgba", "yuyv422", "uyvy422",
]
Primaries = Literal[
    "bt709", "bt470m", "bt470bg", "smpte170m", "smpte240m", "film", "bt2020", "smpte431",
    "smpte432",
]
Transfer = Literal[
    "bt709", "bt470m", "bt470bg", "smpte170m", "smpte240m", "linear", "iec61966-2-1", "bt2020-10",
    "bt2020-12", "smpte2084", "arib-std-b67",
]
Matrix = Literal["bt709", "fcc", "bt470bg", "smpte170m", "smpte240m", "bt2020nc", "bt2020c"]
Flag = Literal[
    "default", "forced", "hearing_impaired", "visual_impaired", "descriptions", "original",
    "comment",
]
TitleWord = Literal[
    "Title",  # This stands for any words that decide nothing.
    "Forced", "Non-Forced", "Unforced", "SDH", "CC", "Commentary", "Director", "Descriptive",
    "Original", "Dub", "Signs", "Songs", "Full", "Default", "Stereo", "Surround",
    "Accent",  # This holds "cc", which is enough for a tool that ignores the ends of words.
]
TagKey = Literal[
    "artist", "album", "album_artist", "composer", "comment", "description", "synopsis", "genre",
    "date", "copyright", "track", "show", "language", "location", "creation_time", "encoded_by",
    "statistics",
]
Region = Literal[
    "US", "GB", "AU", "CA", "FR", "BE", "CH", "DE", "AT", "ES", "MX", "419", "BR", "PT", "CN", "TW",
    "HK", "JP", "IN", "Hans", "Hant", "Latn", "Cyrl",
]
# fmt: on
Attached = Literal["font", "jpeg", "png", "text"]

UNKNOWN_LANGUAGE = "enc"
"""This stands for any well-formed tag that maps to no ISO 639-2 code."""
INVALID_LANGUAGE = "en_GB"
"""This stands for any malformed tag."""
LANGUAGES = LANGUAGE_CODES | {"qaa", UNKNOWN_LANGUAGE, INVALID_LANGUAGE}
Language = Annotated[str, OneOf(LANGUAGES)]

CUE, CAPTION, CHAPTER, TAG_VALUE = "Subtitle", "Hi", "Chapter", "Synthetic"
WRITTEN = (CUE, CAPTION, CHAPTER, TAG_VALUE, "cover", "font", "notes", "DataHandler", "html")
"""Beside the listed words and what the tools write of their own, a file holds only these."""

Title = Annotated[tuple[TitleWord, ...], Between(0, 6)]
Tags = Annotated[tuple[TagKey, ...], Between(0, 20)]

LONGEST = 4 * 3600
MOST_TRACKS = 64
Second = Annotated[float, Between(0, LONGEST)]
Length = Annotated[float, Between(0.01, LONGEST)]
PacketNumber = Annotated[int, Between(0, 1 << 24)]
Seed = Annotated[int, Between(0, 1 << 32)]
Portion = Annotated[float, Between(0, 1)]
Kilobits = Annotated[int, Between(1, 1_000_000)]
