"""Every check is seen to fail, and to name itself."""

import os
import shutil

import pytest

from corpus_tasks.check.checks.running import CHECKS
from corpus_tasks.engine.lock import locked
from tests.gate import Gate, on
from tests.workspaces import SETTINGS

HOLIDAY = 1  # its place in the catalogs


def test_a_new_build_that_behaves_the_same_passes_runs_each_clip_once_and_changes_nothing(accepted):
    accepted.use_tool("# another build")
    before = accepted.contents("full", "reduced"), (accepted / "baseline.json").read_bytes()
    assert accepted.check() == []
    assert sorted(accepted.ran.values()) == [1, 1, 1]
    assert [check["name"] for check in accepted.verdict["checks"]] == [c.name for c in CHECKS]
    assert accepted.check() == []
    assert sorted(accepted.ran.values()) == [1, 1, 1], "a host subject is never taken from a cache"
    after = accepted.contents("full", "reduced"), (accepted / "baseline.json").read_bytes()
    assert after == before


def test_broken_settings_still_give_a_verdict(accepted):
    accepted.configure("[subjcet]")
    assert accepted.check(expect=1) == ["settings"]
    assert "Did you mean 'subject'" in accepted.findings("settings")


@pytest.mark.parametrize(
    ("section", "rule"), [("regions", {"start": 9, "end": 1}), ("substitute", {"fixture": "nil"})]
)
def test_broken_rules(accepted, section, rule):
    accepted.rules(**{section: {"holiday.mkv": rule}})
    assert accepted.check(expect=1) == ["rules"]


def test_a_sample_changed_behind_its_catalog(accepted):
    path = accepted / "full/plain.mkv"
    before = path.stat()
    path.write_text("nothing WRONG")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert accepted.check(expect=1) == ["catalog"]


def test_a_new_sample_is_neither_catalogued_nor_accepted(accepted):
    accepted.add("new.mkv", "FAULT-new")
    assert accepted.check(expect=1) == ["catalog", "baseline"]
    accepted.doit()
    assert accepted.check(expect=1) == ["baseline"]
    assert accepted.findings("baseline") == "new.mkv: it has not been accepted"


def test_an_edited_catalog_is_caught_by_the_store_and_without_it(accepted):
    accepted.edit("full/catalog.json", lambda c: c["files"][HOLIDAY]["detections"].pop())
    assert accepted.check(expect=1) == ["catalog", "coverage"]
    accepted.remove(".corpus")
    assert accepted.check(expect=1) == ["coverage"]


def test_a_replaced_clip_fails_even_if_it_behaves_the_same(accepted):
    accepted.add("holiday.mkv", "FAULT-cues FAULT-tags", "reduced")
    assert accepted.check(expect=1) == ["clips", "baseline"]


def test_a_clip_made_under_other_rules_does_not_cover(accepted):
    accepted.rules(regions={"holiday.mkv": {"start": 0, "end": 1}})
    assert accepted.check(expect=1) == ["coverage"]


def test_a_skip_rule_does_not_hide_a_file_from_the_baseline(accepted):
    accepted.rules(skip={"holiday.mkv": {"reason": "slow"}})
    accepted.doit()
    assert accepted.check(expect=1) == ["baseline"]
    accepted.doit("accept")
    accepted.remove("full")
    assert accepted.check() == []
    assert "holiday.mkv: skipped by a rule: slow" in accepted.output


def test_a_damaged_snapshot(accepted):
    accepted.doit("snapshot")
    assert accepted.check() == []
    assert accepted.checked("snapshot")["outcome"] == "pass"
    stored = (path for path in (accepted / "snapshots").rglob("*") if path.is_file())
    victim = next(path for path in stored if path.read_bytes() == b"nothing wrong")
    victim.chmod(0o644)
    victim.write_bytes(b"nothing wronG")
    assert accepted.check(expect=1) == ["snapshot"]


def test_a_snapshot_that_lost_a_file_too_large_to_try(accepted):
    with (accepted / "full/extras.nfo").open("wb") as large:
        large.truncate(65 << 20)
    accepted.doit("snapshot")
    max((accepted / "snapshots/objects").glob("*/*"), key=os.path.getsize).unlink()
    assert accepted.check(expect=1) == ["snapshot"]
    assert accepted.findings("snapshot") == "full/extras.nfo: its stored copy is missing"


def test_snapshots_on_a_disk_that_is_not_mounted_are_not_taken_for_none(accepted):
    (accepted / "snapshots").symlink_to("unmounted")
    assert accepted.check(expect=2) == ["snapshot"]


def test_a_missing_subject_is_not_a_regression_and_not_a_pass(accepted):
    accepted.remove("tool.sh")
    assert accepted.check(expect=2) == ["build"]
    assert accepted.checked("build")["outcome"] == "could-not-tell"


@pytest.mark.parametrize("content", [None, "{"])
def test_no_usable_baseline(accepted, content):
    accepted.remove("baseline.json")
    if content:
        (accepted / "baseline.json").write_text(content)
    assert "baseline" in accepted.check(expect=1)


def test_a_baseline_of_fixtures_that_is_not_one_is_not_taken_for_an_empty_one(accepted):
    public = accepted.add("baseline.json", '{"another": "program"}', "synthetic")
    assert accepted.check(expect=1) == ["baseline", "fixtures", "behaviour"]
    assert "Restore it" in accepted.findings("baseline")
    public.unlink()
    public.symlink_to("unmounted")
    assert "baseline" in accepted.check(expect=2)


def test_an_empty_workspace_fails(empty):
    assert empty.check(expect=1) == ["baseline"]


def test_a_runner_with_only_clips_and_baseline(accepted, tmp_path):
    launcher = Gate(tmp_path / "runner")
    launcher.log = accepted.log
    shutil.copytree(accepted / "reduced", launcher / "reduced")
    for name in ("baseline.json", "corpus.toml", "tool.sh"):
        shutil.copy(accepted / name, launcher / name)
    assert launcher.check() == []
    assert "Skipped: rules, catalog, coverage, snapshot, fixtures, anchors." in launcher.output
    assert len(launcher.ran) == 3
    launcher.remove("reduced/plain.mkv")
    assert launcher.check(expect=1) == ["clips", "baseline"]
    launcher.remove("reduced")
    assert launcher.check(expect=1) == ["baseline"]
    assert "nothing to check" in launcher.findings("baseline")


def test_a_changed_decision_fails_and_confirm_runs_only_that_sample(accepted):
    accepted.use_tool(on("plain.mkv", "echo found: ghost"))
    assert accepted.check("--confirm", expect=1) == ["behaviour"]
    assert accepted.findings("behaviour") == "plain.mkv: gains detection: ghost"
    assert accepted.checked("behaviour")["notes"] == ["plain.mkv: confirmed on its full sample"]


def test_a_message_that_comes_or_goes_is_a_change_and_only_a_rewording_is_a_note(accepted):
    def saying(message, settings=""):
        accepted.use_tool(on("2019.mkv", f"echo error: {message}"), settings)

    saying("the index is damaged")
    assert accepted.check(expect=1) == ["behaviour"]
    assert accepted.findings("behaviour").endswith("2019.mkv: gains error: the index is damaged")
    accepted.doit("accept")
    saying("corrupt index")
    assert accepted.check() == []
    assert (
        "2019.mkv: its messages differ harmlessly: gains error: corrupt index; loses error: the"
        in accepted.output
    )
    saying("cannot seek")
    assert accepted.check(expect=1) == ["behaviour"]
    saying("cannot seek", '[check.classes]\nIndex = ["INDEX", "cannot seek"]')
    assert accepted.check() == []
    accepted.use_tool()
    assert accepted.check(expect=1) == ["behaviour"]


def test_reading_the_same_output_differently_is_noticed(accepted):
    accepted.configure(SETTINGS.replace("found: (.+)", "found: (tags)"))
    assert accepted.check(expect=1) == ["behaviour"]
    assert "read differently" in accepted.output


def test_staging_lets_a_small_change_through(accepted):
    accepted.use_tool(on("plain.mkv", "echo found: tags"), '[check]\npolicy = "staging"')
    assert accepted.check() == []
    assert "note: plain.mkv: gains detection: tags" in accepted.output
    assert accepted.check("--policy", "strict", expect=1) == ["behaviour"]


def test_a_repeated_hang_is_a_regression_and_a_single_one_is_not(accepted, tmp_path):
    accepted.use_tool(on("plain.mkv", f"mkdir '{tmp_path}/once' && sleep 60"), "timeout = 1")
    assert accepted.check() == []
    accepted.use_tool(on("plain.mkv", "sleep 60"), "timeout = 1")
    assert accepted.check(expect=1) == ["behaviour"]
    assert accepted.ran["plain.mkv"] == 2
    assert "hung twice" in accepted.findings("behaviour")


def test_a_killed_subject_cannot_tell_and_is_not_cached(accepted):
    accepted.use_tool(on("plain.mkv", "kill -9 $$"))
    assert accepted.check(expect=2) == ["behaviour"]
    assert accepted.runs("catalog:full", expect=2) == {"plain.mkv": 1}


@pytest.mark.parametrize("name", ["full/plain.mkv", "snapshots/good.json", "set-aside/a.mkv"])
def test_a_verdict_never_overwrites_what_cannot_be_made_again(accepted, name):
    precious = accepted.add(name, "precious", collection="")
    accepted.doit("check", "--json", name, expect=3)
    assert precious.read_text() == "precious"


def test_a_check_that_is_locked_out_leaves_no_old_pass(accepted):
    old = accepted.add("verdict.json", '{"verdict": "pass"}', collection="")
    with locked(accepted / ".corpus"):
        assert "is locked" in accepted.doit("check", "--json", "verdict.json", expect=2)
    assert not old.exists()
