"""Clips of real video, as ffmpeg and mkvmerge see them."""

import json
import re
import subprocess
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.header_edits import strip_ietf_languages, strip_tags
from corpus_tasks.media.matroska.splice import splice
from corpus_tasks.model.windows import Window, merged
from tests.media.matroska import ebml_builder as mkv
from tests.needs import need_tools, other_ffmpeg, reference_data

SECONDS = 24
INPUTS = f"-f lavfi -i testsrc2=s=96x64:r=24 -f lavfi -i sine=r=48000 -t {SECONDS} -threads 1"
X264 = "-c:v libx264 -preset veryfast -g 24 -sc_threshold 0"
ENCODINGS = {
    "h264": f"{X264} -c:a ac3",
    "h264-open": f"{X264} -refs 3 -x264-params open-gop=1:b-adapt=0:b-pyramid=strict -c:a mp2",
    "hevc-open": "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=48 -c:a flac",
    "mpeg2-open": "-c:v mpeg2video -bf 2 -g 15 -c:a mp2 -output_ts_offset 100",
    "vp9": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 24 -c:a libopus -f webm",
    "live": "-c:v libvpx -deadline realtime -g 24 -c:a libvorbis -live 1 -f webm",
}
REMUXES = {
    "laced": ("h264", "--cluster-length 700ms"),
    "groups": ("h264", "--engage no_simpleblocks --clusters-in-meta-seek --timestamp-scale 100000"),
    "zlib": ("h264", "--compression -1:zlib --no-cues"),
}
windows = st.lists(
    st.tuples(st.integers(0, 230), st.integers(2, 10)), min_size=2, max_size=3, unique=True
).map(lambda spans: merged(Window(at / 10, (at + length) / 10) for at, length in spans))


def run(*argv):
    return subprocess.run(argv, capture_output=True, text=True, check=True)


def stripped(node):
    """With two zeros taken off each picture and noted in the track, as old mkvmerge did."""
    if node.id in (mkv.CRC, mkv.SEEK_HEAD, mkv.CUES):
        return b""
    if node.id == mkv.SIMPLE_BLOCK and node.content[0] == 0x81:
        return mkv.element(node.id, node.content[:4], node.content[6:])
    if node.id == mkv.TRACK and node.value(0xD7) == mkv.VIDEO:
        compression = mkv.element(0x5034, mkv.uint(0x4254, 3), mkv.element(0x4255, bytes(2)))
        encodings = mkv.element(0x6D80, mkv.element(0x6240, compression))
        return mkv.element(node.id, node.content, encodings)
    return mkv.element(node.id, *map(stripped, node.children)) if node.children else node.raw


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    folder = tmp_path_factory.mktemp("media")

    @cache
    def media(name):
        path = folder / f"{name}.mkv"
        if name == "stripped":
            path.write_bytes(mkv.HEAD + stripped(mkv.read(media("h264-open").read_bytes())))
        elif name in REMUXES:
            original, options = REMUXES[name]
            run("mkvmerge", "-o", path, *options.split(), media(original))
        else:
            run("ffmpeg", "-nostdin", *INPUTS.split(), *ENCODINGS[name].split(), path)
        return path

    return media


def complaints(path, ffmpeg="ffmpeg"):
    argv = [ffmpeg, "-v", "error", "-nostdin", "-threads", "1", "-i", path, "-f", "null", "-"]
    lines = subprocess.run(argv, capture_output=True, text=True, check=False).stderr.splitlines()
    return {re.sub(r"0x\w+|\d+", "N", line) for line in lines if "repeated" not in line}


@cache
def packets(path):
    """The stream and the hash of each packet."""
    entries = "-show_data_hash crc32 -show_entries packet=stream_index,data_hash -of json"
    found = json.loads(run("ffprobe", *entries.split(), path).stdout)["packets"]
    return {(packet["stream_index"], packet["data_hash"]) for packet in found}


def clip_of(sample, spans):
    clip = sample.with_name(f"{sample.stem}-{hash(tuple(spans))}.mkv")
    splice(sample, spans, clip)
    return clip


@pytest.mark.parametrize("name", [*ENCODINGS, *REMUXES, "stripped"])
@settings(max_examples=4)
@given(spans=windows)
def test_a_valid_file_gives_a_valid_clip_of_its_own_packets(media, name, spans):
    clip = clip_of(media(name), spans)
    assert not complaints(clip)
    assert set() < packets(clip) < packets(media(name))
    assert not mkv.faults(mkv.read(clip.read_bytes())) - mkv.faults(
        mkv.read(media(name).read_bytes())
    )
    run("mkvmerge", "--abort-on-warnings", "-o", clip.with_name("remuxed.mkv"), clip)


@pytest.mark.parametrize("name", ["h264-open", "hevc-open", "stripped"])
def test_open_gops_are_joined_where_either_ffmpeg_can_follow(media, name):
    for first, second in ((3.1, 10.1), (5.1, 14.1), (6.1, 17.1), (8.1, 22.1), (9.1, 20.1)):
        clip = clip_of(media(name), [Window(first, first + 0.4), Window(second, second + 0.4)])
        assert not complaints(clip)
        assert not complaints(clip, other_ffmpeg() / "ffmpeg")
        assert clip.stat().st_size < media(name).stat().st_size / 2


def test_audio_lead_in_never_puts_the_pictures_half_a_frame_off(media):
    for second in range(3, SECONDS):
        clip = mkv.read(clip_of(media("laced"), [Window(second + 0.1, second + 1)]).read_bytes())
        lead_in = min(packet.time for packet in mkv.packets(clip, mkv.VIDEO))
        assert abs(lead_in * 24 / 1000 % 1 - 0.5) > 0.03


def overwrite_a_picture(data):
    block = [n for n in mkv.read(data).all(mkv.SIMPLE_BLOCK) if n.content[0] == 0x81][15 * 24 + 1]
    return mkv.overwritten(data, block.body + 4, b"\x7f\x12\x34\x56")


def repeat_a_timestamp(data):
    blocks = [n for n in mkv.read(data).all(mkv.SIMPLE_BLOCK) if n.content[0] == 0x81]
    for block in blocks[15 * 24 + 1 : 15 * 24 + 6]:
        data = mkv.overwritten(data, block.body + 1, blocks[15 * 24].content[1:3])
    return data


def zero_a_block_header(data):
    block = [n for n in mkv.read(data).all(mkv.SIMPLE_BLOCK) if n.content[0] == 0x81][15 * 24 + 9]
    return mkv.overwritten(data, block.start, bytes(8))


def cut_off(data):
    return data[: mkv.read(data).all(mkv.SIMPLE_BLOCK)[-100].end - 5]


@pytest.mark.parametrize(
    ("harm", "span"),
    [
        (overwrite_a_picture, Window(14.5, 16)),
        (repeat_a_timestamp, Window(14.5, 16)),
        (zero_a_block_header, Window(14.5, 17)),
        (cut_off, Window(21, 60)),
        (cut_off, Window(8, 9)),
    ],
)
def test_ffmpeg_reports_the_same_faults_in_the_clip(media, tmp_path, harm, span):
    sample = tmp_path / "sample.mkv"
    sample.write_bytes(harm(media("h264").read_bytes()))
    clip = clip_of(sample, [Window(2, 3), span])
    for ffmpeg in ("ffmpeg", other_ffmpeg() / "ffmpeg"):
        assert complaints(clip, ffmpeg) == complaints(sample, ffmpeg) != set()


@settings(max_examples=150)
@given(st.sampled_from(["h264-open", "hevc-open"]), st.randoms(use_true_random=False))
def test_damaged_parameter_sets_and_slice_headers_never_crash(media, name, random):
    data = bytearray(media(name).read_bytes())
    for offset in random.sample(header_bytes(media(name)), 8):
        data[offset] = random.randrange(256)
    sample = media(name).with_name("damaged.mkv")
    sample.write_bytes(data)
    assert splice(sample, [Window(4.1, 5), Window(12.1, 13)], sample.with_name("clip.mkv"))


@cache
def header_bytes(path):
    segment = mkv.read(path.read_bytes())
    record = segment.all(0x63A2)[0]
    pictures = [node for node in segment.all(mkv.SIMPLE_BLOCK) if node.content[0] == 0x81]
    slices = (
        range(n.body + 4, min(n.body + 16, n.end)) for n in pictures[96:120] + pictures[288:300]
    )
    return [
        *range(record.body, min(record.end, record.body + 120)),
        *(i for r in slices for i in r),
    ]


def test_public_files_give_valid_clips(tmp_path):
    need_tools("ffmpeg", "ffprobe")
    samples = sorted(reference_data("public-media").glob("*.mkv"))
    assert samples
    for sample in samples:
        splice(sample, [Window(0.3, 0.6)], clip := tmp_path / sample.name)
        assert complaints(clip) <= complaints(sample)
        assert packets(clip) <= packets(sample)


def identify(path):
    return json.loads(run("mkvmerge", "-J", path).stdout)


@pytest.mark.parametrize("name", ["h264", "laced"])
def test_header_edits_hide_tags_and_ietf_languages_and_move_nothing(media, tmp_path, name):
    clip, data = tmp_path / "clip.mkv", media(name).read_bytes()
    clip.write_bytes(data)
    assert identify(clip)["track_tags"]

    strip_tags(clip)
    strip_ietf_languages(clip)

    found, before, after = identify(clip), mkv.read(data), mkv.read(clip.read_bytes())
    assert found["track_tags"] == found["global_tags"] == found["warnings"] == []
    assert not any("language_ietf" in track["properties"] for track in found["tracks"])
    assert [(n.start, n.raw) for n in after.all(mkv.CLUSTER)] == [
        (n.start, n.raw) for n in before.all(mkv.CLUSTER)
    ]
    assert not complaints(clip)


@pytest.mark.parametrize(
    ("strip", "kind"), [(strip_tags, mkv.TAGS), (strip_ietf_languages, mkv.IETF)]
)
def test_header_edits_mend_every_crc(tmp_path, strip, kind):
    clip, segment = tmp_path / "clip.mkv", mkv.read(mkv.Film(seconds=1, crc=True).build())
    clip.write_bytes(mkv.HEAD + mkv.element(mkv.SEGMENT, segment.content, crc=True))
    before = mkv.read(clip.read_bytes())
    strip(clip)
    after = mkv.read(clip.read_bytes())
    assert before.all(kind)
    assert not after.all(kind)
    assert not {fault for fault in mkv.faults(after) if "CRC" in fault or f"{kind:x}" in fault}


def test_header_edits_refuse_what_is_not_matroska(tmp_path):
    (clip := tmp_path / "page.mkv").write_text("<html>")
    with pytest.raises(CannotCut, match=r"page\.mkv cannot be edited: it is not Matroska"):
        strip_tags(clip)


def test_ticks_finer_than_the_frames_times_give_no_timestamp_fault(media):
    assert not complaints(clip_of(media("groups"), [Window(4.1, 4.4)]))
