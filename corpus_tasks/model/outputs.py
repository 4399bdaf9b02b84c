"""The models of the files that a subject wrote, as fingerprints that outlast those files.

Only an output's name is private. Every other string comes from a closed list or is made of
numbers, so a sentence built from a fingerprint may be shown to anyone.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import SerializerFunctionWrapHandler, model_serializer

from corpus_tasks.model.value import Value

TrackKind = Literal["video", "audio", "subtitle", "data"]
# The first three say what became of the subject's copy of the sample. Any other file is new.
State = Literal["unchanged", "rewritten", "gone", "new"]
Form = Literal["file", "empty file", "link", "special file", "unreadable file"]

# A series of up to this many files is measured file by file. Of a longer one, three are.
SHORT_SERIES = 6
# A track's `layout` has this many cells along each side.
GRID = 4
PICTURE_FORMATS = (
    *("jpeg", "png", "webp", "bmp", "tiff", "ppm", "pgm", "pam", "j2k", "jpegxl", "exr", "dpx"),
    *("gif", "apng"),
)
# In an output's name, this stands for any number.
NUMBER_WORD = "{n}"


class Compact(Value):
    """A model that leaves its defaults out when it is written, to keep catalogs small."""

    @model_serializer(mode="wrap")
    def _without_defaults(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        written = write(self).items()
        return {key: value for key, value in written if getattr(self, key) != fields[key].default}


class OutputTrack(Compact):
    """One track of a media file. A measure that was not taken is None, or an empty string."""

    kind: TrackKind
    codec: str
    language: str = ""
    ietf_language: str = ""
    flags: str = ""  # ffmpeg's dispositions, with spaces between them
    titled: bool = False
    tags: int = 0
    statistics: bool = False  # the tags in which mkvmerge counts a track's bytes and frames

    size: str = ""
    aspect: float | None = None  # of the picture as it is shown
    rotation: int = 0
    mirrored: bool = False
    pixel_format: str = ""
    interlaced: bool = False  # as flagged; `combing` says what the pictures hold
    color_range: str = ""
    color_matrix: str = ""
    color_transfer: str = ""
    color_primaries: str = ""
    mastering_display: str = ""
    light_level: str = ""
    hdr10_plus: bool = False
    dolby_vision: str = ""

    channels: int = 0
    channel_layout: str = ""
    sample_rate: int = 0

    start: float | None = None  # in seconds from the start of the file
    seconds: float | None = None
    ends_early: bool = False  # before the end that was read, so `seconds` is only an upper limit
    frame_rate: float | None = None
    packets: int | None = None  # of video and subtitles; an audio encoder chooses its own number
    longest_gap: float = 0
    repeated_timestamps: int = 0
    copied: int | None = None  # the percentage of its packets that are the input's
    copied_from: str = ""  # the input's track that has most of them, such as "audio 2"

    decodes: bool = True
    captions: bool = False
    decoded_frames: int = 0
    combed_frames: int = 0
    # These four are written by `series.Series`.
    brightness: str = ""
    motion: str = ""
    combing: str = ""
    loudness: str = ""
    # These three are written by `series.as_text`.
    layout: str = ""  # the mean picture: a grid of Y, then of U, then of V
    channel_loudness: str = ""
    pitch: str = ""  # of each channel, from its zero crossings
    saturation: float | None = None  # the mean distance of U and V from grey
    detail: float | None = None  # how much each line differs from its neighbours


class Media(Compact):
    """The fingerprint of one media file."""

    container: str
    whole: bool = True  # False if only its header and a few windows were read
    start: float = 0
    seconds: float | None = None  # as its header claims
    titled: bool = False
    tags: int = 0
    chapters: int = 0
    attachments: int = 0
    covers: int = 0
    decode_errors: bool = False
    tracks: tuple[OutputTrack, ...] = ()

    @property
    def is_picture(self) -> bool:
        """Return whether the file is in a format for pictures, such as a thumbnail or a GIF."""
        return self.container in PICTURE_FORMATS


class Output(Compact):
    """One file that a subject left, or one series of files whose names differ only in numbers."""

    name: str
    state: State = "new"
    form: Form = "file"
    count: int = 1
    without_content: int = 0  # the files of a series whose form is not "file"
    measured: bool = True  # False if the run left too many files for this one to be opened
    media: tuple[Media, ...] = ()  # one for each file that was measured, and is media


Outputs = tuple[Output, ...]


def by_label(tracks: Iterable[OutputTrack]) -> dict[str, OutputTrack]:
    """Return the tracks in their order, under names such as "audio 2"."""
    seen = Counter[str]()
    labelled = {}
    for track in tracks:
        seen[track.kind] += 1
        labelled[f"{track.kind} {seen[track.kind]}"] = track
    return labelled


def is_rewritten(outputs: Outputs) -> bool:
    """Return whether the subject changed or removed its copy of the sample."""
    return any(output.state in ("rewritten", "gone") for output in outputs)


def shared_facts(outputs: Outputs) -> frozenset[str]:
    """Return the facts that a clip's outputs must share with its sample's, whatever it spans.

    That is what became of the copy, which pictures and recordings were written, and the container
    and the main codec of each recording. A clip too short for a thumbnail would leave it unchecked.
    """
    facts = {f"{output.name} is {output.state}" for output in outputs if output.state != "new"}
    for output in outputs:
        kinds = {track.kind for media in output.media for track in media.tracks}
        if output.state == "new" and kinds & {"video", "audio"}:
            facts.add(f"{output.name} is written")
        for media in output.media if NUMBER_WORD not in output.name else ():
            tracks = by_label(media.tracks)
            main = tracks.get("video 1") or tracks.get("audio 1")
            if main and not media.is_picture:
                facts.add(f"{output.name} is {media.container} with {main.codec} {main.kind}")
    return frozenset(facts)
