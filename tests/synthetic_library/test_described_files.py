"""The media tools see each codec and trait that a `MediaFile` describes."""

import re
from typing import get_args

import pytest

from synthetic import (
    Audio,
    AudioTrack,
    Builder,
    DataTrack,
    DolbyVision,
    Matroska,
    MediaFile,
    MissingEncoder,
    Options,
    Peak,
    Period,
    SubtitleTrack,
    VideoTrack,
)
from synthetic.described import words
from synthetic.tools import run_on_host
from tests.synthetic_library.seeing import errors, identify, of_stream, probe, side_data, tool

SIZES = {
    "dvvideo": {"width": 720, "height": 576, "rate": 25},
    "h263": {"width": 128, "height": 96},
    "h261": {"width": 176, "height": 144},
    "dnxhd": {"width": 256, "height": 120},
}
HDR10 = {"pixel_format": "yuv420p10le", "transfer": "smpte2084", "primaries": "bt2020"}
# Between them these hold most codecs. Many builds of ffmpeg lack Theora.
CODECS = {
    "mkv": "h264 hevc av1 vp8 vp9 mpeg2video mpeg4 aac eac3 dts truehd opus vorbis flac mlp",
    "mov": "prores dvvideo h263 svq1 qtrle png alac adpcm_ima_qt pcm_s16be pcm_s24be "
    "dnxhd jpeg2000 v210 cfhd rpza smc tiff targa gif pcm_s8 pcm_s32be pcm_f32be pcm_f64le",
    "avi": "h264 msmpeg4v2 msmpeg4v3 mjpeg ffv1 huffyuv cinepak msvideo1 rawvideo mp3 adpcm_ms "
    "adpcm_ima_wav pcm_u8 pcm_s16le pcm_s24le pcm_s32le pcm_f32le pcm_alaw pcm_mulaw utvideo",
    "asf": "wmv1 wmv2 wmav1 wmav2",
    "flv": "flv1 nellymoser",
    "vob": "mpeg1video pcm_dvd",
    "m2ts": "h264 ac3 pcm_bluray",
    "ts": "hevc mp2 aac_latm s302m",
    "webm": "vp9 opus",
}


def track_of(codec):
    if codec in get_args(words.VideoCodec):
        return VideoTrack(codec, **SIZES.get(codec, {}))
    if codec in ("nellymoser", "adpcm_swf"):
        return AudioTrack(codec, channels=1, sample_rate=22050)
    return AudioTrack(codec)


def streams_of(builder, *recipe, **fields):
    return probe(builder.build(MediaFile(*recipe, **fields)))["streams"]


def frames_of(builder, container, track, **fields):
    seen = probe(builder.build(MediaFile(container, (track,), **fields)), "-show_frames")
    return seen["streams"][0], seen["frames"]


def holds(section, **expected):
    assert {key: section.get(key) for key in expected} == expected


@pytest.mark.parametrize("container", CODECS)
def test_each_codec_is_there_and_decodes(builder, container):
    codecs = CODECS[container].split()
    file = builder.build(MediaFile(container, tuple(map(track_of, codecs)), seconds=0.2))
    assert sorted(stream["codec_name"] for stream in probe(file)["streams"]) == sorted(codecs)
    assert errors(file) == ""


@pytest.mark.parametrize(
    ("container", "codec", "name"),
    [
        ("ogg", "theora", "ogg"),
        ("flv", "flashsv", "flv"),
        ("flv", "adpcm_swf", "flv"),
        ("avi", "h261", "avi"),
        ("ivf", "vp8", "ivf"),
        ("mxf", "mpeg2video", "mxf"),
        ("dv", "dvvideo", "dv"),
        ("m2v", "mpeg2video", "mpegvideo"),
        ("hevc", "hevc", "hevc"),
        ("m4a", "alac", "mov"),
        ("aac", "aac", "aac"),
        ("wav", "pcm_s16le", "wav"),
        ("flac", "flac", "flac"),
    ],
)
def test_other_containers(builder, container, codec, name):
    try:
        seen = probe(builder.build(MediaFile(container, (track_of(codec),), seconds=0.2)))
    except MissingEncoder:
        assert "theora" not in tool("ffmpeg", "-encoders").stdout
        return
    assert seen["format"]["format_name"].partition(",")[0] == name
    assert seen["streams"][0]["codec_name"] == codec


def test_the_tests_cover_every_codec():
    tested = {
        *" ".join(CODECS.values()).split(),
        "theora",
        "wavpack",
        "flashsv",
        "adpcm_swf",
        "h261",
    }
    assert tested == {*get_args(words.VideoCodec), *get_args(words.AudioCodec)}


@pytest.mark.parametrize(
    ("container", "codecs"),
    [
        ("mkv", "subrip ass webvtt dvd_subtitle hdmv_pgs_subtitle dvb_subtitle"),
        ("mp4", "mov_text dvd_subtitle"),
        ("m2ts", "hdmv_pgs_subtitle"),
    ],
)
def test_subtitles_have_their_cues(builder, container, codecs):
    tracks = (VideoTrack(), *(SubtitleTrack(codec, cues=2) for codec in codecs.split()))
    file = builder.build(MediaFile(container, tracks))
    assert [each["codec_name"] for each in probe(file)["streams"][1:]] == codecs.split()
    cues = probe(file, "-show_frames", "-select_streams", "s")["frames"]
    assert sum(cue["num_rects"] for cue in cues) == 2 * len(codecs.split())


def test_pictures_have_their_shape_and_colours(builder):
    shape = {"width": 96, "height": 48, "pixel_width": 32, "pixel_height": 27}
    colors = {"primaries": "bt470bg", "transfer": "bt709", "matrix": "smpte170m"}
    tracks = (
        VideoTrack(profile="baseline", level=30, rate=30000, rate_divisor=1001, rotation=90),
        VideoTrack(pixel_format="yuv444p", rotation=270, **shape, **colors),
        VideoTrack("hevc", tag="hvc1", level=41, full_range=True),
        VideoTrack("prores", profile="proxy", rotation=180),
        VideoTrack("mpeg2video", tag="xdvb", field_order="tb"),
    )
    streams = streams_of(builder, "mov", tracks, seconds=0.3)
    holds(streams[0], profile="Constrained Baseline", level=30, r_frame_rate="30000/1001")
    holds(streams[1], pix_fmt="yuv444p", width=96, height=48, sample_aspect_ratio="32:27")
    holds(streams[1], color_primaries="bt470bg", color_transfer="bt709", color_space="smpte170m")
    holds(streams[2], codec_tag_string="hvc1", level=123, color_range="pc")
    holds(streams[3], profile="Proxy")
    holds(streams[4], codec_tag_string="xdvb", field_order="tb")
    turns = [side_data(streams[n])["Display Matrix"]["rotation"] % 360 for n in (0, 1, 3)]
    assert turns == [90, 270, 180]


def test_sound_has_its_format_and_place(builder):
    tracks = (
        AudioTrack(channels=6, kilobits=448),
        AudioTrack("wavpack", channels=1, sample_rate=22050, sound="noise"),
        AudioTrack("flac", bits=24, channels=8, seconds=0.2, delay=0.5),
    )
    streams = streams_of(builder, "mkv", tracks, seconds=0.4)
    holds(streams[0], channels=6, bit_rate="448000")
    holds(streams[1], codec_name="wavpack", channels=1, sample_rate="22050")
    holds(streams[2], channels=8, bits_per_raw_sample="24")
    assert float(streams[2]["start_time"]) == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("codec", ["h264", "hevc", "mpeg2video"])
def test_only_an_open_gop_has_pictures_that_lead_its_keyframe(builder, codec):
    tracks = tuple(VideoTrack(codec, gop=12, b_frames=2, open_gop=on) for on in (False, True))
    packets = probe(builder.build(MediaFile("mp4", tracks)), "-show_packets")["packets"]
    for index, is_open in enumerate((False, True)):
        own = of_stream(packets, index)
        key = [n for n, packet in enumerate(own) if "K" in packet["flags"]][1]
        assert (own[key + 1]["pts"] < own[key]["pts"]) == is_open


def test_a_long_slow_file_with_one_keyframe_is_small(builder):
    silence = AudioTrack("aac", channels=1, sample_rate=8000, sound="silence")
    file = builder.build(MediaFile("mkv", (VideoTrack(rate=2, gop=999), silence), seconds=200))
    video = of_stream(probe(file, "-show_packets")["packets"], 0)
    assert [packet["flags"][0] for packet in video] == ["K"] + ["_"] * 399
    assert file.stat().st_size < 100_000


@pytest.mark.parametrize("codec", ["h264", "hevc", "mpeg2video"])
def test_the_interlaced_flag_and_late_captions_reach_the_frames(builder, codec):
    track = VideoTrack(codec, field_order="tt", b_frames=2, captions=Period(0.5))
    _, frames = frames_of(builder, "ts", track)
    assert {frame["interlaced_frame"] for frame in frames} == {1}
    captioned = ["ATSC A53 Part 4 Closed Captions" in side_data(frame) for frame in frames]
    assert captioned == [False] * 12 + [True] * 12


def test_pictures_are_combed_only_in_their_period(builder):
    track = VideoTrack(width=160, height=96, combed=(Period(1, 2),))
    file = builder.build(MediaFile("mkv", (track,), seconds=3))
    said = tool("ffmpeg", "-nostdin", "-i", file, "-vf", "idet,metadata=print", "-f", "null", "-")
    combed = [word == "tff" for word in re.findall(r"multiple.current_frame=(\w+)", said.stderr)]
    assert all(combed[30:46])
    assert not any(combed[6:22] + combed[54:])  # idet needs a few frames to make up its mind.


def test_hdr10_plus_varies_by_frame(builder):
    track = VideoTrack("hevc", **HDR10, mastering=True, light_level=True, hdr10_plus=True)
    _, frames = frames_of(builder, "mkv", track, seconds=0.25)
    assert {"Mastering display metadata", "Content light level metadata"} <= {*side_data(frames[0])}
    dynamic = (side_data(frame)["HDR Dynamic Metadata SMPTE2094-40 (HDR10+)"] for frame in frames)
    assert len({each["average_maxrgb"] for each in dynamic}) == 6


@pytest.mark.parametrize(
    ("container", "fields"), [("mkv", {}), ("mp4", {}), ("mov", {"index": "front"}), ("ts", {})]
)
def test_dolby_vision_is_declared_and_in_each_frame(builder, container, fields):
    track = VideoTrack("hevc", **HDR10, b_frames=2, dolby_vision=DolbyVision(8, 4))
    stream, frames = frames_of(builder, container, track, seconds=0.25, **fields)
    record = side_data(stream)["DOVI configuration record"]
    holds(record, dv_profile=8, dv_bl_signal_compatibility_id=4)
    assert ["Dolby Vision RPU Data" in side_data(frame) for frame in frames] == [True] * 6


def test_bitrates_are_real(builder):
    tracks = (VideoTrack(peak=Peak(1, 2, 800)), VideoTrack("mpeg2video", kilobits=800))
    packets = probe(builder.build(MediaFile("mkv", tracks, seconds=2)), "-show_packets")["packets"]
    peaked, steady = ([int(each["size"]) for each in of_stream(packets, n)] for n in (0, 1))
    assert sum(peaked[:24]) < 10_000
    assert [sum(peaked[24:]), sum(steady[24:])] == pytest.approx([100_000] * 2, rel=0.1)


@pytest.mark.parametrize("muxer", ["mkvmerge", "ffmpeg"])
def test_matroska_has_its_labels_and_extras(builder, muxer):
    flags = get_args(words.Flag)
    labels = {"language": "ger", "title": ("SDH", "Forced"), "title_number": 2, "flags": flags}
    tracks = (
        VideoTrack(),
        SubtitleTrack(**labels, tags=("artist",)),
        AudioTrack("aac", empty=True),
    )
    extras = {"title": ("Title",), "tags": ("genre",), "attachments": get_args(words.Attached)}
    seen = probe(builder.build(MediaFile("mkv", tracks, muxer=muxer, chapters=3, **extras)))
    video, subtitles, audio, *attached = seen["streams"]
    holds(subtitles["tags"], language="ger", title="SDH Forced 2", ARTIST="Synthetic")
    assert {flag for flag, on in subtitles["disposition"].items() if on} == {*flags}
    assert not any(video["disposition"].values())
    assert "nb_read_packets" not in audio
    holds(seen["format"]["tags"], title="Title", GENRE="Synthetic")
    assert len(seen["chapters"]) == 3
    types = [each["tags"]["mimetype"] for each in attached]
    assert types == ["font/ttf", "image/jpeg", "image/png", "text/plain"]


def test_mkvmerges_habits(builder):
    tracks = (
        VideoTrack(rotation=270, compressed=True),
        AudioTrack(language="por", region="BR"),
        AudioTrack(language=words.UNKNOWN_LANGUAGE),
        AudioTrack(language=words.INVALID_LANGUAGE),
    )
    plain = builder.build(MediaFile("mkv", tracks))
    habits = {"lacing": True, "statistics_tags": True, "ietf_languages": False, "index": "none"}
    other = builder.build(MediaFile("mkv", tracks, start=5, **habits))
    first, second = (tool("mkvinfo", "-a", file).stdout for file in (plain, other))
    assert re.findall(r"BCP 47\): (.*)", first) == ["en", "pt-BR", "enc", "en_GB"]
    assert ("+ Cues" in first, "+ Tags" in first, "8 frame(s)" in first) == (True, False, False)
    assert ("+ Cues" in second, "+ Tags" in second, "8 frame(s)" in second) == (False, True, True)
    assert "BCP 47" not in second
    video = identify(plain)["tracks"][0]["properties"]
    holds(video, content_encoding_algorithms="0", projection_pose_roll=-90)
    assert probe(other)["format"]["start_time"] == "5.000000"


@pytest.mark.parametrize(
    ("container", "fields", "marks"),
    [
        ("mp4", {}, "mdat moov elst"),
        ("mp4", {"index": "front", "edit_list": False}, "moov mdat"),
        ("mp4", {"fragmented": True, "edit_list": False}, "moov moof mdat"),
        ("avi", {}, "movi idx1"),
        ("avi", {"index": "none"}, "movi"),
    ],
)
def test_the_index_is_where_it_is_asked_for(builder, container, fields, marks):
    data = builder.build(MediaFile(container, (VideoTrack(),), **fields)).read_bytes()
    assert b" ".join(re.findall(rb"mdat|moov|moof|elst|movi|idx1", data)).decode() == marks


def test_ffmpegs_matroska_has_its_cues_first_or_not_at_all(builder):
    for index, order in (("front", ["Cues", "Cluster"]), ("none", ["Cluster"])):
        file = builder.build(MediaFile("mkv", (VideoTrack(),), muxer="ffmpeg", index=index))
        assert re.findall(r"\|\+ (Cues|Cluster)", tool("mkvinfo", "-a", file).stdout) == order


def test_an_edit_list_hides_the_start(builder):
    _, frames = frames_of(builder, "mp4", VideoTrack(), hidden=0.25)
    assert len(frames) == 18


def test_mp4_has_data_tracks_an_empty_one_chapters_and_a_cover(builder):
    tracks = (
        DataTrack("mett"),
        VideoTrack(),
        VideoTrack(empty=True),
        DataTrack(),
        SubtitleTrack("ttml"),
    )
    streams = streams_of(builder, "mp4", tracks, chapters=2, attachments=("png",))
    tags = [each["codec_tag_string"] for each in streams[:6]]
    assert tags == ["mett", "avc1", "avc1", "tmcd", "stpp", "text"]
    assert {streams[n]["codec_type"] for n in (0, 3, 5)} == {"data"}
    assert "nb_read_packets" not in streams[2]
    assert streams[6]["disposition"]["attached_pic"]


def test_a_transport_stream_declares_data_tracks_in_their_places(builder):
    first, *others = ["scte_35", "timed_id3", "klv", "bin_data", "dvb_teletext", "unknown"]
    tracks = (DataTrack(first), VideoTrack(dropped=(0, 5)), *map(DataTrack, others))
    streams = streams_of(builder, "ts", tracks)
    assert [each.get("codec_name", "unknown") for each in streams] == [first, "h264", *others]
    assert streams[1]["nb_read_packets"] == "22"


def test_an_ordinary_matroska_takes_described_tracks_at_its_own_length(builder):
    recipe = Matroska((VideoTrack("vp9"), Audio(), SubtitleTrack("ass", flags=("forced",))))
    video, _, subtitles = probe(builder.build(recipe, Options(seconds=2)))["streams"]
    holds(video, codec_name="vp9", nb_read_packets="48")
    assert subtitles["disposition"]["forced"]


@pytest.mark.parametrize("container", ["mkv", "mp4"])
def test_the_bytes_are_the_same_each_time_and_name_no_encoder(builder, tmp_path, container):
    tracks = (VideoTrack(grain=9), VideoTrack("hevc"), VideoTrack("vp9"), AudioTrack("aac"))
    recipe = MediaFile(container, tracks, seconds=0.3, chapters=2)
    data = builder.build(recipe).read_bytes()
    assert data == Builder(tmp_path).build(recipe).read_bytes()
    assert not re.search(rb"x26[45] [-(]|Lavc\d", data)


def test_a_missing_encoder_is_named(builder, tmp_path):
    def without_vp9(argv):
        code, stdout, stderr = run_on_host([word.replace("libvpx-vp9", "gone") for word in argv])
        return code, stdout.replace("libvpx-vp9", ""), stderr

    with pytest.raises(MissingEncoder, match="libvpx-vp9"):
        Builder(tmp_path, without_vp9).build(MediaFile("mp4", (VideoTrack("vp9"),)))
