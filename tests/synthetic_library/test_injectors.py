"""What ffmpeg, ffprobe and MediaInfo read back from injected streams."""

import io
import json
import re
import subprocess

import pytest

from media_common.nal import units
from synthetic import FIXTURES, Matroska, Options, Span, Video
from synthetic.bitstream.captions import captions
from synthetic.bitstream.hdr10plus import peak
from synthetic.bitstream.inject import inject
from synthetic.bitstream.sei import Message
from tests.needs import need_tools

TEXT = "Señor Quick: 5 brown foxes jump over the lazy dog, and then they all go home again."

# Unlike the library's own streams: open groups, order counts that wrap, and rarer header fields.
FOREIGN = {
    "pyramid": (
        "h264",
        "-c:v libx264 -x264-params bframes=7:b-adapt=0:open-gop=1:keyint=30:slices=2",
    ),
    "fields": ("h264", "-c:v libx264 -x264-params tff=1:cqm=jvt:bframes=3:b-adapt=0:aud=1"),
    "baseline": ("h264", "-c:v libx264 -profile:v baseline"),
    "layers": (
        "hevc",
        "-c:v libx265 -preset ultrafast -x265-params "
        "bframes=5:rc-lookahead=9:keyint=30:temporal-layers=1:log2-max-poc-lsb=4:log-level=error",
    ),
}


def output_of(*argv, cwd=None):
    return subprocess.run(argv, cwd=cwd, check=True, capture_output=True, text=True).stdout


def caption_text(file):
    source = ("-f", "lavfi", "-i", f"movie={file.name}[out0+subcc]", "-map", "0:s")
    subrip = output_of("ffmpeg", "-nostdin", *source, "-f", "srt", "-", cwd=file.parent)
    return " ".join(re.sub(r"<.*?>|\{.*?\}", "", subrip.split("\n", 2)[2]).split())


def frame_side_data(file):
    frames = output_of("ffprobe", "-select_streams", "v:0", "-show_frames", "-of", "json", file)
    return [
        {data["side_data_type"]: data for data in frame.get("side_data_list", ())}
        for frame in json.loads(frames)["frames"]
    ]


def hdr_format(file):
    need_tools("mediainfo")
    return output_of("mediainfo", "--Inform=Video;%HDR_Format%|%MasteringDisplay_Luminance%|", file)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_ffmpeg_extracts_the_text_despite_b_frames_and_slices(each_ffmpeg, builder, codec):
    video = Video(codec, slices=3, captions=Span(1, 4), caption_text=TEXT)
    assert caption_text(builder.build(Matroska((video,)))) == TEXT


@pytest.mark.parametrize("name", FOREIGN)
def test_streams_from_other_encoder_settings_keep_the_text_in_order(builder, tmp_path, name):
    codec, encoder = FOREIGN[name]
    plain, captioned, muxed = (tmp_path / file for file in ("plain", f"cc.{codec}", "cc.mkv"))
    source = ("-f", "lavfi", "-i", "testsrc2=size=130x132:duration=3")
    builder.tools.ffmpeg(plain, *source, *encoder.split(), "-f", codec)
    with plain.open("rb") as stream, captioned.open("wb") as sink:
        assert inject(stream, sink, codec, captions(TEXT, range(10, 75))) == 75
    builder.tools.mkvmerge(muxed, captioned)
    assert caption_text(muxed) == TEXT


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_each_picture_gains_one_unit_and_loses_none(builder, codec):
    plain = builder.build(Video(codec, slices=3), Options(seconds=2)).read_bytes()
    sink = io.BytesIO()
    inject(io.BytesIO(plain), sink, codec, captions("Hi", range(48)))
    before, after = (list(units(io.BytesIO(data))) for data in (plain, sink.getvalue()))
    assert len(before) > 3 * 48
    assert len(after) == len(before) + 48
    assert [unit for unit in after if b"GA94" not in unit.body] == before


def test_captions_are_only_in_their_span(builder):
    frames = frame_side_data(builder.build(Matroska((Video(captions=Span(1.5, 2.5)),))))
    captioned = [at for at, data in enumerate(frames) if any("A53" in kind for kind in data)]
    assert captioned == list(range(36, 60))


def test_hdr10plus_values_arrive_in_display_order_beside_the_rest(each_ffmpeg, builder):
    frames = frame_side_data(builder.build(FIXTURES["hdr10plus-cc"].recipe))
    dynamic = [data["HDR Dynamic Metadata SMPTE2094-40 (HDR10+)"] for data in frames]
    assert [data["maxscl"] for data in dynamic] == [f"{peak(at)}/100000" for at in range(96)]
    assert len({data["average_maxrgb"] for data in dynamic}) == 96
    assert dynamic[0]["bezier_curve_anchors"] == "922/1023"  # The last field that ffprobe shows.
    assert "Mastering display metadata" in frames[0]
    assert all("ATSC A53 Part 4 Closed Captions" in data for data in frames)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_a_payload_full_of_start_codes_reaches_the_decoder_intact(builder, tmp_path, codec):
    awkward = bytes.fromhex("000001 00000000 000002 000003 0000")
    message, injected = Message(5, b"sixteen-byte-id!" + awkward), tmp_path / f"injected.{codec}"
    with builder.build(Video(codec)).open("rb") as stream, injected.open("wb") as sink:
        inject(stream, sink, codec, lambda picture: message)
    argv = ["ffmpeg", "-nostdin", "-i", injected, "-vf", "showinfo", "-f", "null", "-"]
    shown = subprocess.run(argv, check=True, capture_output=True, text=True).stderr
    assert shown.count(f"User Data={awkward.hex()}") == 96


@pytest.mark.parametrize(
    ("name", "standard"), [("hdr10-cc", "SMPTE ST 2086"), ("hdr10plus-cc", "SMPTE ST 2094 App 4")]
)
def test_mediainfo_sees_hdr_before_and_after_a_remux(
    each_ffmpeg, builder, tmp_path, name, standard
):
    built, remuxed = builder.build(FIXTURES[name].recipe), tmp_path / "remuxed.mkv"
    output_of("mkvmerge", "--output", remuxed, built)
    assert hdr_format(built).startswith(f"{standard}|min: 0.0001 cd/m2, max: 1000 cd/m2|")
    assert hdr_format(remuxed) == hdr_format(built)
    assert caption_text(remuxed) == "Hello, world"
