"""Lists everything that `probe` can detect. Catalogs, rules and fixtures store these words."""

from enum import StrEnum


class Detection(StrEnum):
    """Something unusual or broken that `probe` can find in a file."""

    EMPTY = "Empty file"
    NOT_MEDIA = "Not media"
    CONTAINER = "Container"
    EXTENSION_MISMATCH = "Extension mismatch"
    UPPER_CASE_EXTENSION = "Upper-case extension"
    SEEK_INDEX = "Seek index unusable"
    TRUNCATED = "Truncated"
    TAGS = "Tags"
    ATTACHMENTS = "Attachments"
    COVER_ART = "Cover art"
    NO_AUDIO = "No audio"
    NO_VIDEO = "No video"
    EXTRA_VIDEO = "Extra video"
    DUPLICATE_TRACKS = "Duplicate tracks"
    REDUNDANT_DEFAULTS = "Redundant default flags"
    IMPLIED_FLAG = "Implied flag"
    MISSING_LANGUAGE = "Missing language"
    UNKNOWN_LANGUAGE = "Unknown language"
    INVALID_LANGUAGE = "Invalid language"
    MISSING_IETF = "Missing IETF language"
    SEVERAL_LANGUAGES = "Several audio languages"
    VIDEO_CODEC = "Video codec"
    AUDIO_CODEC = "Audio codec"
    SDR_10_BIT = "10-bit SDR"
    SHORT_AUDIO = "Audio shorter than video"
    INTERLACED_FLAG = "Interlaced flag"
    INTERLACED_FRAMES = "Interlaced frames"
    PARTLY_INTERLACED = "Partly interlaced"
    CAPTIONS = "Closed captions"
    HDR10 = "HDR10"
    HDR10_PLUS = "HDR10+"
    HLG = "HLG"
    DOLBY_VISION = "Dolby Vision"
    VIDEO_TIMESTAMPS = "Video timestamp fault"
    AUDIO_TIMESTAMPS = "Audio timestamp fault"
    MISSING_TIMESTAMPS = "Missing timestamps"
    BITRATE_PEAK = "Bitrate peak"

    def naming(self, what: str) -> str:
        """Return this detection with what it is about, as in "Container: avi"."""
        return f"{self}: {what}"


# These never stand alone: see `Detection.naming`.
NAMING = frozenset({Detection.CONTAINER, Detection.VIDEO_CODEC, Detection.AUDIO_CODEC})

_BUCKETS = {
    "Interlaced": {
        Detection.INTERLACED_FLAG,
        Detection.INTERLACED_FRAMES,
        Detection.PARTLY_INTERLACED,
    },
    "ClosedCaption": {Detection.CAPTIONS},
    "Bitrate": {Detection.BITRATE_PEAK},
    "Language": {
        Detection.MISSING_LANGUAGE,
        Detection.UNKNOWN_LANGUAGE,
        Detection.INVALID_LANGUAGE,
        Detection.MISSING_IETF,
        Detection.SEVERAL_LANGUAGES,
    },
    "Flags": {Detection.REDUNDANT_DEFAULTS, Detection.IMPLIED_FLAG},
    "Tags": {Detection.TAGS},
    "Attachments": {Detection.ATTACHMENTS},
    "CoverArt": {Detection.COVER_ART},
    "ReEncode": {Detection.VIDEO_CODEC, Detection.AUDIO_CODEC, Detection.SDR_10_BIT},
    "VerifyFailed": {Detection.TRUNCATED, Detection.SEEK_INDEX},
    "ExtensionNormalize": {Detection.EXTENSION_MISMATCH, Detection.UPPER_CASE_EXTENSION},
    "DuplicateTracks": {Detection.DUPLICATE_TRACKS},
    "ExtraTracks": {Detection.EXTRA_VIDEO},
}


def buckets_of(detections: set[str]) -> set[str]:
    """Return the broad topics that these detections belong to."""
    unnamed = {detection.partition(": ")[0] for detection in detections}
    return {bucket for bucket, members in _BUCKETS.items() if unnamed & members}
