"""Gives a twin a telling name. It is made from the recipe alone, so it holds only listed words."""

import re
from collections.abc import Iterator

from synthetic import AudioTrack, CutOff, MediaFile, Retimed, SubtitleTrack, VideoTrack
from synthetic.described.faults import PacketFault

_MOST_WORDS = 5
_TRANSFERS = {"smpte2084": "hdr10", "arib-std-b67": "hlg"}
_MANY_TRACKS = 4


def telling_name(recipe: MediaFile) -> str:
    """Return a name such as "hevc-hdr10-broken-eac3.mkv"."""
    video = next((each for each in recipe.tracks if isinstance(each, VideoTrack)), None)
    audio = next((each for each in recipe.tracks if isinstance(each, AudioTrack)), None)
    main = video or audio
    kept = [main.codec if main else recipe.container, *(_of_picture(video) if video else ())]
    kept += sorted(_of_faults(recipe))
    if audio and not any(word.endswith(audio.codec) for word in kept):
        kept.append(audio.codec)
    kept += _of_layout(recipe)
    stem = "-".join([*dict.fromkeys(kept)][:_MOST_WORDS])
    return f"{re.sub('[^a-z0-9]+', '-', stem)}.{recipe.extension}"


def _of_picture(video: VideoTrack) -> Iterator[str]:
    traits = {
        "dolby-vision": video.dolby_vision,
        "hdr10plus": video.hdr10_plus,
        _TRANSFERS.get(video.transfer or "", ""): not video.hdr10_plus,
        "interlaced": video.field_order != "progressive",
        "combed": video.combed and video.field_order == "progressive",
        "captions": video.captions,
        "rotated": video.rotation,
    }
    return (word for word, holds in traits.items() if word and holds)


def _of_faults(recipe: MediaFile) -> Iterator[str]:
    broken = set()
    for fault in recipe.faults:
        if isinstance(fault, CutOff | Retimed):
            yield "cut-off" if isinstance(fault, CutOff) else "bad-timestamps"
        else:
            broken.add(recipe.tracks[fault.track] if isinstance(fault, PacketFault) else None)
    if broken:
        kinds = {track.kind if track else "container" for track in broken}
        codecs = {track.codec for track in broken if track}
        yield f"broken-{'-'.join(sorted(codecs if kinds == {'audio'} else kinds))}"


def _of_layout(recipe: MediaFile) -> Iterator[str]:
    traits = {
        "empty-track": any(track.empty for track in recipe.tracks),
        "many-tracks": len(recipe.tracks) >= _MANY_TRACKS,
        "subtitles": any(isinstance(track, SubtitleTrack) for track in recipe.tracks),
        "fonts": "font" in recipe.attachments,
        "cover-art": {"jpeg", "png"} & {*recipe.attachments},
        "fragmented": recipe.fragmented,
        "chapters": recipe.chapters,
        "tags": recipe.tags or recipe.title or recipe.muxer == "ffmpeg",
    }
    return (word for word, holds in traits.items() if holds)
