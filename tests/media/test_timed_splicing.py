import pytest
from hypothesis import Phase, example, given, settings

from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.timed_splicing import TIMED_SPLICERS
from corpus_tasks.model.windows import Window
from tests.media.cutting_helpers import (
    H264,
    TWO,
    decode_errors,
    encoded,
    packets,
    payloads,
    payloads_shown_in,
    windows,
)


def timed_payloads(path):
    return {(p["stream_index"], p["data_hash"], p["pts_time"]) for p in packets(path)}


@pytest.mark.parametrize(
    ("suffix", "audio", "container"),
    [
        (".mp4", "aac", "mov,mp4,m4a,3gp,3g2,mj2"),
        (".mkv", "ac3", "matroska,webm"),
        (".ts", "ac3", "mpegts"),
    ],
)
@settings(max_examples=1, phases=[Phase.explicit, Phase.generate])
@example(wanted=TWO)
@given(wanted=windows)
def test_every_frame_keeps_its_time(suffix, audio, container, tmp_path_factory, wanted):
    sample = encoded(suffix, f"{H264} -c:a {audio}")
    clip = tmp_path_factory.mktemp("clip") / f"clip{suffix}"
    kept = TIMED_SPLICERS[container](sample, wanted, clip)

    assert timed_payloads(clip) < timed_payloads(sample)
    assert payloads_shown_in(sample, [*wanted, *kept]) <= payloads(clip)
    assert kept[0].start == 0
    assert decode_errors(clip) == ""


def test_a_gap_that_no_duration_can_hold_is_bridged_and_a_wrapped_time_is_kept(tmp_path):
    sample, clip = (
        encoded(".mp4", f"{H264} -an -video_track_timescale 480000000"),
        tmp_path / "clip",
    )
    kept = TIMED_SPLICERS[take_inventory(sample).container](sample, [Window(18.1, 18.5)], clip)

    assert timed_payloads(clip) <= timed_payloads(sample)
    assert any(start <= 18.1 % (2**32 / 480e6) < end for start, end in kept)
    assert max(float(packet["pts_time"]) for packet in packets(clip)) > 18
    assert clip.stat().st_size < sample.stat().st_size / 2
