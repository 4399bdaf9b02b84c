from tests.gate import on


def test_accepting_some_then_all_then_rolling_back(accepted):
    original = accepted.pinned()
    accepted.use_tool("echo found: ghost")
    output = accepted.doit("accept", "--sample", "plain.mkv")
    assert "plain.mkv\n      + detection: ghost" in output
    partly = original | {"plain.mkv": ["ghost"]}
    assert accepted.pinned() == partly
    assert accepted.check(expect=1) == ["behaviour"]
    accepted.doit("accept")
    assert accepted.check() == []
    content = (accepted / "baseline.json").read_bytes()
    assert "says this already" in accepted.doit("accept")
    assert (accepted / "baseline.json").read_bytes() == content
    accepted.remove(".corpus")
    assert "- detection: ghost" in accepted.doit("accept", "--rollback")
    assert accepted.pinned() == partly


def test_a_rebuild_never_blesses_a_regression(accepted):
    accepted.use_tool("echo found: ghost").doit()
    assert accepted.check(expect=1) == ["behaviour"]


def test_one_unfinished_run_accepts_nothing(accepted):
    before = (accepted / "baseline.json").read_bytes()
    accepted.use_tool(f"echo found: ghost; {on('plain.mkv', 'kill -9 $$')}")
    assert "nothing was accepted" in accepted.doit("accept", expect=2)
    assert (accepted / "baseline.json").read_bytes() == before


def test_only_a_removed_sample_leaves_the_baseline(accepted):
    accepted.remove("reduced/holiday.mkv", "reduced/plain.mkv", "full/plain.mkv")
    assert "Removed:\n  plain.mkv" in accepted.doit("accept")
    assert "holiday.mkv" in accepted.pinned()
    accepted.remove("full", "reduced")
    assert "nothing to accept" in accepted.doit("accept", expect=2)
    assert len(accepted.pinned()) == 2


def test_another_mode_neither_passes_nor_mixes(accepted):
    accepted.edit("baseline.json", lambda b: b["current"]["clips"]["build"].update(mode="full"))
    assert accepted.check(expect=1) == ["baseline"]
    assert "cannot be mixed" in accepted.doit("accept", "--sample", "plain.mkv", expect=2)


def test_a_linked_baseline_stays_a_link_and_is_missed_when_its_disk_is(accepted, tmp_path):
    shared = (accepted / "baseline.json").rename(tmp_path / "shared.json")
    (accepted / "baseline.json").symlink_to(shared)
    accepted.use_tool("echo found: ghost").doit("accept")
    assert "ghost" in shared.read_text()
    shared.unlink()
    assert "baseline" in accepted.check(expect=2)


def test_wrong_calls(accepted):
    assert "no earlier baseline" in accepted.doit("accept", "--rollback", expect=2)
    assert "Did you mean 'plain.mkv'" in accepted.doit("accept", "--sample", "plan.mkv", expect=3)
