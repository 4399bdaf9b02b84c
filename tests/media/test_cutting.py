from pathlib import Path

import pytest

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.cutting import cut, methods_for
from corpus_tasks.media.inventory import Inventory, take_inventory
from corpus_tasks.media.remux.remux_input import AVI, MATROSKA, MP4
from corpus_tasks.model.methods import Method
from tests.media.cutting_helpers import H264, HEAD, TWO, clip_of, encoded
from tests.observing import observe_with_probe


def methods(container, *, decode_errors=False, name=""):
    inventory = Inventory(container=container, has_packets=True)
    return methods_for(inventory, decode_errors=decode_errors, name=name)


def test_matroska_is_spliced_and_then_cut_by_the_tool_that_spares_its_defect():
    assert methods(MATROSKA)[:2] == (Method.SPLICE, Method.MKVMERGE)
    assert methods(MATROSKA, decode_errors=True)[:2] == (Method.SPLICE, Method.FFMPEG)


def test_other_containers_never_become_matroska():
    assert methods("mpegts") == methods(MP4, name="a.MOV") == (Method.SPLICE, Method.FFMPEG)
    assert methods(MP4, name="a.mkv") == (Method.ARTIFICIAL_CONTAINER, Method.SPLICE)
    assert methods(AVI, name="a.mkv") == (Method.SPLICE, Method.FFMPEG)


def test_what_is_not_media_has_no_method():
    assert methods_for(Inventory(), decode_errors=True) == ()


@pytest.mark.parametrize("method", [Method.SPLICE, Method.REGION, Method.VERBATIM])
def test_a_method_that_does_not_suit_is_refused(method):
    with pytest.raises(CannotCut, match="does not cut nut"):
        cut(Path("sample"), Inventory(container="nut"), method, HEAD, Path("clip"))


@pytest.mark.parametrize("suffix", [".mkv", ".ts", ".mp4", ".avi"])
def test_the_first_method_adds_no_finding_to_a_sound_file(suffix, tmp_path):
    sample = encoded(suffix, f"-vf gblur=sigma=4 {H264} -bf 0 -c:a ac3")
    method = methods_for(take_inventory(sample), decode_errors=False, name=sample.name)[0]
    clip, _ = clip_of(sample, method, TWO, tmp_path)

    seen = observe_with_probe(clip.rename(clip.with_suffix(suffix)))
    expected = observe_with_probe(sample)
    assert (seen.state, seen.detections) == (expected.state, expected.detections)
