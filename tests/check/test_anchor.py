import pytest

from synthetic import Matroska
from tests.gate import on
from tests.workspaces import SETTINGS, TOOL

BLIND = on("holiday.mkv", "exit 0")


def keep_as_broken(workspace, before):
    (workspace / "old.sh").write_text(TOOL.format(log=workspace.log, before=before))
    (workspace / "old.sh").chmod(0o755)
    (workspace / "broken.toml").write_text(SETTINGS.replace("tool.sh", "old.sh"))


def add(workspace, sample, *words, expect=0):
    return workspace.doit("anchor", "add", sample, "--broken", "broken.toml", *words, expect=expect)


def test_an_anchor_is_enforced_and_cannot_be_accepted_away(accepted):
    accepted.use_tool("# a second baseline").doit("accept")
    keep_as_broken(accepted, BLIND)
    assert "on its clip" in add(accepted, "holiday.mkv", "--expect", "cues", "--note", "bug 7")
    accepted.doit("accept", "--rollback")
    assert "expects cues" in accepted.doit("anchor")
    assert accepted.check() == []

    accepted.use_tool(BLIND)
    before = accepted.pinned()
    assert "lacks 'cues' (bug 7)" in accepted.doit("accept", expect=1)
    assert accepted.pinned() == before
    assert accepted.check(expect=1) == ["anchors", "behaviour"]

    accepted.doit("anchor", "remove", "holiday.mkv")
    accepted.doit("accept")


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["--expect", "never"], "the fixed build fails"),
        (["--expect", "state: exit 0"], "the broken build passes"),
        (["--expect", "cues", "--forbid", "typo"], "never shows 'typo'"),
    ],
)
def test_a_claim_that_does_not_tell_the_builds_apart_is_refused(accepted, words, why):
    keep_as_broken(accepted, BLIND)
    before = (accepted / "baseline.json").read_bytes()
    assert why in add(accepted, "holiday.mkv", *words, expect=1)
    assert (accepted / "baseline.json").read_bytes() == before


def test_a_bug_that_only_the_whole_sample_shows_is_enforced_there(empty, media):
    film = empty.use_tool().add("film.mkv", media(Matroska(), seconds=8))
    empty.doit("reduce", "accept")
    when_whole = f'[ $(wc -c < "$1") -ge {film.stat().st_size} ] && echo found: overflow'
    keep_as_broken(empty, when_whole)
    assert "full sample\n  forbids detection: overflow" in add(empty, "film.mkv")

    empty.use_tool(when_whole)
    assert empty.check(expect=1) == ["anchors"]

    empty.use_tool(on("film.mkv", f"{when_whole} >/dev/null || echo found: short"))
    assert empty.check("--confirm", expect=1) == ["behaviour"]
    assert "only its clip changes so; its sample is as it was" in empty.output

    empty.use_tool().add("film.mkv", "another film")
    assert "anchors" in empty.check(expect=1)

    empty.remove("full")
    assert empty.check() == []
    assert empty.checked("anchors")["outcome"] == "skipped"
