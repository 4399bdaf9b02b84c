import pytest

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.methods import Method
from corpus_tasks.model.windows import Window
from tests.media.cutting_helpers import H264, HEAD, TWO, clip_of, decode_errors, encoded


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".wma", "-vn -c:a wmav2"),
        (".h264", f"{H264} -an"),
        (".ac3", "-vn"),
        (".ogv", "-c:v libtheora -g 24 -an"),
    ],
)
def test_the_clip_holds_the_windows_and_decodes_cleanly(suffix, options, tmp_path):
    sample = encoded(suffix, options)
    clip, kept = clip_of(sample, Method.SPLICE, TWO, tmp_path)

    assert all(k.start <= w.start and w.end <= k.end for k, w in zip(kept, TWO, strict=True))
    assert clip.stat().st_size < sample.stat().st_size / 3
    assert take_inventory(clip).differences(take_inventory(sample)) == []
    assert decode_errors(clip) == ""


def test_a_cut_off_end_is_kept_and_a_window_past_it_is_refused(tmp_path):
    data = encoded(".h264", f"{H264} -an").read_bytes()[:-2_000]
    (source := tmp_path / "cut.h264").write_bytes(data)

    clip, _ = clip_of(source, Method.SPLICE, [Window(15, 99)], tmp_path)
    assert clip.read_bytes().endswith(data[-10_000:])
    with pytest.raises(CannotCut, match="no packets"):
        clip_of(source, Method.SPLICE, [Window(50, 99)], tmp_path)


def test_mp2_sound_is_not_given_to_the_mp3_muxer(tmp_path):
    clip, _ = clip_of(encoded(".mp2", "-vn"), Method.FFMPEG, HEAD, tmp_path)
    assert take_inventory(clip).tracks[0].format == "mp2"
