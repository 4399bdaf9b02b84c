"""This closed recipe describes one whole file, and so can be stored and published."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Literal

from synthetic.builder import DEFAULTS, Builder, Recipe
from synthetic.described import words
from synthetic.described.closed import Between, Closed
from synthetic.described.faults import Fault, PacketFault
from synthetic.described.tracks import AnyTrack, AudioTrack, VideoTrack
from synthetic.encoders import VIDEO_ENCODERS
from synthetic.errors import BadRecipe
from synthetic.options import Options

MATROSKA = ("mkv", "webm")
MP4 = ("mp4", "mov", "m4a", "3gp")
TRANSPORT = ("ts", "m2ts")
_NOT_MEDIA = ("empty", "html", "noise", "zeros")
_TRANSPORT_DATA = ("scte_35", "timed_id3", "klv", "bin_data", "dvb_teletext", "unknown")
CONTAINERS_WITH = {
    "muxer": MATROSKA,
    "lacing": MATROSKA,
    "statistics_tags": MATROSKA,
    "ietf_languages": MATROSKA,
    "index": (*MATROSKA, *MP4, "avi"),
    "fragmented": MP4,
    "edit_list": MP4,
    "hidden": MP4,
    "chapters": (*MATROSKA, *MP4, "asf", "wmv", "ogg", "mp3"),
    "attachments": ("mkv", *MP4, "mp3", "flac"),
}
"""These fields of a `MediaFile` can be set only with these containers."""
# This counts pixels, samples and bytes of padding. It allows 5 s of 4K, or hours of 64x64.
_MOST_WORK = 1 << 30
_WORK_OF_A_FRAME = 4096
_MOST_BYTES_A_PIXEL = 8  # This is for the codecs that have no quality to choose.


@dataclass(frozen=True, repr=False)
class MediaFile(Closed, Recipe):
    """This recipe is a file with its own size and length, whatever the options ask for."""

    container: words.Container = "mkv"
    tracks: Annotated[tuple[AnyTrack, ...], Between(0, words.MOST_TRACKS)] = ()
    _: KW_ONLY
    seconds: words.Length = 1
    start: Annotated[float, Between(0, 100_000)] = 0
    """This is added to every timestamp."""
    suffix: words.Suffix | None = None
    """The file name's extension is by default the container's."""
    upper_case_suffix: bool = False
    muxer: Literal["mkvmerge", "ffmpeg"] = "mkvmerge"
    """ffmpeg writes every other container. In Matroska it always adds tags, and no IETF tag."""
    lacing: bool = False
    statistics_tags: bool = False
    ietf_languages: bool = True
    index: Literal["end", "front", "none"] = "end"
    """`front` needs the MP4 family or ffmpeg's Matroska, and `none` needs Matroska or AVI."""
    fragmented: bool = False
    edit_list: bool = True
    hidden: words.Second = 0
    """The edit list hides so many seconds at the start."""
    title: words.Title = ()
    tags: words.Tags = ()
    chapters: Annotated[int, Between(0, 200)] = 0
    """In the MP4 family chapters bring a data track of their own, after the others."""
    attachments: Annotated[tuple[words.Attached, ...], Between(0, 64)] = ()
    """Outside Matroska only pictures can be attached."""
    faults: Annotated[tuple[Fault, ...], Between(0, 64)] = ()
    """These are applied to the finished file."""

    @property
    def extension(self) -> str:
        suffix = self.suffix or self.container
        return suffix.upper() if self.upper_case_suffix else suffix

    @property
    def is_by_mkvmerge(self) -> bool:
        return self.container in MATROSKA and self.muxer == "mkvmerge"

    def key(self, options: Options = DEFAULTS) -> str:
        return Recipe.key(self)

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        from synthetic.described.building import write_file  # It imports this module.

        write_file(self, target, builder)

    def check(self) -> None:
        for name in self.stated():
            if self.container not in (able := CONTAINERS_WITH.get(name, (self.container,))):
                raise BadRecipe(f"{name} needs one of the containers {', '.join(able)}")
        if broken := next((rule for rule, holds in self._rules().items() if not holds), None):
            raise BadRecipe(broken)

    def _rules(self) -> dict[str, bool]:
        container, tracks = self.container, self.tracks
        codecs = {track.codec for track in tracks}
        data = {track.codec for track in tracks if track.kind == "data"}
        in_transport = {codec in _TRANSPORT_DATA for codec in data}
        turned = any(isinstance(track, VideoTrack) and track.rotation for track in tracks)
        is_dolby = any(isinstance(track, VideoTrack) and track.dolby_vision for track in tracks)
        damaged = [fault.track for fault in self.faults if isinstance(fault, PacketFault)]
        work = sum(_work(track, track.seconds or self.seconds) for track in tracks)
        return {
            "a file that is no media has no tracks": container not in _NOT_MEDIA or not tracks,
            "lacing and statistics tags need mkvmerge": (
                self.is_by_mkvmerge or not (self.lacing or self.statistics_tags)
            ),
            "an index at the front needs the MP4 family, or ffmpeg's Matroska": (
                self.index != "front" or not (self.is_by_mkvmerge or container == "avi")
            ),
            "the MP4 family always has an index": self.index != "none" or container not in MP4,
            "only an edit list can hide the start": self.edit_list or not self.hidden,
            "rotation needs the MP4 family, or mkvmerge": (
                not turned or self.is_by_mkvmerge or container in MP4
            ),
            "Dolby Vision with fragments needs mp4": (
                not (self.fragmented and is_dolby) or container == "mp4"
            ),
            "aac_latm needs a transport stream with no other AAC": (
                "aac_latm" not in codecs or (container == "ts" and "aac" not in codecs)
            ),
            "this container cannot hold such a data track": all(
                container in (TRANSPORT if is_for_ts else MP4) for is_for_ts in in_transport
            ),
            "only Matroska can have attachments that are not pictures": (
                container == "mkv" or {*self.attachments} <= {"jpeg", "png"}
            ),
            "a fault names a track that the file lacks": max(damaged, default=-1) < len(tracks),
            "the file is too much to build: make it shorter or smaller": work <= _MOST_WORK,
        }


def _work(track: AnyTrack, seconds: float) -> float:
    if isinstance(track, AudioTrack):
        return seconds * (track.sample_rate * track.channels + (track.kilobits or 0) * 1000 / 8)
    if not isinstance(track, VideoTrack):
        return 0
    pixels = max(track.width * track.height, _WORK_OF_A_FRAME) * max(seconds * track.frame_rate, 1)
    pixels *= 1 if VIDEO_ENCODERS[track.codec].quality else _MOST_BYTES_A_PIXEL
    kilobits = (track.kilobits or 0) * seconds
    if peak := track.peak:
        longest = max(min(peak.end, seconds) - peak.start, track.rate_divisor / track.rate)
        kilobits += peak.kilobits * longest
    return float(pixels) + kilobits * 1000 / 8
