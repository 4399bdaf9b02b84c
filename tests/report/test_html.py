"""`doit report`, in real Chromium."""

import json
import os
import re
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest

from corpus_tasks.engine.lock import locked
from synthetic import FIXTURES
from tests.report.browser import DESKTOP, PHONE, names, opened, require_sound
from tests.report.pages import KEPT_WHOLE, page_of, sample
from tests.workspaces import Workspace

NAMES = [
    "<img src=x onerror=alert(1)><!--<script>{{7*7}}\"'&amp;`Secret`.mkv",
    "</script>Secret.mkv",  # in a folder named "<"
    "Secret" + "w" * 236 + ".mkv",
    os.fsdecode(b"Secret\xff.mkv"),
]


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """A workspace with a bit of everything, in which all that is private holds "secret"."""
    workspace = Workspace(tmp_path_factory.mktemp("Secret") / "workspace")
    workspace.use_tool(before='case "$1" in *killed*) kill -9 $$;; esac')
    for name in NAMES:
        workspace.add(name, "FAULT-secretcommon")
    workspace.add("Secret folder/rare.mkv", "FAULT-secretcommon FAULT-secretrare ERROR-secrettitle")
    workspace.add("Secret skipped.mkv", "")
    workspace.rules(
        skip={"Secret skipped.mkv": {"reason": "a <b>secret</b> reason"}},
        timeout={"Secret gone.mkv": {"seconds": 5, "note": "a secret note"}},
    )
    workspace.doit("reduce", "accept")
    catalog = workspace.catalog("reduced")
    files = [entry | {"blake3": entry["clip_blake3"], "bytes": 1} for entry in catalog["files"]]
    files[0] |= {"detections": ["secretnew"], "warnings": ["secret wording"]}
    run = {"build": catalog["build"], "corpus": "reduced", "seconds": 1, "files": files[:-1]}
    run["incomplete"] = [{"file": files[-1]["file"], "reason": "a secret timeout"}]
    run["started"] = datetime.now(UTC).isoformat()
    workspace.add("secret-build/observations.json", json.dumps(run), "runs")
    workspace.add("secret-old/observations.json", '{"started": "2020-01-01T00:00Z", ', "runs")
    workspace.add("Secret killed.mkv", "")
    return workspace


def report(workspace, *options, expect=0):
    assert "report/index.html" in workspace.doit("report", *options, expect=expect)
    return workspace / "report/index.html"


def test_a_real_sample_has_its_defect_and_its_window_on_the_timeline(workspace, media, browser):
    workspace.add("a.mkv", media(FIXTURES["broken-slice"].recipe, seconds=12))
    with opened(browser, report(workspace)) as page:
        assert page.inner_text("h1") == "1 sample reduced and proven"
        assert not page.locator("#attention").count()
        track, defect, kept = (
            page.locator(f"#lines .{part}").first.bounding_box()
            for part in ("track", "defect", "mark.kept")
        )
        assert (defect["x"] - track["x"]) / track["width"] == pytest.approx(0.5, abs=0.1)
        assert kept["x"] <= defect["x"] < kept["x"] + kept["width"] < track["x"] + track["width"]
        assert "Closed captions" in page.inner_text("#gaps")
        require_sound(page, (1280, "dark"), (360, "light"))
    assert "Decode-Generic" in report(workspace, "--redact").read_text()


def test_trouble_leads_and_users_text_stays_text(troubled, browser):
    with opened(browser, report(troubled, expect=2)) as page:
        assert page.inner_text("h1") == "No proven clip for 1 of 6 samples"
        assert "differs from the baseline on 1 file" in page.inner_text("#verdict")
        assert names(page)[0] == "Secret killed.mkv"
        assert {*NAMES[:3], "Secret\\xff.mkv"} < {*names(page)}
        assert not page.locator("img, main b").count()
        for name in NAMES[:2]:
            page.click(f"#lines summary >> nth={names(page).index(name)}")
        page.wait_for_url(re.compile("open=.*open="))
        page.reload()
        assert {*page.locator("#lines [open] .name").all_text_contents()} == {*NAMES[:2]}
        attention = page.text_content("#attention")
        for words in ("killed by signal 9", "a <b>secret</b> reason", "secret-old", "Secret gone"):
            assert words in attention
        assert "gains detection “secretnew”" in page.inner_text("#baseline")
        assert "secret-build" in page.inner_text("#history")
        single = page.locator("#matrix tr:has(.single) button").all_text_contents()
        assert single == ["secretrare", "secrettitle"]
        require_sound(page, DESKTOP, PHONE)


def test_a_redacted_page_holds_nothing_of_the_users(troubled, browser):
    file = report(troubled, "--redact", expect=2)
    text = file.read_text()
    assert not re.findall(r"(?i).{0,30}(?:secret|rare\.mkv|tool\.sh|/tmp).{0,30}", text)
    with opened(browser, file) as page:
        ids = names(page)
        page.click("#attention a.name >> nth=0")
        address = page.url
        assert page.inner_text("h1") == "No proven clip for 1 of 6 samples"
    assert len(set(ids)) == 7
    assert address.endswith(f"#open={ids[0]}")
    assert "Secret killed.mkv" in troubled.doit("status", ids[0])


def test_an_empty_and_an_all_failed_workspace_render(workspace, browser):
    with opened(browser, report(workspace)) as page:
        assert page.inner_text("h1") == "No samples yet"
        require_sound(page, PHONE)
    workspace.use_tool(before="kill -9 $$").add("a.mkv", "a")
    with opened(browser, report(workspace, expect=2)) as page:
        assert page.inner_text("h1") == "No proven clip for 1 of 1 sample"
        assert names(page) == ["a.mkv"]
        require_sound(page, PHONE)


@pytest.mark.parametrize(
    ("words", "code"), [("report --redcat", 3), ("reduce --sample typo report", 3), ("report", 2)]
)
def test_a_call_that_fails_early_leaves_no_old_page(workspace, browser, words, code):
    file = workspace.add("index.html", page_of([sample("a.mkv")]), "report")
    with opened(browser, file) as page:
        assert page.locator(".verdict.good").count()
    with locked(workspace / ".corpus") if words == "report" else nullcontext():
        workspace.doit(*words.split(), expect=code)
    assert not file.exists()


def test_other_calls_leave_the_page(workspace):
    file = workspace.add("index.html", "the page", "report")
    workspace.doit("report", "--help")
    workspace.doit("reduce", "--nosuch", expect=3)
    assert file.read_text() == "the page"
    workspace.doit("report", "explain", "typo.mkv", expect=3)
    assert "No samples yet" in file.read_text()


def test_the_policy_stops_any_other_script_and_any_request(browser, tmp_path):
    file = tmp_path / "index.html"
    page_of_nothing = page_of([])
    intruder = b"<script>document.title = 'ran'</script><img src='beside.png'></body>"
    file.write_bytes(page_of_nothing.replace(b"</body>", intruder))
    page = browser.new_page()
    refused = []
    page.on("requestfailed", lambda request: refused.append(request.failure))
    page.goto(file.as_uri())
    assert (page.title(), refused) == ("No samples yet · corpus-tasks", ["csp"])
    page.close()


def test_ten_thousand_samples_are_searched_filtered_sorted_and_paged(browser, tmp_path):
    def numbered(number):
        detections = (f"kind {number % 300}", *(["unique"] if number == 4321 else []))
        whole = KEPT_WHOLE if number % 100 == 7 else {}
        return sample(f"Épisode {number}.mkv", *detections, size=1000 + number, **whole)

    file = tmp_path / "index.html"
    file.write_bytes(page_of([*map(numbered, range(10_000))]))
    with opened(browser, file) as page:
        assert page.inner_text("h1") == "9,900 of 10,000 samples reduced, 100 kept whole"
        assert names(page)[0] == "Épisode 7.mkv"
        assert page.evaluate("document.querySelectorAll('*').length") < 4000
        require_sound(page, PHONE)
        page.select_option("#order", "before")
        page.click("#next")
        assert names(page)[0] == "Épisode 9974.mkv"
        page.select_option("#outcome", "kept whole")
        assert page.inner_text("#position") == "1\u201325 of 100"
        page.click("#matrix button:text-is('kind 7')")
        assert page.inner_text("#position") == "1\u201325 of 34"
        page.select_option("#outcome", "")
        page.select_option("#finding", "single")
        assert names(page) == ["Épisode 4321.mkv"]
        page.select_option("#finding", "")
        page.fill("#search", "E\u0301PISODE 8765")
        assert names(page) == ["Épisode 8765.mkv"]
        page.fill("#search", "nothing has this")
        assert page.inner_text("#position") == "No sample matches."
