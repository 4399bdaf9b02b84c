import random

from corpus_tasks.model.differences import difference
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import Repeats, combined, unstable_names
from corpus_tasks.reduce.gate import Grade, gate

QUIET = Observation(result=True, state=["exit 0"])
RACE = Observation(result=True, state=["exit 0"], detections=["race"])
CRASH = Observation(result=False, state=["signal 11"], error_shapes=["mmco failure"])


def checked(accepted, run):
    return str(difference(accepted, Repeats(32, unstable_names(accepted)).observe(run)))


def test_the_same_flaky_build_raises_no_alarm_at_any_rate():
    chance = random.Random(1)
    for rate in (0.1, 0.3, 0.5, 0.9) * 25:
        for odd in (RACE, CRASH):

            def run(odd=odd, rate=rate):
                return odd if chance.random() < rate else QUIET

            accepted = Repeats(16).observe(run)
            assert not (accepted.unstable and checked(accepted, run))


def test_what_came_on_half_of_the_runs_may_not_become_always_or_never():
    accepted = combined([QUIET, CRASH] * 8)
    assert "gains result: failed" in checked(accepted, lambda: CRASH)
    assert "loses state: signal 11" in checked(accepted, lambda: QUIET)


def test_a_known_flake_hides_no_other_change():
    accepted = combined([QUIET, RACE] * 8)
    runs = iter([QUIET, CRASH, RACE])
    assert "gains result: failed" in checked(accepted, lambda: next(runs))
    assert str(difference(RACE, combined([QUIET, RACE]))) == "loses detection: race"


def test_a_clip_must_show_what_comes_and_goes_on_its_sample():
    sample = combined([QUIET, RACE])
    assert gate(sample, combined([QUIET, QUIET, RACE])).grade is Grade.EXACT
    assert gate(sample, QUIET).grade is Grade.FAILED
    warned = Observation(result=True, state=["exit 0"], warnings=["slow"])
    assert gate(combined([QUIET, warned]), QUIET).grade is Grade.COVERING
