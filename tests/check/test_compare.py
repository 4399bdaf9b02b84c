import json

import pytest

from corpus_tasks.check.compare import compare
from corpus_tasks.check.policies import staging
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import Absent, Entry, render
from corpus_tasks.model.comparison import Side
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.runs import Run
from tests.needs import reference_data


def seen(*detections, **more):
    return Observation(**{"result": True, "detections": detections} | more)


def side(observations, **more):
    return Side("a run", observations, **more)


def test_files_are_grouped_by_their_change_and_wording_stands_apart():
    before = {
        "a": seen("x"),
        "b": seen("x", warnings=["bad tag"]),
        "c": seen(error_shapes=["mmco"]),
    }
    after = {"a": seen(), "b": seen(warnings=["invalid tags"]), "c": seen(error_shapes=["MMCO:"])}
    comparison = compare(side(before), side(after))
    assert [(g.files, str(g.change)) for g in comparison.decisions] == [
        (("a", "b"), "loses detection: x")
    ]
    assert [group.files for group in comparison.wording] == [("b",), ("c",)]
    assert [(str(c.finding), c.remark) for c in comparison.counts] == [
        ("detection: x", "vanished"),
        ("error class: Decode-H264-RefPicture", ""),
    ]


@pytest.mark.parametrize(
    "change",
    [{"result": False}, {"ignored": True}, {"failed_operation": "Verify"}, {"state": ["S"]}],
)
def test_every_part_of_the_outcome_is_a_decision(change):
    assert compare(side({"a": seen()}), side({"a": seen(**change)})).decisions


@pytest.mark.parametrize(
    ("before", "after", "decides"),
    [
        ([], ["odd"], True),
        (["odd"], [], True),
        (["odd"], ["strange"], True),
        (["mmco"], ["mmco", "odd"], True),
        (["odd frame"], ["an odd picture"], False),
    ],
)
def test_an_error_is_a_decision_even_without_a_class(before, after, decides):
    sides = (side({"a": seen(error_shapes=shapes)}) for shapes in (before, after))
    assert bool(compare(*sides).decisions) is decides


def test_what_cannot_be_compared_is_neither_a_change_nor_counted():
    before = side({name: seen("x") for name in ("gone", "hung", "other")}, digests={"other": "1"})
    after = side({"new": seen(), "other": seen()}, digests={"other": "2"}, incomplete={"hung": "?"})
    comparison = compare(before, after)
    assert (comparison.added, comparison.removed) == (("new",), ("gone",))
    assert (comparison.replaced, comparison.incomplete[0].file) == (("other",), "hung")
    assert (comparison.compared, comparison.decisions, comparison.counts) == (0, (), ())


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        ({"x": 2, "y": 20}, {"x": 4, "y": 20}, False),
        ({"x": 2, "y": 20}, {"x": 5, "y": 20}, True),
        ({"y": 20}, {"x": 1, "y": 20}, True),
        ({"y": 20}, {"y": 24}, False),
        ({"y": 20}, {"y": 25}, True),
        ({"y": 20}, {"y": 16}, False),
        ({"y": 20}, {"y": 15}, True),
    ],
)
def test_the_limits_of_staging(before, after, fails):
    def holding(counts):
        return side({str(n): seen(*(d for d in counts if n < counts[d])) for n in range(30)})

    assert bool([*staging(compare(holding(before), holding(after)))]) is fails


def write_run(workspace, name, started, detections):
    entry = Entry.of(seen(*detections, state=["exit 0"]), file="plain.mkv", blake3="0", bytes=1)
    run = Run(
        build=Build(id=name, kind="command"),
        corpus="full",
        started=started,
        seconds=1,
        files=[entry],
        incomplete=[Absent(file="holiday.mkv", reason="timed out")],
    )
    workspace.add(f"{name}/observations.json", render(run), "runs")


def test_by_default_the_baseline_meets_the_run_that_started_last(accepted):
    assert "doit regress" in accepted.doit("compare", expect=2)
    write_run(accepted, "a-late", "2026-02-01T00:00:00+00:00", ["ghost"])
    write_run(accepted, "b-early", "2026-01-01T00:00:00+00:00", [])
    output = accepted.doit("compare")
    assert "plain.mkv\n      + detection: ghost" in output
    assert "warning: the corpus differs (reduced, then full)" in output
    assert "holiday.mkv: timed out" in output
    assert "- detection: ghost" in accepted.doit("compare", "runs/a-late", "baseline")
    assert "Did you mean 'b-early'" in accepted.doit("compare", "a-late", "b-erly", expect=3)


def test_json_has_each_change_and_a_part_removes_nothing(accepted, in_process):
    write_run(accepted, "1-part-full-0", "2026-02-01T00:00:00+00:00", ["ghost"])
    accepted.doit("compare", "--json", "changes.json")
    found = json.loads((accepted / "changes.json").read_bytes())
    assert found["decisions"] == [
        {"file": "plain.mkv", "gained": ["detection: ghost"], "lost": [], "outputs": []}
    ]
    assert (found["removed"], found["incomplete"][0]["file"]) == ([], "holiday.mkv")
    for precious in ("runs/1-part-full-0/observations.json", "full/plain.mkv"):
        accepted.doit("compare", "--json", precious, expect=3)
        assert (accepted / precious).exists()


def test_two_real_versions_of_plexcleaner(empty):
    runs = reference_data("plexcleaner/runs/samples")
    output = empty.doit("compare", str(runs / "3.20.33"), str(runs / "3.22.3"))
    assert "Audio-Dts.mkv\n      + state: ReMuxed\n      + detection: Metadata errors" in output
    trade = """Timestamps-Deep.mkv
      + detection: Verify detected non-monotonic DTS timestamps
      - error class: DTS-NonMonotonic"""
    assert trade in output
    assert "34 files compared: 5 changed a decision." in output
    assert len(output.splitlines()) < 40
