"""Faults reach the packet that they name, in any container, and nothing else."""

from dataclasses import replace

import pytest

from synthetic import (
    AudioTrack,
    BadBytes,
    BadRecipe,
    CutOff,
    Damaged,
    LostPackets,
    Matroska,
    MediaFile,
    Overwritten,
    Retimed,
    VideoTrack,
    WrongLength,
)
from synthetic.described.damaging import damaged
from synthetic.described.packets import packets_of
from tests.synthetic_library.seeing import errors, probe

H264 = (VideoTrack(grain=20), AudioTrack())
FILES = {
    "mkv": MediaFile("mkv", H264),
    "laced": MediaFile("mkv", H264, lacing=True),
    "mp4": MediaFile("mp4", H264, index="front"),
    "m2ts": MediaFile("m2ts", H264),
    # Here the audio's first packet comes before the video's.
    "flv": MediaFile("flv", (VideoTrack("flv1"), AudioTrack("mp3", sample_rate=44100))),
    "vob": MediaFile("vob", (VideoTrack("mpeg2video"), AudioTrack())),
    "avi": MediaFile("avi", (VideoTrack("mpeg4"), AudioTrack("mp3"))),
    "asf": MediaFile("asf", (VideoTrack("wmv2"), AudioTrack("wmav2"))),
}


def packets_with(builder, name, *faults):
    """The video's packets and the audio's, as ffprobe lists them."""
    file = builder.build(replace(FILES[name], faults=faults))
    listed = probe(file, "-show_packets", "-show_data_hash", "md5")["packets"]
    return [[each for each in listed if each["codec_type"] == kind] for kind in ("video", "audio")]


def changed(before, after, field):
    pairs = zip(before, after, strict=True)
    return [number for number, (old, new) in enumerate(pairs) if old.get(field) != new.get(field)]


@pytest.mark.parametrize("name", FILES)
def test_only_the_named_packets_are_overwritten(builder, name):
    faults = (Overwritten(0, 0, start=0.5, fill="ones"), Overwritten(1, 13, count=2, size=40))
    pairs = zip(packets_with(builder, name), packets_with(builder, name, *faults), strict=True)
    assert [changed(*pair, "data_hash") for pair in pairs] == [[0], [13, 14]]


@pytest.mark.parametrize("name", ["mkv", "mp4", "m2ts", "flv"])
def test_packets_get_the_time_of_the_one_before_or_move_by_seconds(builder, name):
    clean, _ = packets_with(builder, name)
    video, _ = packets_with(builder, name, Retimed(0, 5, count=2), Retimed(0, 20, count=99, by=2))
    assert video[4]["pts"] == video[5]["pts"] == video[6]["pts"]
    assert float(video[20]["pts_time"]) - float(clean[20]["pts_time"]) == pytest.approx(2)
    assert changed(clean, video, "data_hash") == []


def test_a_transport_stream_loses_packets_of_one_track(builder):
    (video, audio), lossy = packets_with(builder, "m2ts"), LostPackets(0, 0)
    less, same = packets_with(builder, "m2ts", lossy)
    assert int(video[0]["size"]) - int(less[0]["size"]) == 184
    assert changed(audio, same, "data_hash") == []


def test_a_cut_falls_inside_its_packet(builder):
    video, _ = packets_with(builder, "mp4", CutOff(0, 10))
    whole = packets_with(builder, "mp4")[0][10]
    assert (len(video), int(video[10]["size"])) == (11, (int(whole["size"]) - 1) // 2)


def test_faults_in_memory_give_the_builders_bytes_in_any_order(builder):
    faults = (BadBytes(0.4, 9, fill="removed"), Retimed(1, 3), WrongLength(0, 9), CutOff(1, 25))
    clean = builder.build(FILES["mp4"])
    built = builder.build(replace(FILES["mp4"], faults=faults)).read_bytes()
    assert damaged(clean.read_bytes(), packets_of(clean, builder.tools), faults[::-1]) == built


@pytest.mark.parametrize("fill", ["random", "zeros", "ones", "flips", "escapes"])
def test_bad_bytes_stay_in_their_place(builder, fill):
    noise = MediaFile("noise")
    faulty = replace(noise, faults=(BadBytes(0.25, 100, fill=fill),))
    old, new = (builder.build(each).read_bytes() for each in (noise, faulty))
    assert (old[:1023], old[1123:]) == (new[:1023], new[1123:])
    assert old != new


@pytest.mark.parametrize(
    ("name", "fault", "cause"),
    [
        ("mkv", Overwritten(0, 24), "no packet 24"),
        ("mkv", Overwritten(spared=100_000), "spared"),
        ("mkv", LostPackets(), "transport stream"),
        ("mkv", Retimed(by=60), "too far"),
        ("mkv", Retimed(0, 0), "first packet"),
        ("avi", Retimed(), "only in"),
    ],
)
def test_a_fault_that_has_no_place_is_refused(builder, name, fault, cause):
    with pytest.raises(BadRecipe, match=cause):
        builder.build(replace(FILES[name], faults=(fault,)))


def test_an_ordinary_recipe_takes_a_fault(builder):
    file = builder.build(Damaged(Matroska(), (WrongLength(0, 30),)))
    assert "Invalid NAL unit size" in errors(file)
