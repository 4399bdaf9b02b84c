import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.model.differences import changes_between, findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.outputs import Media, Output, OutputTrack
from corpus_tasks.model.renames import renames
from corpus_tasks.model.rewording import closeness

REWORDED = [
    ("subtitle track is corrupt", "the subtitle track is corrupted"),
    ("subtitle track is corrupt", "Damaged subtitle stream"),
    ("cannot read the header", "Failed to read header"),
    ("couldn't find codec parameters", "Could not find codec parameters for stream N"),
    ("Default flags re-detected after clearing", "Default flags found again after clearing"),
    ("[h264] Invalid NAL unit size (N > N).", "[h264] invalid NAL unit size: N"),
    ("Skipping unknown element", "ignored an unrecognized element"),
]
DIFFERENT = [
    ("subtitle track is corrupt", "cannot load plugin libdemux.so"),
    (
        "the first subtitle track of the file is corrupt",
        "the first audio track of the file is corrupt",
    ),
    ("cannot open file", "cannot open codec"),
    (
        "failed to open the input file for the second pass",
        "failed to open the output file for the second pass",
    ),
    ("index is sorted by the time of each block", "index is not sorted by the time of each block"),
    ("[h264] Invalid NAL unit size (N > N).", "[hevc] Invalid NAL unit size (N > N)."),
    (
        "unsupported profile in h264 sequence parameter set",
        "unsupported profile in h265 sequence parameter set",
    ),
    ("error", "error: out of memory"),
    ("N", "-"),
]


@pytest.mark.parametrize(("old", "new"), REWORDED)
def test_a_rewording(old, new):
    assert closeness(old, new) == closeness(new, old) > 0


@pytest.mark.parametrize(("old", "new"), DIFFERENT)
def test_another_message(old, new):
    assert closeness(old, new) == closeness(new, old) == 0


def seen(warnings=(), errors=()):
    return Observation(result=True, warnings=warnings, error_shapes=errors)


def test_a_message_is_reworded_once_and_keeps_its_kind():
    old, new, newer = "track is corrupt", "the track is corrupted", "corrupt track"
    changes = changes_between(seen([old]), seen([new, newer]))
    assert (len(changes.decisions.gained), len(changes.wording.gained)) == (1, 1)
    assert not changes_between(seen([old]), seen(errors=[new])).wording


def test_within_a_class_of_the_users_any_message_may_replace_another():
    classes = {"Index": ["no cues", "seek table 3"]}
    before, after = seen(["No cues"]), seen(["seek table N is absent"])
    assert changes_between(before, after).decisions
    assert not changes_between(before, after, classes).decisions
    assert "loses error class: Index" in str(changes_between(before, seen(), classes).decisions)


MESSAGES = st.sets(st.sampled_from([message for pair in REWORDED + DIFFERENT for message in pair]))


@given(MESSAGES, MESSAGES, MESSAGES, MESSAGES)
def test_every_message_that_comes_or_goes_is_a_decision_or_one_of_a_pair(a, b, c, d):
    before, after = seen(a, b), seen(c, d)
    decisions, wording = changes_between(before, after)
    was, now = findings_in(before), findings_in(after)
    assert sorted(decisions.gained + wording.gained) == sorted(now - was)
    assert sorted(decisions.lost + wording.lost) == sorted(was - now)
    assert [each.kind for each in wording.gained] == [each.kind for each in wording.lost]


CONTENTS = st.dictionaries(
    st.sampled_from("abcde"), st.frozensets(st.sampled_from("123"), max_size=2)
)


@given(CONTENTS, CONTENTS)
def test_following_renames_loses_no_name_and_mixes_no_content(old, new):
    moves = renames(old, new)
    assert len({moves.get(name, name) for name in old}) == len(old)
    assert all(old[name] & new[to] for name, to in moves.items())


def test_two_files_may_trade_names():
    assert renames({"a": {"1"}, "b": {"2"}}, {"a": {"2"}, "b": {"1"}}) == {"a": "b", "b": "a"}


@pytest.mark.parametrize(
    ("warning", "copied", "decides"),
    [
        ("Audio bitrate exceeds video bitrate", 0, False),
        ("Audio bitrate exceeds video bitrate", 100, True),
        ("Video bitrate could not be measured", 0, True),
        ("Audio bitrate exceeds the limit", 0, True),
    ],
)
def test_a_warning_about_the_bitrate_of_its_own_encode_is_no_decision(warning, copied, decides):
    media = Media(container="mp4", tracks=[OutputTrack(kind="video", codec="h264", copied=copied)])
    before = Observation(result=True, outputs=[Output(name="a.mp4", media=[media])])
    after = before.model_copy(update={"warnings": (warning,)})
    assert bool(changes_between(before, after).decisions) is decides
