import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.rules import Accept
from corpus_tasks.model.shapes import signatures_of
from corpus_tasks.reduce.gate import Grade, gate, waived

MMCO, MISSING_REFERENCE = "[h264] mmco: unref short failure", "[h264] reference picture missing"
NAL, UNCLASSIFIED = "[h264] Invalid NAL unit size (N > N).", "[ac3] coupling not allowed"
KINDS = ("state", "detections", "warnings", "error_shapes")

words = st.frozensets(st.text("abc ", min_size=1, max_size=3), max_size=4)
observations = st.builds(
    Observation,
    result=st.booleans(),
    failed_operation=st.sampled_from([None, "Verify"]),
    state=words,
    detections=words,
    warnings=words,
    error_shapes=st.frozensets(st.sampled_from([MMCO, MISSING_REFERENCE, NAL, UNCLASSIFIED, "x"])),
)
rules = st.builds(
    Accept,
    state_missing=words,
    state_extra=words,
    detections_missing=words,
    warnings_missing=words,
    shapes_missing=words,
)


def seen(**fields):
    return Observation(**{"result": True} | fields)


@given(observations)
def test_an_observation_matches_itself_exactly(sample):
    assert gate(sample, sample).grade is Grade.EXACT


@given(observations, st.sampled_from(KINDS), st.data())
def test_taking_any_finding_away_fails_unless_its_class_is_still_there(sample, kind, data):
    assume(getattr(sample, kind))
    taken = data.draw(st.sampled_from(getattr(sample, kind)))
    left = set(getattr(sample, kind)) - {taken}
    verdict = gate(sample, Observation.of(sample, **{kind: left}))
    classes = signatures_of([taken]) if kind == "error_shapes" else set()
    covered = classes and classes <= signatures_of(left)
    assert verdict.grade is (Grade.COVERING if covered else Grade.FAILED)
    assert taken in verdict.difference.words()


@given(observations, rules)
def test_no_rule_excuses_another_outcome_or_a_new_error(sample, accept):
    for change in (
        {"result": not sample.result},
        {"failed_operation": "Other"},
        {"ignored": True},
        {"error_shapes": {*sample.error_shapes, "a"}},
    ):
        assert gate(sample, Observation.of(sample, **change), accept).grade is Grade.FAILED


@given(observations, observations, rules)
def test_what_a_rule_waives_is_all_that_the_clip_lacks(sample, other, accept):
    clip = Observation.of(sample, state=other.state, detections=other.detections)
    passes = (
        set(sample.state) - set(clip.state) <= set(accept.state_missing)
        and set(clip.state) - set(sample.state) <= set(accept.state_extra)
        and set(sample.detections) - set(clip.detections) <= set(accept.detections_missing)
    )
    assert bool(gate(sample, clip, accept).grade) == passes


@pytest.mark.parametrize("kind", ["detections", "warnings"])
def test_an_extra_detection_or_warning_only_covers(kind):
    assert gate(seen(), seen(**{kind: ["more"]})).grade is Grade.COVERING


def test_a_waived_class_or_detection_takes_its_shapes_and_no_others():
    sample = seen(
        detections=["Tags"],
        warnings=["Tags detected : N", "Invalid language Tags detected"],
        error_shapes=[NAL],
    )
    accept = Accept(detections_missing=["Tags"], signatures_missing=["Decode-NAL"])
    assert gate(sample, seen(), accept).blocking.words() == {"Invalid language Tags detected"}
    clip = seen(warnings=["Invalid language Tags detected"])
    verdict = gate(sample, clip, accept)
    assert verdict.grade is Grade.RELAXED
    assert waived(verdict.difference, accept) == {
        "detections_missing": ("Tags",),
        "signatures_missing": ("Decode-NAL",),
    }
    still_detected = seen(detections=["Tags"], warnings=clip.warnings)
    assert gate(sample, still_detected, accept).grade is Grade.FAILED


def test_an_older_rules_name_for_a_detection_still_waives_it():
    sample = seen(detections=["Verify detected non-monotonic DTS timestamps"])
    assert gate(sample, seen(), Accept(detections_missing=["Verify"])).grade is Grade.RELAXED
    assert gate(sample, seen(), Accept(detections_missing=["Ver"])).grade is Grade.FAILED


@pytest.mark.parametrize(
    ("method", "grade"),
    [
        (Method.FFMPEG, Grade.RELAXED),
        (Method.REGION_FFMPEG, Grade.RELAXED),
        (Method.FFMPEG_FIXIETF, Grade.FAILED),
        (Method.SPLICE, Grade.FAILED),
    ],
)
def test_a_rule_that_names_a_method_holds_for_it_alone(method, grade):
    accept = Accept(method="ffmpeg", state_missing=["ReMuxed"])
    assert gate(seen(state=["ReMuxed"]), seen(), accept, method).grade is grade
