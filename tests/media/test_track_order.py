"""Track order is part of a clip and of a recipe, though mkvmerge 77 and later sort by type."""

import os

import pytest

from corpus_tasks.media.cutting import methods_for
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.methods import Method
from corpus_tasks.model.windows import Window
from synthetic import Audio, Builder, Matroska, Subtitles, Track, Video
from tests.media.cutting_helpers import (
    H264,
    MIDDLE,
    OPEN_MPEG2,
    clip_of,
    encoded,
    ffmpeg,
    ffprobe,
    tool,
)
from tests.needs import need_tools, unavailable

SOUND_FIRST = f"-map 1 -map 0 -map 1 {H264} -c:a:0 ac3 -c:a:1 aac"
REORDERED = ["has its tracks in another order"]


@pytest.fixture
def newer_mkvmerge(monkeypatch):
    if not (folder := os.environ.get("OTHER_MKVTOOLNIX")):
        unavailable("OTHER_MKVTOOLNIX does not name the bin folder of MKVToolNix 77 or later")
    monkeypatch.setenv("PATH", folder, prepend=os.pathsep)


@pytest.fixture(params=["this mkvmerge", "a newer mkvmerge"])
def each_mkvmerge(request):
    need_tools("mkvmerge")
    if request.param == "a newer mkvmerge":
        request.getfixturevalue("newer_mkvmerge")


def codecs(path):
    return [stream["codec_name"] for stream in ffprobe(path, "-show_streams")["streams"]]


def differences(clip, sample):
    return take_inventory(clip).differences(take_inventory(sample))


def test_what_a_newer_mkvmerge_makes_unless_told_is_refused(newer_mkvmerge, tmp_path):
    sample, remuxed = encoded(".mkv", SOUND_FIRST), tmp_path / "remuxed.mkv"
    tool("mkvmerge", "-o", remuxed, sample)
    assert codecs(remuxed) == ["h264", "ac3", "aac"]
    assert differences(remuxed, sample) == REORDERED


def test_every_matroska_cutter_keeps_the_order(each_mkvmerge, tmp_path):
    sample = encoded(".mkv", SOUND_FIRST)
    for method in methods_for(take_inventory(sample), decode_errors=False):
        clip, _ = clip_of(sample, method, MIDDLE, tmp_path)
        assert codecs(clip) == ["ac3", "h264", "aac"], method


def test_a_recipe_keeps_the_order_also_of_a_file_within_it(each_mkvmerge, tmp_path):
    recipe = Matroska((Subtitles(), Matroska((Audio("aac"), Video())), Audio()))
    assert codecs(Builder(tmp_path).build(recipe)) == ["subrip", "aac", "h264", "ac3"]


def test_tracks_of_one_codec_are_told_apart_by_language(media):
    def speaking(*languages):
        return media(Matroska((Video(), *(Track(Audio(), each) for each in languages))))

    assert differences(speaking("ja", "en"), speaking("en", "ja")) == REORDERED
    assert differences(speaking("und", "ja"), speaking("en", "ja")) == []


@pytest.mark.parametrize(
    ("suffix", "options"),
    [(".vob", f"{OPEN_MPEG2} -c:a mp2"), (".flv", "-c:v flv -c:a mp3 -ar 44100")],
    ids=["vob", "flv"],
)
def test_a_container_that_lists_no_tracks_has_no_order_to_keep(suffix, options, tmp_path):
    sample = encoded(suffix, f"-map 1 -map 0 {options}")
    clip, _ = clip_of(sample, Method.SPLICE, (Window(9.4, 10.4),), tmp_path)
    assert codecs(clip) == codecs(sample)[::-1]
    assert differences(clip, sample) == []


def test_a_timecode_track_may_move_to_where_the_mp4_muxer_puts_it(tmp_path):
    timed, sample = encoded(".mov", f"{H264} -timecode 01:00:00:00"), tmp_path / "sample.mov"
    order = ("-map", "0:v", "-map", "0:d", "-map", "0:a", "-write_tmcd", "0")
    ffmpeg("-i", timed, *order, "-c", "copy", sample)
    clip, _ = clip_of(sample, Method.FFMPEG, MIDDLE, tmp_path)
    kinds = [[track.type for track in take_inventory(each).tracks] for each in (sample, clip)]
    assert kinds == [["Video", "Data", "Audio"], ["Video", "Audio", "Data"]]
    assert differences(clip, sample) == []
