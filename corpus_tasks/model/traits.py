"""The words for what a file is, whatever a build does to it, and the other names of those words."""

import re

from media_common.languages import LANGUAGE_CODES

UNREADABLE = "unreadable"
INTERLACED = "interlaced"
PARTLY_INTERLACED = "partly interlaced"
PROGRESSIVE = "progressive"

# Each has its name, and then its codes in ISO 639-1 and both sets of ISO 639-2.
_LANGUAGES = """
    afrikaans af afr, albanian sq alb sqi, arabic ar ara, armenian hy arm hye, basque eu baq eus,
    bengali bn ben, bosnian bs bos, bulgarian bg bul, catalan ca cat, chinese zh chi zho cmn yue,
    croatian hr hrv, czech cs cze ces, danish da dan, dutch nl dut nld, english en eng,
    estonian et est, filipino tl fil tgl, finnish fi fin, french fr fre fra, galician gl glg,
    georgian ka geo kat, german de ger deu, greek el gre ell, hebrew he heb, hindi hi hin,
    hungarian hu hun, icelandic is ice isl, indonesian id ind, irish ga gle, italian it ita,
    japanese ja jpn, kannada kn kan, kazakh kk kaz, korean ko kor, latin la lat, latvian lv lav,
    lithuanian lt lit, macedonian mk mac mkd, malay ms may msa, malayalam ml mal, marathi mr mar,
    norwegian no nor nb nob nn nno, persian fa per fas, polish pl pol, portuguese pt por,
    punjabi pa pan, romanian ro rum ron, russian ru rus, serbian sr srp, slovak sk slo slk,
    slovenian sl slv, spanish es spa, swahili sw swa, swedish sv swe, tamil ta tam, telugu te tel,
    thai th tha, turkish tr tur, ukrainian uk ukr, urdu ur urd, vietnamese vi vie, welsh cy wel cym
"""
_CODES = {name: codes for name, *codes in map(str.split, _LANGUAGES.split(","))}
_LANGUAGE_NAMES = {code: name for name, codes in _CODES.items() for code in codes}

# Letter case, spaces, dots and dashes do not count in these: see `plain`.
_OTHER_NAMES = {
    "matroska": "mkv mka webm",
    "mp4": "mov m4v m4a quicktime",
    "mpegts": "ts m2ts",
    "mpeg": "mpg ps vob",
    "asf": "wmv",
    "h264": "avc x264 264",
    "hevc": "h265 x265 265",
    "mpeg1video": "mpeg1",
    "mpeg2video": "mpeg2 h262",
    "mpeg4": "xvid divx",
    "dvvideo": "dv",
    "ac3": "dd dolbydigital",
    "eac3": "ec3 ddp dd+ dolbydigitalplus",
    "dts dts-hd ma": "dtshd dtshdma",
    "subrip": "srt",
    "ass": "ssa",
    "webvtt": "vtt",
    "mov_text": "tx3g",
    "dvd_subtitle": "vobsub",
    "hdmv_pgs_subtitle": "pgs sup",
    "subtitles": "subs sub",
    "8k": "4320p",
    "4k": "2160p 2160 uhd",
    "1440p": "1440 qhd",
    "1080p": "1080 fhd fullhd hd",
    "720p": "720 hd",
    "576p": "576 sd",
    "480p": "480 sd",
    "360p": "360 sd",
    "240p": "240 sd",
    "4:2:0": "420",
    "4:2:2": "422",
    "4:4:4": "444",
    "hdr10": "pq",
    "hdr10+": "hdr10plus",
    "dolby vision": "dovi dv",
    "closed captions": "cc",
    "hearing impaired": "sdh",
    "mono": "1.0 1ch",
    "stereo": "2.0 2ch",
    "5.1": "6ch surround",
    "7.1": "8ch surround",
    INTERLACED: "combed",
    PARTLY_INTERLACED: "combed",
}
_PICTURE_SIZE = re.compile(r"\d+x\d+")


def language_trait(tag: str) -> str:
    """Return the trait for a language tag. It holds no text of the file's but a standard code."""
    code = tag.lower().partition("-")[0]
    if code in ("", "und"):
        return "missing language"
    return _LANGUAGE_NAMES.get(code) or (
        f"language {code}" if code in LANGUAGE_CODES else "unknown language"
    )


def is_language(trait: str) -> bool:
    return trait in _CODES or trait.startswith("language ")


def is_picture_size(trait: str) -> bool:
    """Return whether this is an exact size. Cropping gives a library hundreds of them."""
    return bool(_PICTURE_SIZE.fullmatch(trait))


def other_names(trait: str) -> list[str]:
    """Return what else people call this trait."""
    return _CODES.get(trait) or _OTHER_NAMES.get(trait, "").split()


def traits_called(word: str) -> list[str]:
    """Return the traits of which this word is another name."""
    wanted = plain(word)
    return [each for each in (*_CODES, *_OTHER_NAMES) if wanted in map(plain, other_names(each))]


def plain(word: str) -> str:
    """Return a word without what varies in its spelling, so that H.264 is h264 and 10bit 10-bit."""
    return re.sub(r"[\s_-]|(?<!\d)\.", "", word.casefold())
