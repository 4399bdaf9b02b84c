"""A new clip erases no regression, a rename loses nothing, and no last copy is overwritten."""

import pytest

from tests.check.test_anchor import add, keep_as_broken
from tests.films import add_film
from tests.gate import on

BLIND = on("a.mkv", "exit 0")
OTHER_SETTINGS = "[reduce]\nmax_runs = 41"


def holders(workspace, content):
    return [
        at for at, held in workspace.contents("reduced", "set-aside").items() if held == content
    ]


@pytest.mark.parametrize("before", [[], ["clean"], ["forget", "reduce"]])
def test_a_clip_that_is_cut_anew_stays_checked_until_accept_has_shown_the_change(films, before):
    accepted = (films / "reduced/a.mkv").read_bytes()
    films.use_tool(BLIND, OTHER_SETTINGS)
    if before:
        films.doit(*before)
    films.doit("report")
    assert b"FAULT-alpha" not in (films / "reduced/a.mkv").read_bytes()
    assert films.check(expect=1) == ["baseline", "behaviour"]
    assert films.findings("behaviour") == "a.mkv: loses detection: alpha"
    assert "a.mkv\n      - detection: alpha" in films.doit("accept")
    assert films.check() == []

    assert holders(films, accepted), "a rollback needs it"
    films.use_tool(f"{BLIND}; echo found: more", OTHER_SETTINGS).doit("accept")
    assert not holders(films, accepted)


def test_a_mended_build_gets_its_accepted_clip_back(films):
    before = films.contents("reduced")
    films.use_tool(BLIND, OTHER_SETTINGS).doit("reduce")
    films.use_tool().doit("reduce")
    assert films.contents("reduced") == before
    assert films.check() == []


def test_accept_shows_the_change_even_where_the_accepted_clip_was_deleted(films):
    films.remove("reduced/a.mkv")
    films.use_tool(BLIND).doit()
    assert "a.mkv\n      - detection: alpha" in films.doit("accept")


def test_a_renamed_sample_keeps_its_clip_its_baseline_its_anchor_and_its_runs(films):
    keep_as_broken(films, BLIND)
    add(films, "a.mkv")
    films.doit("snapshot", "regress")
    clip = (films / "reduced/a.mkv").read_bytes()
    (films / "full/kept").mkdir()
    (films / "full/a.mkv").rename(films / "full/kept/new.mkv")
    assert "its sample is now kept/new.mkv" in films.doit("status")
    films.doit("snapshot", "regress")
    assert holders(films, clip) == ["reduced/kept/new.mkv"]
    assert films.check() == []
    assert films.doit("anchor").startswith("kept/new.mkv, enforced on its clip")
    runs = sorted(at.name for at in (films / "runs").iterdir())
    assert "2 files compared: 1 renamed" in films.doit("compare", *runs)

    films.use_tool(on("new.mkv", "exit 0"), OTHER_SETTINGS).doit()
    assert films.check(expect=1) == ["baseline", "anchors", "behaviour"]
    assert films.findings("behaviour") == "kept/new.mkv: loses detection: alpha"
    films.use_tool().doit()
    assert "a.mkv is now kept/new.mkv" in films.doit("accept")
    films.doit("anchor", "remove", "new.mkv")


def test_a_rename_under_a_broken_build_is_no_new_file(films):
    (films / "full/a.mkv").rename(films / "full/c.mkv")
    films.use_tool(on("c.mkv", "exit 0"), OTHER_SETTINGS).doit()
    assert "behaviour" in films.check(expect=1)
    assert films.findings("behaviour") == "c.mkv: loses detection: alpha"


def test_two_samples_may_trade_names(films):
    a, b = ((films / f"reduced/{name}.mkv").read_bytes() for name in "ab")
    for old, new in ("at", "ba", "tb"):
        (films / f"full/{old}.mkv").rename(films / f"full/{new}.mkv")
    films.doit()
    assert (holders(films, a), holders(films, b)) == (["reduced/b.mkv"], ["reduced/a.mkv"])
    assert films.check() == []


@pytest.mark.parametrize("has_baseline", [True, False])
def test_the_clip_of_a_sample_that_was_emptied_is_set_aside(films, has_baseline):
    if not has_baseline:
        films.remove("baseline.json")
    clip = (films / "reduced/a.mkv").read_bytes()
    films.add("a.mkv", "")
    assert "cannot be cut again" in films.doit()
    assert holders(films, clip) == ["set-aside/reduced/a.mkv"]

    # Moved back by the user, it is still bytes that this program once wrote.
    (films / "set-aside/reduced/a.mkv").replace(films / "reduced/a.mkv")
    films.doit("clean")
    films.doit()
    assert holders(films, clip) == ["set-aside/reduced/a.mkv"]


def test_a_waiting_clip_whose_sample_goes_is_set_aside_in_the_end(films):
    clip = (films / "reduced/a.mkv").read_bytes()
    films.use_tool(BLIND, OTHER_SETTINGS).doit("reduce", "accept")
    add_film(films, "a.mkv", "gamma")
    films.doit("reduce", "accept")
    assert [at.partition("/")[0] for at in holders(films, clip)] == ["set-aside"]
