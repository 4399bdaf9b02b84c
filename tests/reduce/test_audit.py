from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.model.baseline import Anchor
from corpus_tasks.model.catalog import Entry
from corpus_tasks.model.cover import cheapest_cover
from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.audit import audit
from corpus_tasks.reduce.entries import clip_entry
from corpus_tasks.reduce.gate import gate
from corpus_tasks.reduce.trial import Cut, Trial
from corpus_tasks.report.coverage import advice, percent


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


def anchor(name, digest):
    return Anchor(file=name, sample_blake3=digest, broken="1", fixed="2")


def test_two_small_clips_beat_one_large_one():
    sizes = {"xy": 500, "x": 100, "y": 100}
    samples = [sample(name, detections=list(name)) for name in sizes]
    clips = [clip(entry, sizes[entry.file]) for entry in samples]
    assert audited(samples, clips).cheapest_subset == ("x", "y")


def test_the_subset_keeps_the_only_holder_of_a_trait_and_an_anchored_sample_even_if_renamed():
    traits = {"a": ["h264"], "b": ["h264"], "c": ["h264"], "d": ["hevc"]}
    samples = [sample(name, detections=["x"], traits=own) for name, own in traits.items()]
    assert audited(samples, map(clip, samples)).cheapest_subset == ("a", "d")
    coverage = audited(samples, map(clip, samples), anchors=[anchor("c", "c"), anchor("old", "b")])
    assert coverage.cheapest_subset == ("b", "c", "d")
    assert [(each.file, each.covered_by) for each in coverage.redundant] == [("a", "b")]


def test_identical_and_redundant_samples_are_named_and_one_of_each_kind_stays():
    small = sample("small", 10, detections=["x", "y"])
    samples = [
        small,
        small.model_copy(update={"file": "the copy"}),
        sample("large", detections=["x", "y"]),
        sample("less", 1, detections=["x"]),
        sample("other", detections=["x"], traits=["hevc"]),
    ]
    coverage = audited(samples, [])
    assert coverage.identical == (("small", "the copy"),)
    assert {each.file: each.covered_by for each in coverage.redundant} == dict.fromkeys(
        ["large", "less", "the copy"], "small"
    )


def test_a_finding_is_public_if_a_sample_with_a_twin_has_it():
    samples = [sample("a", detections=["x", "y"]), sample("b", detections=["y", "z", "zz"])]
    clips = [clip(samples[0]).model_copy(update={"twin": "twin.mkv"}), clip(samples[1])]
    coverage = audited(samples, clips)
    assert coverage.private_findings == ("detection: z", "detection: zz")
    assert "Public: 50% (twins hold 2 of 4 findings)." in advice(coverage)


@given(
    st.lists(st.tuples(st.frozensets(st.sampled_from("abcdef")), st.integers(0, 99)), max_size=8),
    st.frozensets(st.sampled_from("012")),
)
def test_a_cover_holds_everything_and_nothing_spare(cases, keep):
    holds = {str(n): held for n, (held, _) in enumerate(cases)}
    cost = {str(n): size for n, (_, size) in enumerate(cases)}

    def covered(names):
        return set().union(*(holds[name] for name in names))

    subset = set(cheapest_cover(holds, cost, keep))
    assert covered(subset) == covered(holds)
    assert subset >= keep & holds.keys()
    assert all(covered(subset - {name}) != covered(holds) for name in subset - keep)
