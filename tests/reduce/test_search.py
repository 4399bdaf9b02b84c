"""The search against an imagined subject, so that thousands of cases need no tool."""

from dataclasses import dataclass, field

from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.rules import NO_RULES
from corpus_tasks.model.windows import Site, Topic, Window
from corpus_tasks.reduce.aiming import Aim
from corpus_tasks.reduce.gate import Grade, gate
from corpus_tasks.reduce.search import Search
from corpus_tasks.reduce.trial import Located, OutOfBudget, Refusal, Trial

SECONDS = 300
METHODS = (Method.SPLICE, Method.MKVMERGE, Method.FFMPEG)


@dataclass
class Imagined:
    """`subject(windows, method)` gives the detections."""

    subject: object
    sites: tuple = ()
    budget: int = 39
    uncuttable: tuple = ()
    scans_cheaply: bool = True
    judged: set = field(default_factory=set)

    def observe(self, windows, method):
        return Observation(result=True, detections=self.subject(windows, method))

    def timeline(self, depth):
        return Located(SECONDS, self.sites)

    def timeline_for(self, aim):
        return self.timeline(aim.depth)

    def trial(self, recipe, *, any_size=False):
        if recipe.method in self.uncuttable:
            return Trial(recipe, refusal=Refusal.CANNOT_CUT)
        if recipe not in self.judged and len(self.judged) == self.budget:
            raise OutOfBudget("spent")
        self.judged.add(recipe)
        seconds = kept(recipe.windows)
        clip = self.observe(recipe.windows, recipe.method)
        refusal = Refusal.TOO_BIG if seconds > 0.8 * SECONDS else None
        size = int(seconds * 1000)
        return Trial(recipe, recipe.windows, size, "", clip, gate(self.ground, clip), refusal)

    @property
    def ground(self):
        return self.observe([Window(0, SECONDS)], Method.VERBATIM)

    def search(self):
        search = Search(self, Aim.of(self.ground), [*METHODS], SECONDS, NO_RULES, shortest=1)
        search.run()
        return search


def kept(windows):
    return sum(min(end, SECONDS) - start for start, end in windows)


def holds(windows, start, end):
    return any(window.start <= start and end <= window.end for window in windows)


moments = st.floats(0, SECONDS - 1)


@given(moments, moments, st.booleans())
def test_two_events_anywhere_shrink_twenty_times_within_the_budget(first, second, jointly):
    def subject(windows, _):
        found = [str(at) for at in {first, second} if holds(windows, at, at + 1)]
        return found if not jointly or len(found) == len({first, second}) else []

    best = Imagined(subject).search().best
    assert best.grade is Grade.EXACT
    assert kept(best.kept) <= SECONDS / 20


def test_a_fault_at_the_very_end_takes_three_runs():
    judge = Imagined(lambda windows, _: ["end"] * holds(windows, SECONDS - 0.01, SECONDS))
    assert kept(judge.search().best.kept) <= 4
    assert len(judge.judged) == 3


@given(st.floats(2, 100))
def test_a_minimum_length_is_found_to_within_a_half(length):
    best = Imagined(lambda windows, _: ["long"] * (kept(windows) >= length)).search().best
    assert length <= kept(best.kept) <= max(1.5 * length, 4, length + 2)


def test_a_located_finding_takes_one_run():
    site = Site(Topic.CAPTIONS, Window(200, 210))
    judge = Imagined(lambda windows, _: ["Captions"] * holds(windows, 204.9, 205.1), (site,))
    assert kept(judge.search().best.kept) == 1
    assert len(judge.judged) == 1


def test_the_head_goes_first_where_a_scan_is_dear():
    judge = Imagined(lambda *_: ["Interlaced"], scans_cheaply=False)
    judge.timeline = None
    assert judge.search().best.kept == (Window(0, 1),)


def test_a_finding_that_no_cut_keeps_ends_the_search_early():
    judge = Imagined(lambda _, method: ["whole"] * (method is Method.VERBATIM))
    assert judge.search().best is None
    assert len(judge.judged) <= 10


def test_the_ladder_takes_over_where_splicing_fails():
    def subject(_, method):
        return ["tags"] * (method is not Method.MKVMERGE)

    judge = Imagined(subject, uncuttable=(Method.SPLICE,))
    assert judge.search().best.recipe.method is Method.FFMPEG
    assert len(judge.judged) == 2


def test_an_exact_clip_beats_a_smaller_one_that_only_covers():
    best = Imagined(lambda windows, _: ["too short"] * (kept(windows) < 30)).search().best
    assert best.grade is Grade.EXACT
    assert kept(best.kept) >= 30


def test_a_covering_clip_ships_where_no_cut_is_exact():
    best = Imagined(lambda _, method: ["was cut"] * (method is not Method.VERBATIM)).search().best
    assert (best.grade, kept(best.kept)) == (Grade.COVERING, 1)


def test_a_search_that_is_cut_short_keeps_its_best():
    search = Imagined(lambda windows, _: ["x"] * holds(windows, 100, 101), budget=8).search()
    assert search.limit_reached
    assert search.best.grade is Grade.EXACT
    assert kept(search.best.kept) < SECONDS / 3


def test_a_covering_clip_is_shrunk_where_only_the_whole_is_exact():
    def subject(windows, _):
        return ["deep"] * holds(windows, 100, 101) + ["too short"] * (kept(windows) < SECONDS)

    best = Imagined(subject).search().best
    assert best.grade is Grade.COVERING
    assert kept(best.kept) <= SECONDS / 20


class WithOpenGops(Imagined):
    """A cut adds an error unless it starts at one of the `clean` times."""

    clean = Window(0, 0)

    def observe(self, windows, method):
        spoilt = any(w.start and not holds([self.clean], w.start, w.start) for w in windows)
        errors = {"error_shapes": ("mmco",) * spoilt}
        return super().observe(windows, method).model_copy(update=errors)


def test_a_cut_that_only_adds_an_error_is_moved_a_little():
    site = Site(Topic.CAPTIONS, Window(200, 210))
    judge = WithOpenGops(lambda windows, _: ["Captions"] * holds(windows, 204.9, 205.1), (site,))
    judge.clean = Window(204, 204.3)
    assert kept(judge.search().best.kept) < 2
    assert len(judge.judged) == 3


def test_moving_cuts_is_given_up_where_it_never_helps():
    judge = WithOpenGops(lambda windows, _: ["deep"] * holds(windows, 140, 141))
    assert kept(judge.search().best.kept) < SECONDS * 0.6
    assert len(judge.judged) <= 30
