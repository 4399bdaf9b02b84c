"""The deep fixtures hide their defects from a scan that stops early."""

import pytest

from synthetic import FIXTURES, UHD, BadRecipe, Matroska, Options, Slowed, Video
from tests.observing import observe_with_probe

DEEP = [name for name in FIXTURES if name.startswith("deep-")]


def video_times(builder, file):
    listing = ("-select_streams", "v", "-show_entries", "packet=pts_time", "-of", "csv=p=0")
    return sorted(float(time) for time in builder.tools.ffprobe(*listing, file).split())


@pytest.mark.parametrize("name", DEEP)
def test_nothing_is_wrong_in_the_first_10_minutes_and_5000_frames(builder, tmp_path, name):
    whole, start = builder.build(FIXTURES[name].recipe), tmp_path / "start.mkv"
    # Cut as bytes, since a muxer would mend a timestamp.
    listing = ("-select_streams", "v", "-show_entries", "packet=pos", "-of", "csv=p=0")
    end = int(builder.tools.ffprobe(*listing, whole).split()[5100])
    start.write_bytes(whole.read_bytes()[:end])
    times = video_times(builder, start)
    assert len(times) > 5000
    assert times[-1] > 600
    seen = observe_with_probe(start)
    assert set(seen.detections) == {"Truncated", "Seek index unusable"}
    assert not seen.decode_subtypes


@pytest.mark.parametrize("name", DEEP)
def test_the_options_change_neither_the_key_nor_the_small_file(builder, name):
    recipe, other = FIXTURES[name].recipe, Options(UHD, seconds=1)
    assert recipe.key(other) == recipe.key()
    assert builder.build(recipe, other).stat().st_size < 4_000_000


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_slowed_video_fills_the_length_with_fewer_pictures(each_ffmpeg, builder, codec):
    file = builder.build(Matroska((Slowed(3, Video(codec)),)), Options((64, 64), seconds=6))
    assert video_times(builder, file) == [frame / 8 for frame in range(48)]


@pytest.mark.parametrize("times", [0, 3])
def test_a_slowing_that_does_not_divide_the_length_is_refused(builder, times):
    with pytest.raises(BadRecipe, match="divides the length"):
        builder.build(Slowed(times, Video()), Options(seconds=4))
