"""The page leads with the newest verdict, as a reader sees it."""

import pytest

from tests.gate import SAMPLES, Gate, on
from tests.report.browser import DESKTOP, PHONE, opened, require_sound

STAGING = '[check]\npolicy = "staging"'
REGRESSION = on("plain.mkv", "echo found: tags")


@pytest.fixture
def gate(workspace):
    gate = Gate(workspace.root).use_tool()
    for name, text in SAMPLES.items():
        gate.add(name, text)
    gate.doit("snapshot", "accept")
    return gate


def top(gate, browser, *options, expect=0):
    """The tone and the title of the page, with its visible text in `gate.text`."""
    gate.doit("report", *options, expect=expect)
    with opened(browser, gate / "report/index.html") as page:
        gate.text = page.inner_text("main")
        tone = page.get_attribute(".verdict", "class").removeprefix("verdict ")
        return tone, page.inner_text("h1").partition(" on command")[0]


def test_accept_new_build_check_report(gate, browser):
    gate.check()
    assert top(gate, browser) == ("good", "The check passed")

    gate.use_tool(REGRESSION)
    assert top(gate, browser) == ("warn", "doit check has not judged this build")
    gate.check(expect=1)
    assert top(gate, browser) == ("bad", "The check failed")
    assert "plain.mkv: gains detection: tags" in gate.text
    with opened(browser, gate / "report/index.html") as page:
        require_sound(page, DESKTOP, PHONE)
    assert top(gate, browser, "--redact") == ("bad", "The check failed")
    assert "plain" not in gate.text

    gate.use_tool()
    assert top(gate, browser) == ("good", "The check passed")


def test_the_policy_in_force_decides(gate, browser):
    gate.use_tool(REGRESSION).doit()
    gate.check("--policy", "staging")
    assert top(gate, browser) == ("bad", "The check failed")
    gate.use_tool(REGRESSION, STAGING)
    assert top(gate, browser) == ("warn", "The check passed")
    assert "under the staging policy, with 1 file changed" in gate.text


def test_an_accepted_change_leaves_no_old_run_or_verdict_red(gate, browser):
    gate.use_tool(REGRESSION).doit("regress", "--corpus", "reduced")
    assert top(gate, browser) == ("bad", "The newest run differs from the baseline on 1 file")
    gate.check(expect=1)
    gate.use_tool("echo found: meant").doit("reduce", "accept")
    assert top(gate, browser)[0] == "plain"
    assert "differs" not in gate.text
    gate.check()
    assert top(gate, browser) == ("good", "The check passed")


def test_a_build_that_opens_no_file_still_gets_a_red_page(gate, browser):
    gate.use_tool("exit 1").check(expect=1)
    assert top(gate, browser, expect=2) == ("bad", "The check failed")
    gate.remove("tool.sh")
    gate.doit("report", expect=2)
    assert not (gate / "report/index.html").exists()
