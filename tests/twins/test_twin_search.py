"""The search for a twin, against imagined subjects."""

from dataclasses import astuple

from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.gate import Grade, gate
from corpus_tasks.reduce.trial import OutOfBudget
from corpus_tasks.twins.candidates import Judged
from corpus_tasks.twins.scale import Scale
from corpus_tasks.twins.search import TwinSearch

STEPS = {
    "seconds": (1, 2, 5, 10, 30, 60, 200, 600),
    "side": (160, 320, 640, 1280, 1920),
    "kilobits": (0, 100, 200, 500, 1000, 2000, 5000),
    "has_details": (False, True),
    "follows_idet": (False,),
}


def seen(*detections, errors=()):
    return Observation(result=True, detections=detections, error_shapes=errors)


def searched(sample, subject, damages=(None,), budget=40):
    """Return the finished search, and the scale of each run."""
    runs = []

    def candidates(scale):
        for damage in damages:
            if len(runs) == budget:
                raise OutOfBudget("no more runs")
            runs.append(scale)
            yield Judged(None, b"", gate(sample, subject(scale, damage)))

    search = TwinSearch(candidates, STEPS, is_damaged=damages != (None,))
    search.run()
    return search, runs


def test_a_draft_that_matches_costs_one_run():
    search, runs = searched(seen("Tags"), lambda *_: seen("Tags"))
    assert (search.best.grade, runs) == (Grade.EXACT, [Scale()])


def test_the_words_of_a_difference_choose_what_is_restored():
    def subject(scale, _):
        return seen("High bitrate") if scale.kilobits > 700 else seen()

    search, runs = searched(seen("High bitrate"), subject)
    assert (search.best.grade, search.scale) == (Grade.EXACT, Scale(kilobits=1000))
    assert len(runs) <= 5
    assert {(run.seconds, run.side) for run in runs} == {(1, 160)}


def test_without_a_clue_all_is_restored_and_only_what_matters_stays():
    def subject(scale, _):
        return seen("odd") if scale.side >= 600 and scale.seconds > 3 else seen()

    search, runs = searched(seen("odd"), subject)
    assert (search.best.grade, search.scale) == (Grade.EXACT, Scale(seconds=5, side=640))
    assert len({*map(astuple, runs)}) == len(runs) <= 14


def test_other_damage_is_tried_and_never_a_larger_file():
    def subject(_, damage):
        return seen(errors=[damage])

    sample = seen(errors=["[h264] bad frame"])
    search, runs = searched(
        sample, subject, ["[h264] bad header", "[h264] bad frame", "[h264] bad end"]
    )
    assert (search.best.grade, runs) == (Grade.EXACT, [Scale()] * 2)
    search, runs = searched(sample, subject, ["[h264] bad header", "[h264] bad end"])
    assert (search.best.grade, runs) == (Grade.FAILED, [Scale()] * 2)
    assert "the twin lacks the error [h264] bad frame" in search.best.why


def test_a_twin_that_only_covers_is_graded_so_and_stays_small():
    search, runs = searched(seen("Tags"), lambda *_: seen("Tags", "More"))
    assert (search.best.grade, search.scale) == (Grade.COVERING, Scale())
    assert len(runs) == 4


def test_the_best_so_far_stays_when_the_budget_ends():
    def subject(scale, _):
        return seen("long duration") if scale.seconds > 20 else seen()

    search, _ = searched(seen("long duration"), subject, budget=2)
    assert (search.best.grade, search.scale) == (Grade.EXACT, Scale(seconds=600))
    assert search.limit_reached == "no more runs"
