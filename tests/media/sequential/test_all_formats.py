import random

import pytest

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.cutting import methods_for
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.sequential.clock import RunningClock
from corpus_tasks.media.sequential.fields import fitted
from corpus_tasks.model.methods import Method
from corpus_tasks.model.windows import Window, merged
from tests.media.cutting_helpers import H264, TWO, encoded
from tests.media.sequential.clips import SAMPLES, played, sample, spliced

each_format = pytest.mark.parametrize("name", SAMPLES)


def random_windows(chance):
    starts = [chance.uniform(0, 19) for _ in range(chance.randint(1, 3))]
    return merged(Window(start, min(start + chance.uniform(0.1, 2), 19.5)) for start in starts)


@each_format
def test_a_clip_decodes_cleanly_and_claims_what_it_holds(name, tmp_path):
    clip, kept = spliced(name, sample(name).read_bytes(), [*TWO, Window(19.8, 99)], tmp_path)
    seconds, inventory = sum(window.seconds for window in kept), take_inventory(clip)

    assert seconds < 8
    assert played(clip) == ("", pytest.approx(seconds, abs=0.35))
    assert inventory.seconds == pytest.approx(seconds, abs=0.35)
    assert methods_for(inventory, decode_errors=False)[0] is Method.SPLICE


@each_format
def test_a_window_over_everything_gives_the_sample(name, tmp_path):
    data = sample(name).read_bytes()
    clip, kept = spliced(name, data, [Window(0, 99)], tmp_path)
    assert clip.read_bytes() == data
    assert kept == ((0, pytest.approx(20, abs=0.2)),)
    with pytest.raises(CannotCut, match="no packets"):
        spliced(name, data, [Window(50, 99)], tmp_path)


@each_format
def test_any_windows_are_held_and_the_clip_is_as_long_as_they_say(name, tmp_path):
    chance, data = random.Random(name), sample(name).read_bytes()
    for _ in range(2):
        windows = random_windows(chance)
        clip, kept = spliced(name, data, windows, tmp_path)
        assert all(any(k.start <= w.start and w.end <= k.end for k in kept) for w in windows)
        _, (whole,) = spliced(name, clip.read_bytes(), [Window(0, 99)], tmp_path)
        assert whole.seconds == pytest.approx(sum(k.seconds for k in kept), abs=0.4)


@each_format
def test_a_damaged_file_is_cut_or_refused(name, tmp_path):
    chance, cuts = random.Random(name), 0
    for _ in range(12):
        data = bytearray(sample(name).read_bytes()[: chance.choice([30, 5000, 60_000, 60_001])])
        for _ in range(chance.randint(0, 6)):
            at = int(len(data) * chance.random() ** 4)
            data[at : at + 4] = chance.choice([chance.randbytes(4), bytes(300), b"\xff" * 4, b""])
        try:
            clip, kept = spliced(name, data, [Window(0.4, 0.5), Window(1.5, 9)], tmp_path)
        except CannotCut:
            continue
        assert kept == merged(kept)
        assert 0 < clip.stat().st_size < 2 * len(data)
        cuts += 1
    assert cuts


@each_format
def test_damage_in_a_window_stays_and_damage_elsewhere_does_not(name, tmp_path):
    data, junk = bytearray(sample(name).read_bytes()), b"\x01\x02\x03" * 200
    data[len(data) // 2 : len(data) // 2 + len(junk)] = junk

    assert junk in spliced(name, data, [Window(7, 13)], tmp_path)[0].read_bytes()
    clean, _ = spliced(name, data, TWO, tmp_path)
    assert junk not in clean.read_bytes()
    assert played(clean)[0] == ""


@pytest.mark.parametrize(
    ("claimed", "claim"), [(100, 10), (130, 40), (98, 8), (50, 5), (0, 0)], ids=str
)
def test_a_header_stays_as_right_or_wrong_as_it_was(claimed, claim):
    assert fitted(claimed, held=100, kept=10) == claim


def test_time_runs_on_after_a_reset_and_ignores_one_stray_stamp():
    clock = RunningClock()
    stamps = [50, 51, 9000, 53, 0, 1, 2]
    assert [clock.read(stamp) for stamp in stamps] == [50, 51, None, 53, None, 56, 57]


@pytest.mark.parametrize(
    ("suffix", "codecs"),
    [
        (".avi", "-c:v mpeg4 -bf 2 -g 144 -c:a ac3 -b:a 64k"),
        (".flv", f"{H264} -vf fps=25 -g 150 -c:a aac -aac_coder fast"),
    ],
)
def test_a_run_stops_in_the_middle_of_a_long_gop(suffix, codecs, tmp_path):
    sample, wanted = encoded(suffix, codecs), [Window(0.5, 1), Window(12.5, 13.3)]
    clip, kept = spliced(suffix[1:], sample.read_bytes(), wanted, tmp_path)

    assert (seconds := sum(window.seconds for window in kept)) < 2.8
    assert all(k.start <= w.start and w.end <= k.end for k, w in zip(kept, wanted, strict=True))
    assert played(clip) == ("", pytest.approx(seconds, abs=0.2))
