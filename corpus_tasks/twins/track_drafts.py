"""Drafts a sample's tracks. Their order, kinds, codecs and languages are always the sample's."""

from collections import Counter
from collections.abc import Iterator
from itertools import repeat
from typing import Any

from corpus_tasks.twins.facts import PacketFacts, SampleContent, SampleFacts, SampleHeader, Section
from corpus_tasks.twins.labels import has_statistics_tags, labels_of, listed, tag_names_of
from corpus_tasks.twins.scale import Scale
from corpus_tasks.twins.video_drafts import video_fields
from synthetic import AudioTrack, BadRecipe, DataTrack, SubtitleTrack, VideoTrack
from synthetic.described import words
from synthetic.described.tracks import AnyTrack

# Some versions of ffprobe know these tracks only by their tags.
_CODECS_OF_TAGS = {"dav1": "av1", "dvh1": "hevc", "dvhe": "hevc", "dva1": "h264", "dvav": "h264"}
_LOSSLESS = ("flac", "alac", "truehd", "wavpack", "pcm_")
# These are channels and samples in a second. Discs have more than ffmpeg's encoders take.
_MOST_ENCODED = {"eac3": (6, 48_000), "dts": (6, 48_000), "truehd": (6, 192_000)}
_MOST_DESCRIBED = (8, 192_000)
_LOWEST_TONE, _TONE_STEP, _TONES = 220, 90, 12
_KILOBIT_STEP = 16
_LONGEST_DELAY = 10
_CUES = 5
_ZLIB = "0"


def is_chapter_track(track: Section) -> bool:
    """Return whether this is the text track in which an MP4 file keeps its chapters."""
    return track.get("codec_type") == "data" and track.get("codec_tag_string") == "text"


def draft_tracks(facts: SampleFacts, scale: Scale, seconds: float) -> Iterator[AnyTrack]:
    """Yield a draft of each track, or raise `BadRecipe` if the library lacks a codec."""
    header, places = facts.header, Counter[str]()
    ietf_tags = header.matroska.ietf_languages if header.matroska else ()
    labels = labels_of(
        header.tracks, ietf_tags if len(ietf_tags) == len(header.tracks) else repeat(None)
    )
    for number, (track, label) in enumerate(zip(header.tracks, labels, strict=True)):
        kind = track.get("codec_type", "data")
        place = places[kind]
        places[kind] += 1
        packets = facts.content.packets.get((kind, place))
        common = {**label, "tags": _tags(header, number), "delay": _delay(header, track, scale)}
        common["compressed"] = _is_compressed(header, number)
        if kind == "video":
            # Only the first video track's frames are inspected.
            content = SampleContent(errors=facts.content.errors) if place else facts.content
            codec = _codec(track, words.VideoCodec)
            fields = video_fields(codec, track, packets or PacketFacts(), content, scale, seconds)
            yield VideoTrack(codec, seed=place, empty=not packets, **common, **fields)
        elif kind == "audio":
            codec = _codec(track, words.AudioCodec)
            fields = _audio_fields(codec, track, place, facts.content, scale)
            yield AudioTrack(codec, empty=not packets, **common, **fields)
        elif kind == "subtitle":
            cues = _CUES if scale.has_details else 1
            yield SubtitleTrack(_codec(track, words.SubtitleCodec), cues=cues, **common)
        elif not is_chapter_track(track):
            yield DataTrack(_data_codec(header, track), **common)


def _codec(track: Section, choices: object) -> Any:
    name = track.get("codec_name") or _CODECS_OF_TAGS.get(track.get("codec_tag_string", ""))
    if not listed(name, choices):
        raise BadRecipe(f"{name or 'an unknown kind of'} {track['codec_type']} cannot be generated")
    return name


def _data_codec(header: SampleHeader, track: Section) -> Any:
    names = (track.get("codec_tag_string"), track.get("codec_name"))
    known = (name for name in names if listed(name, words.DataCodec))
    return next(known, "mett" if header.boxes else "unknown")


def _audio_fields(
    codec: str, track: Section, place: int, content: SampleContent, scale: Scale
) -> dict[str, Any]:
    kilobits = round(int(track.get("bit_rate", 0)) / 1000 / _KILOBIT_STEP) * _KILOBIT_STEP
    has_bitrate = scale.has_details and kilobits and not codec.startswith(_LOSSLESS)
    channels, rate = _MOST_ENCODED.get(codec, _MOST_DESCRIBED)
    return {
        "channels": min(track.get("channels") or 2, channels),
        "sample_rate": min(int(track.get("sample_rate", 0)) or 48_000, rate),
        "bits": 24 if int(track.get("bits_per_raw_sample", 0)) > 16 else 16,
        "kilobits": kilobits if has_bitrate else None,
        "seconds": 1 if content.has_short_audio else None,
        # A tool that takes one track for another must not get away with it.
        "hertz": _LOWEST_TONE + place % _TONES * _TONE_STEP,
    }


def _tags(header: SampleHeader, number: int) -> words.Tags:
    track = header.tracks[number]
    if not header.matroska:
        return tag_names_of(track)
    if all(each.get("track_id") != number for each in header.identified.get("track_tags", ())):
        return ()
    return tag_names_of(track) or (() if has_statistics_tags(track) else ("comment",))


def _is_compressed(header: SampleHeader, number: int) -> bool:
    tracks = (each for each in header.identified.get("tracks", ()) if each["id"] == number)
    return any(each["properties"].get("content_encoding_algorithms") == _ZLIB for each in tracks)


def _delay(header: SampleHeader, track: Section, scale: Scale) -> float:
    if not scale.has_details or track.get("codec_type") not in ("audio", "video"):
        return 0
    late = float(track.get("start_time", 0)) - float(header.format.get("start_time", 0))
    return min(max(round(late, 1), 0), _LONGEST_DELAY)
