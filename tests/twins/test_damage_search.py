"""The search for damage, against an imagined decoder."""

from dataclasses import dataclass
from itertools import islice

from corpus_tasks.model.observation import Observation
from corpus_tasks.twins.damage_search import DamageGoal, DamageSearch
from corpus_tasks.twins.errors_seen import errors_in, quoted
from corpus_tasks.twins.random_faults import RandomFaults
from synthetic import AudioTrack, CutOff, MediaFile, Overwritten, VideoTrack

RECIPE = MediaFile("mkv", (VideoTrack(), AudioTrack("ac3"), AudioTrack("aac")))
COMMON, RARE, SOUND, END = "[h264] common", "[h264] rare", "[ac3] noise", "ends early"


@dataclass
class Imagined:
    batch: int = 40
    screened: tuple = ()

    def errors(self, damage):
        return frozenset(error for fault in damage for error in self.caused_by(fault))

    def screen(self, track, faults):
        self.screened += (track,)
        return {fault: self.errors([fault]) for fault in faults}

    def caused_by(self, fault):
        if isinstance(fault, CutOff):
            return [END] if fault.track else [END, "[h264] foreign"]
        if not isinstance(fault, Overwritten):
            return []
        if fault.track:
            return [SOUND]
        if fault.seed % 20 == 0:
            return [RARE] if fault.seed % 3 == 0 else [RARE, "[h264] foreign"]
        return [COMMON]


def damages(decoder, *errors, is_quoted=True, is_cut_off=False):
    goal = DamageGoal(frozenset(errors), frozenset(errors if is_quoted else ()), is_cut_off)
    faults = RandomFaults(RECIPE, {0: 24, 1: 30, 2: 40}, is_cut_off)
    return iter(DamageSearch(decoder, faults, goal))


def test_faults_are_combined_to_give_all_the_errors_and_no_other():
    decoder = Imagined()
    first, second = islice(damages(decoder, COMMON, RARE, SOUND), 2)
    assert decoder.errors(first) == decoder.errors(second) == {COMMON, RARE, SOUND}
    assert len({(fault.track, fault.packet) for fault in first}) == len(first) == 3
    assert not {*first} & {*second}
    assert 2 not in decoder.screened
    assert first == next(damages(Imagined(), COMMON, RARE, SOUND))


def test_a_cut_that_explains_everything_needs_no_screening():
    decoder = Imagined()
    ((cut,),) = damages(decoder, END, is_cut_off=True)
    assert (decoder.errors([cut]), decoder.screened) == ({END}, ())


def test_an_error_that_nothing_gives_ends_the_search():
    decoder = Imagined()
    assert decoder.errors(next(damages(decoder, COMMON, "[h264] never"))) == {COMMON}
    assert len(decoder.screened) <= 12


def test_damage_that_the_subject_overlooks_may_be_left_out():
    first, second = islice(damages(Imagined(), COMMON, is_quoted=False), 2)
    assert (len(first), second) == (1, ())


def test_a_subject_quotes_an_error_under_any_prefix_or_in_part():
    errors = errors_in(
        ["[h264 @ 0x55d0c8] bad MB 3 4", "[ac3 @ 0x55d0c8] exponent 25 is out", "[aac] other"]
    )
    seen = Observation(result=True, error_shapes=["[h264] [h264] bad MB N N", "exponent N"])
    assert quoted(errors, seen) == {"[h264] bad MB N N", "[ac3] exponent N is out"}
