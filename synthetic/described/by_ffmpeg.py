"""This module has ffmpeg encode and mux a `MediaFile`, in one call."""

from collections.abc import Iterator
from pathlib import Path

from synthetic.builder import Builder
from synthetic.described import mp4_edits, transport
from synthetic.described.extras import ATTACHED, chapter_times, tag_values
from synthetic.described.inputs import input_for
from synthetic.described.media_file import MP4, TRANSPORT, MediaFile
from synthetic.described.tracks import AnyTrack, DataTrack, VideoTrack
from synthetic.described.words import CHAPTER
from synthetic.encoders import Settings, for_stream
from synthetic.mux import muxer_options
from synthetic.streams import Verbatim

# ffmpeg writes these tags itself, and arranges the parameter sets to suit them.
_MP4_TAGS = {"hvc1": "hvc1", "dvh1": "hvc1", "avc3": "avc3"}


def mux_by_ffmpeg(file: MediaFile, target: Path, builder: Builder) -> None:
    inputs: list[object] = []
    outputs: list[object] = []
    # `transport` declares the data tracks of a transport stream afterwards.
    tracks = [t for t in file.tracks if t.kind != "data" or file.container not in TRANSPORT]
    for number, track in enumerate(tracks):
        source = input_for(track, track.seconds or file.seconds, builder)
        inputs += ["-itsoffset", track.delay, *source.arguments]
        settings = {**source.settings, **_stream_settings(file, track)}
        outputs += ["-map", f"{number}:0", *for_stream(number, settings), *_labels(number, track)]
    for number, kind in enumerate(file.attachments, len(tracks)):
        attached = ATTACHED[kind]
        path = builder.build(attached.content)
        if file.container == "mkv":
            outputs += ["-attach", path, f"-metadata:s:{number}", f"filename={attached.name}"]
            outputs += [f"-metadata:s:{number}", f"mimetype={attached.media_type}"]
        else:
            inputs += ["-i", path]
            outputs += ["-map", f"{number}:0"]
            outputs += for_stream(number, {"c": "copy", "disposition": "attached_pic"})
    if file.chapters:
        inputs += ["-f", "ffmetadata", "-i", builder.build(_chapters(file))]
    builder.tools.ffmpeg(target, *inputs, *_file_options(file), last=outputs)
    if file.container in MP4:
        target.write_bytes(mp4_edits.finished(target.read_bytes(), file))
    elif file.container in TRANSPORT:
        target.write_bytes(transport.with_declarations(target.read_bytes(), file.tracks))


def _stream_settings(file: MediaFile, track: AnyTrack) -> Settings:
    settings: dict[str, object] = {"disposition": "+".join(track.flags) or 0}
    # An MP4 would not declare a track that got no packets, so `mp4_edits` empties it.
    is_empty = track.empty and (file.container not in MP4 or file.fragmented)
    dropped = "1" if is_empty else "+".join(rf"eq(n\,{number})" for number in track.dropped)
    filters = [f"noise=amount=0:drop={dropped}"] if dropped else []
    if isinstance(track, VideoTrack):
        if file.container == "avi" and track.codec in ("h264", "hevc"):
            filters.insert(0, f"{track.codec}_mp4toannexb")
            settings["r"] = track.frame_rate
        tag = _MP4_TAGS.get(track.tag or "") if file.container in MP4 else track.tag
        if tag and file.container in (*MP4, "avi", "asf", "wmv"):
            settings["tag"] = tag
    return settings | ({"bsf": ",".join(filters)} if filters else {})


def _labels(number: int, track: AnyTrack) -> Iterator[str]:
    labels = {**tag_values(track.tags), "language": track.language, "title": track.name}
    if isinstance(track, DataTrack):
        labels["handler_name"] = "DataHandler"
    for key, value in labels.items():
        yield from (f"-metadata:s:{number}", f"{key}={value}")


def _file_options(file: MediaFile) -> Iterator[object]:
    yield from ("-map_metadata:g", -1, "-map_metadata:s", -1)
    title = "service_name" if file.container in TRANSPORT else "title"
    for key, value in {**tag_values(file.tags), title: " ".join(file.title)}.items():
        yield from ("-metadata", f"{key}={value}") if value else ()
    yield from ("-output_ts_offset", file.start - file.hidden, *muxer_options(file.container))
    if any(track.codec == "aac_latm" for track in file.tracks):
        yield from ("-mpegts_flags", "latm")
    if file.container in MP4:
        yield from _mp4_options(file)
    elif file.index == "front":
        yield from ("-cues_to_front", 1)
    elif file.index == "none":
        yield from ("-seekable", 0)


def _mp4_options(file: MediaFile) -> Iterator[object]:
    # Dolby Vision's record and TrueHD are written only under a laxer standard.
    yield from ("-strict", "experimental")
    if not file.edit_list:
        yield from ("-use_editlist", 0)
    if file.fragmented:
        # The header waits for the first packets, as it needs those of AC-3.
        yield from ("-movflags", "frag_keyframe+empty_moov+delay_moov")
    elif file.index == "front":
        yield from ("-movflags", "faststart")
    if videos := [track for track in file.tracks if isinstance(track, VideoTrack)]:
        yield from ("-video_track_timescale", mp4_edits.timescale(videos[0]))


def _chapters(file: MediaFile) -> Verbatim:
    chapters = (
        f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start * 1000:.0f}\nEND={end * 1000:.0f}\n"
        f"title={CHAPTER} {number}\n"
        for number, (start, end) in enumerate(chapter_times(file.chapters, file.seconds), 1)
    )
    return Verbatim(f";FFMETADATA1\n{''.join(chapters)}".encode())
