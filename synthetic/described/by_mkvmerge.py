"""This module has mkvmerge mux a `MediaFile`, from a cached stream for each track."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from synthetic.builder import DEFAULTS, Builder, Recipe
from synthetic.damage import HeaderEdit
from synthetic.described.extras import ATTACHED, chapter_times, tag_values
from synthetic.described.inputs import finished_video
from synthetic.described.media_file import MediaFile
from synthetic.described.tracks import AnyTrack, VideoTrack
from synthetic.described.video_steps import exact_options
from synthetic.described.words import CHAPTER, INVALID_LANGUAGE, LONGEST, UNKNOWN_LANGUAGE
from synthetic.errors import BadRecipe
from synthetic.mux import Remux, flag_options, habit_options
from synthetic.streams import Verbatim, clock

# mkvmerge writes neither of these, so it is given tags that no recipe can have, to be replaced.
_STAND_INS = {UNKNOWN_LANGUAGE: "en-FK", INVALID_LANGUAGE: "en-PN"}
_FIELD_ORDERS = {"tt": 1, "bb": 6, "tb": 9, "bt": 14}


def mux_by_mkvmerge(file: MediaFile, target: Path, builder: Builder) -> None:
    arguments = habit_options(
        statistics_tags=file.statistics_tags,
        cues=file.index != "none",
        ietf_languages=file.ietf_languages,
        lacing=file.lacing,
        title=" ".join(file.title),
    )
    arguments += ["--webm"] * (file.container == "webm")
    if file.tags:
        arguments += ["--global-tags", builder.build(_tags(file.tags))]
    if file.chapters:
        arguments += ["--chapters", builder.build(_chapters(file))]
    for kind in file.attachments:
        arguments += ATTACHED[kind].arguments(builder, DEFAULTS)
    for track in file.tracks:
        stand_in = _STAND_INS.get(track.language)
        language = stand_in and (stand_in if file.ietf_languages else "und")
        arguments += track_arguments(track, file.seconds, builder, file.start, language)
    builder.tools.mkvmerge(target, *arguments)
    streams = builder.tools.ffprobe("-show_entries", "format=nb_streams", "-of", "csv=p=0", target)
    if int(streams) != len(file.tracks) + len(file.attachments):
        raise BadRecipe('mkvmerge left a track out: try muxer="ffmpeg"')
    for track in file.tracks:
        if file.ietf_languages and (written := _STAND_INS.get(track.language)):
            wanted = track.language.encode().ljust(len(written), b"\0")
            HeaderEdit(written.encode(), wanted).apply(target, builder.tools, DEFAULTS)


def track_arguments(
    track: AnyTrack, seconds: float, builder: Builder, start: float = 0, language: str | None = None
) -> list[object]:
    """Return mkvmerge's arguments for one track. `language` takes the place of its own."""
    arguments: list[object] = ["--no-track-tags", "--no-global-tags"]
    language = language or "-".join(filter(None, (track.language, track.region)))
    arguments += ["--language", f"0:{language}"]
    arguments += ["--track-name", f"0:{track.name}", *flag_options(track.flags)]
    arguments += ["--compression", "0:zlib" if track.compressed else "0:none"]
    if track.empty and track.kind == "audio":
        # mkvmerge needs a packet to know the track by, and drops those before time 0.
        track, start = replace(track, empty=False, delay=0), -2 * LONGEST
    if delay := round((start + track.delay) * 1000):
        arguments += ["--sync", f"0:{delay}"]
    if track.tags:
        arguments += ["--tags", f"0:{builder.build(_tags(track.tags))}"]
    if isinstance(track, VideoTrack):
        arguments += _video_options(track)
    return [*arguments, builder.build(_stream(track, track.seconds or seconds))]


def _video_options(track: VideoTrack) -> Iterator[str]:
    yield from exact_options(track)
    if track.field_order in _FIELD_ORDERS:
        yield from ("--field-order", f"0:{_FIELD_ORDERS[track.field_order]}")
    if track.rotation:
        yield from ("--projection-pose-roll", f"0:{180 - (180 - track.rotation) % 360}")


def _stream(track: AnyTrack, seconds: float) -> Recipe:
    is_whole = not (track.dropped or track.empty)  # Only ffmpeg drops packets.
    if track.kind == "video" and is_whole and (video := finished_video(track, seconds)):
        return video
    bare = track.unlabelled()
    if bare.kind == "video":
        bare = replace(bare, rotation=0)
    if bare.codec == "dvb_subtitle":  # mkvmerge needs their pages' ids, which only a TS gives.
        return Remux(MediaFile("ts", (bare,), seconds=seconds), "mkv")
    return MediaFile("mkv", (bare,), seconds=seconds, muxer="ffmpeg")


def _tags(keys: Iterable[str]) -> Verbatim:
    tags = "".join(
        f"<Simple><Name>{key.upper()}</Name><String>{value}</String></Simple>"
        for key, value in tag_values(keys).items()
    )
    return Verbatim(f'<?xml version="1.0"?><Tags><Tag>{tags}</Tag></Tags>'.encode())


def _chapters(file: MediaFile) -> Verbatim:
    chapters = (
        f"CHAPTER{number:02}={clock(start, '.')}\nCHAPTER{number:02}NAME={CHAPTER} {number}\n"
        for number, (start, _) in enumerate(chapter_times(file.chapters, file.seconds), 1)
    )
    return Verbatim("".join(chapters).encode())
