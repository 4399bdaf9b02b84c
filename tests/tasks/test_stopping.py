"""A failed verdict stops the call, and nothing that a user configures can hang it."""

import pytest

from tests.workspaces import SETTINGS

PUBLISH = "def task_publish():\n    return {'actions': ['touch published']}\n\n"


@pytest.mark.parametrize("options", [(), ("-s",), ("--continue",), ("-n", "4")])
def test_nothing_runs_after_a_failed_check(accepted, options):
    (accepted / "dodo.py").write_text(PUBLISH + (accepted / "dodo.py").read_text())
    before = (accepted / "baseline.json").read_bytes()
    accepted.use_tool("echo found: ghost")
    output = accepted.doit(*options, "check", "accept", "publish", expect=1)
    assert "Not run, since a task before failed: accept, publish." in output
    assert (accepted / "baseline.json").read_bytes() == before
    assert not (accepted / "published").exists()
    accepted.doit(*options, "accept", "check", "publish")
    assert (accepted / "published").exists()


def test_a_later_task_cannot_clear_a_failed_verdict(accepted):
    accepted.use_tool("echo found: ghost").doit("check", "reduce", "--validate", expect=1)


def test_nothing_runs_after_a_check_that_could_not_tell(accepted):
    (accepted / "dodo.py").write_text(PUBLISH + (accepted / "dodo.py").read_text())
    accepted.use_tool("kill -9 $$").doit("check", "publish", expect=2)
    assert not (accepted / "published").exists()


def test_a_pattern_that_backtracks_is_named_and_costs_no_run_to_mend(workspace):
    workspace.use_tool("echo " + "a" * 60 + "!").add("a.mkv", "x")
    workspace.configure(SETTINGS.replace("^error: (.+)", "^(a|aa)+$"))
    assert "the pattern '^(a|aa)+$' takes over" in workspace.doit(expect=2)
    workspace.configure(SETTINGS)
    assert not workspace.runs("catalog:full")
