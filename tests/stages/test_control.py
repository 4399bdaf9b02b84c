"""Nothing passes for the reason that nothing was tested."""

import pytest

from tests.check.test_anchor import add, keep_as_broken
from tests.gate import SAMPLES, on

MISSPELT = 'echo "cannot write ${1%.*}.out: no option --thread" >&2; exit 8'
REFUSED = "fails alike on every file"


def test_a_subject_that_fails_on_everything_is_refused_in_its_own_words(empty):
    for name, text in SAMPLES.items():
        empty.add(name, text)
    empty.add("library.sh", MISSPELT, collection="")
    empty.use_tool(". ./library.sh")
    for task, code in (("reduce", 2), ("report", 2), ("doctor", 1)):
        output = empty.doit(task, expect=code)
        assert REFUSED in output
        assert "no option --thread" in output
    assert not empty.contents("reduced")
    assert not (empty / "full/catalog.json").exists()
    empty.add("library.sh", "", collection="")
    empty.doit()
    assert empty.entries()["holiday.mkv"]["detections"] == ["cues", "tags"]


def test_such_a_build_is_neither_accepted_nor_proves_an_anchor(accepted):
    accepted.doit("snapshot")
    keep_as_broken(accepted, MISSPELT)
    assert REFUSED in add(accepted, "holiday.mkv", expect=1)
    accepted.use_tool(MISSPELT)
    assert REFUSED in accepted.doit("accept", expect=2)
    assert REFUSED in accepted.doit("regress", expect=2)


def test_a_baseline_in_which_everything_fails_passes_no_build_that_does_so_too(accepted):
    def fail(baseline):
        for entry in baseline["current"]["clips"]["files"]:
            entry.update(result=False, state=["exit 8"], detections=[], error_shapes=[])

    accepted.edit("baseline.json", fail)
    accepted.use_tool(MISSPELT)
    assert accepted.check(expect=1) == ["behaviour"]
    assert "0 of 3 files changed" in accepted.output
    assert REFUSED in accepted.findings("behaviour")


@pytest.mark.parametrize(
    "tool",
    [
        'grep -q FAULT "$1" && exit 1',
        'grep -q FAULT "$1" && echo broken index >&2 || echo needs subtitles >&2; exit 1',
    ],
)
def test_a_corpus_in_which_every_sample_has_the_same_bug_is_not_refused(empty, tool):
    empty.add("a.mkv", "FAULT-x")
    empty.use_tool(tool).doit("reduce", "accept", "check")
    assert not empty.runs("reduce", "audit")


def test_the_users_healthy_file_is_the_control(empty):
    empty.add("a.mkv", "FAULT-x")
    empty.add("good.mkv", "SPECIAL", collection="")
    tool = 'grep -q SPECIAL "$1" || exit 1'
    assert REFUSED in empty.use_tool(tool).doit(expect=2)
    assert "which is not there" in empty.use_tool(tool, 'control = "god.mkv"').doit(expect=2)
    empty.use_tool(tool, 'control = "good.mkv"').doit()


@pytest.mark.parametrize("left", ["link", "empty folder", "link to the file"])
def test_an_anchor_whose_sample_is_not_mounted_cannot_be_told(films, left):
    whole = f'[ $(wc -c < "$1") -ge {(films / "full/a.mkv").stat().st_size} ]'
    keep_as_broken(films, on("a.mkv", f"{whole} && echo found: overflow"))
    assert "on its full sample" in add(films, "a.mkv")
    place = films / ("full/a.mkv" if left == "link to the file" else "full")
    place.rename(films.root.parent / "away")
    place.mkdir() if left == "empty folder" else place.symlink_to("unmounted")
    assert "anchors" in films.check(expect=2)
    assert films.checked("anchors")["outcome"] == "could-not-tell"
    assert "Mount its disk" in films.doit("accept", expect=2)


def test_no_errors_are_not_a_full_coverage(films):
    assert "100%" not in films.doit("audit", "report")
    assert ">Coverage<" not in (films / "report/index.html").read_text()
