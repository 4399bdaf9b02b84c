from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.model.catalog import Entry
from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.audit import audit, cheapest_subset, findings_of
from corpus_tasks.reduce.entries import clip_entry
from corpus_tasks.reduce.gate import gate
from corpus_tasks.reduce.trial import Cut, Trial
from corpus_tasks.report.coverage import percent


def sample(name, size=10**6, **findings):
    return Entry(file=name, blake3=name, bytes=size, result=True, **findings)


def clip(entry, size=100, **changes):
    seen = Observation.of(entry, **changes)
    trial = Trial(Cut(Method.SPLICE), (), size, "clip", seen, gate(entry, seen))
    return clip_entry(entry, trial, None, build="build")


def audited(samples, clips, **more):
    names = [entry.file for entry in samples]
    return audit(names, dict(zip(names, samples, strict=True)), {c.file: c for c in clips}, **more)


def test_a_shape_that_is_missing_within_its_class_is_listed():
    entry = sample("a.mkv", error_shapes=["mmco one", "mmco two"])
    coverage = audited([entry], [clip(entry, error_shapes=["mmco one"])])
    assert coverage.shape_coverage == coverage.files[0].shape_coverage == 0.5
    assert coverage.files[0].missing_error_shapes == ("mmco two",)


def test_missing_evidence_is_an_error_and_never_full_coverage():
    entry = sample("a.mkv", detections=["x"])
    of_other_bytes = clip(entry).model_copy(update={"source_blake3": "older"})
    for clips in ([], [clip(entry, detections=[])], [of_other_bytes]):
        coverage = audited([entry], clips)
        assert coverage.shape_coverage is None
        assert coverage.files[0].error == "it has no proven clip"
    assert audit(["a.mkv"], {}, {}).files[0].error == "it has no catalog entry"
    assert audit([], {}, {}).shape_coverage is None
    assert percent(0.99999) == "99.9%"


def test_findings_on_one_sample_or_none_and_the_fixtures_that_would_help():
    samples = [sample("a.mkv", detections=["both", "one"]), sample("b.mkv", detections=["both"])]
    fixtures = [sample("gap.mkv", detections=["gap"]), sample("twin.mkv", 10, detections=["both"])]
    coverage = audited(samples, map(clip, samples), fixtures=fixtures, known=["state: Never"])
    assert [(rare.finding, rare.sample, rare.fixtures) for rare in coverage.rare] == [
        ("detection: gap", None, ("gap.mkv",)),
        ("detection: one", "a.mkv", ()),
        ("state: Never", None, ()),
    ]
    assert [(each.file, each.fixture) for each in coverage.stand_ins] == [("b.mkv", "twin.mkv")]


def test_names_that_share_a_stem_are_flagged():
    samples = [sample(name) for name in ("A.mkv", "a.mp4", "other/a.mkv", "a [mp4].mp4")]
    assert [each.files for each in audited(samples, []).name_faults] == [("A.mkv", "a.mp4")]


def test_two_small_clips_beat_one_large_one():
    clips = {
        name: clip(sample(name, detections=list(name)), size)
        for name, size in {"xy": 500, "x": 100, "y": 100}.items()
    }
    assert cheapest_subset(clips, {"detection: x", "detection: y"}) == ["x", "y"]


@given(
    st.lists(st.tuples(st.frozensets(st.sampled_from("abcdef")), st.integers(0, 99)), max_size=8)
)
def test_the_subset_covers_everything_and_holds_nothing_spare(cases):
    clips = {
        str(n): clip(sample(str(n), detections=held), size) for n, (held, size) in enumerate(cases)
    }

    def covered(names):
        return set().union(*(findings_of(clips[name]) for name in names))

    subset = set(cheapest_subset(clips, covered(clips)))
    assert covered(subset) == covered(clips)
    assert all(covered(subset - {name}) != covered(clips) for name in subset)
