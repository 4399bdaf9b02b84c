"""A reader finds their way through a corpus of several pages, in real Chromium."""

import itertools
import re

import pytest

from corpus_tasks.check.compare import compare
from corpus_tasks.model.comparison import Side
from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation, Track
from corpus_tasks.report.html.evidence import Sample
from corpus_tasks.report.html.text_filter import RedactingFilter
from corpus_tasks.report.redaction import Redactor
from tests.report.browser import DESKTOP, PHONE, names, opened, require_sound
from tests.report.pages import KEPT_WHOLE, page_of, sample

FILLER = "The Very Long Name Of A Series That Went On And On"
LONG = [
    *(f"{FILLER} {FILLER} {end}.mkv" for end in "12"),
    *(f"{FILLER} S{s} {FILLER} E{e} {FILLER}.mkv" for s, e in itertools.product("12", "12")),
    *(f"{folder}/{FILLER}/long.mkv" for folder in "ab"),
]
AWKWARD = "a&order=name#b+c %41 `d`=é.mkv"
EPISODES = [f"Episode {number:02}.mkv" for number in range(70)]
SAMPLES = [
    *(sample(name, "common", f"own {name}", size=2000 - at) for at, name in enumerate(EPISODES)),
    *(sample(name, "wordy", name) for name in LONG),
    sample(AWKWARD, **KEPT_WHOLE | {"reason": f"{AWKWARD} needs a `regions` rule"}),
    sample("flaky.mkv", flaky=("tags",)),
    Sample("skipped.mkv", 5, skipped="too slow"),
    sample("tracks.mkv", tracks=(Track(type="Audio", format="truehd"),), traits=("german", "hevc")),
    sample("public.mkv", twin="hevc-hdr10.mkv"),
    sample("private.mkv", twin_reason="ffmpeg has no encoder for vc1"),
    sample("wide.mkv", *(f"kind {number:03}" for number in range(210))),
]
CHANGED = EPISODES[10:]
SHARE = {"public_findings": ["a"], "private_findings": ["b", "c", "d"]}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    before, after = (
        Side(label, dict.fromkeys(CHANGED, Observation(result=True, detections=found)))
        for label, found in (("baseline", ()), ("run", ("tags",)))
    )
    file = tmp_path_factory.mktemp("report") / "index.html"
    file.write_bytes(page_of(SAMPLES, compare(before, after), **SHARE))
    return file


@pytest.fixture(scope="module")
def tab(browser, file):
    with opened(browser, file) as page:
        yield page


@pytest.fixture
def page(tab, file):
    tab.goto("about:blank")
    tab.goto(file.as_uri())
    return tab


def view(page):
    controls = ("search", "outcome", "finding", "only", "order")
    values = [page.input_value(f"#{control}") for control in controls]
    return values, page.inner_text("#position"), names(page), opened_names(page)


def opened_names(page):
    return page.locator("#lines [open] .name").all_text_contents()


def is_in_view(page, selector):
    return 0 <= page.locator(selector).first.bounding_box()["y"] < page.viewport_size["height"]


def details_of(page, name):
    page.fill("#search", name)
    page.click("#lines summary")
    return page.inner_text("#lines .facts")


def test_a_reload_a_link_back_and_forward_keep_the_view(page, browser, file):
    first = view(page)
    page.type("#search", "epi")
    searched = view(page)
    page.select_option("#outcome", "exact")
    page.select_option("#finding", "Detections: common")
    page.select_option("#only", "changed")
    page.select_option("#order", "before")
    page.click("#next")
    page.click("#lines summary >> nth=20")
    page.wait_for_url(re.compile("open="))
    last = view(page)
    assert last[1:] == ("26\u201350 of 60", CHANGED[25:50], [CHANGED[45]])
    page.click("nav >> text=Findings")
    assert is_in_view(page, "#findings h2")
    page.go_back()
    page.reload()
    assert view(page) == last
    with opened(browser, file, page.evaluate("location.hash")) as linked:
        assert view(linked) == last
        assert is_in_view(linked, "#lines [open]")
    for _ in range(6):
        page.go_back()
    assert view(page) == first
    page.go_forward()
    assert view(page) == searched


def test_a_section_can_be_gone_to_again_and_back_returns_to_the_same_place(page):
    for _ in range(2):
        page.press("nav >> text=Baseline", "Enter")
        page.keyboard.press("Tab")
        assert is_in_view(page, "#baseline summary:focus")
    page.keyboard.press("Enter")
    page.locator("#baseline a").first.click()
    assert is_in_view(page, "#lines [open]")
    page.go_back()
    assert is_in_view(page, "#baseline a")


def test_a_name_is_a_link_to_its_sample_whatever_it_holds(page):
    page.click(f"#attention a:has-text('{AWKWARD}')")
    page.reload()
    assert (opened_names(page), page.input_value("#order")) == ([AWKWARD], "attention")


def test_an_outdated_or_mangled_link_says_what_is_missing(page, file):
    page.goto(f"{file.as_uri()}#order=constructor&finding=<b>gone&open=%E0%A4%A&page=999")
    assert page.inner_text("#position") == "76\u201385 of 85"
    assert "has no “<b>gone” or “constructor”" in page.inner_text("#lacking")


def test_next_goes_to_the_top_of_the_list_and_takes_the_keyboard_there(page):
    page.press("#next", "Enter")
    assert is_in_view(page, "#lines summary")
    page.keyboard.press("Enter")
    assert opened_names(page) == names(page)[:1]


def test_advice_shows_code_as_code_and_every_trouble_has_a_next_step(page):
    text = page.text_content("#attention")
    assert "<code>" not in text
    assert f"{AWKWARD} needs a regions rule" in text
    assert "`" not in text.replace(AWKWARD, "")
    for name, command in (("flaky", "doit accept"), ("skipped", "skip")):
        assert command in page.locator(f".group:has-text('{name}.mkv') code").all_text_contents()
        assert re.search(f"Next step\n.*{command}", details_of(page, f"{name}.mkv"))


def test_long_names_can_be_told_apart(page):
    page.select_option("#finding", "Detections: wordy")
    is_whole = "all => all.every(e => [e, e.parentNode].every(e => e.scrollWidth <= e.offsetWidth))"
    for selector in ("#lines .name", "#matrix tbody button"):
        assert {*LONG} <= {*page.locator(selector).all_inner_texts()}
        assert page.locator(selector).evaluate_all(is_whole)
    columns = page.locator("#matrix thead .cell").all_inner_texts()
    assert len({*columns}) == len(LONG)
    assert max(map(len, columns)) < 30
    options = page.locator("#finding option").all_text_contents()
    assert len({*options}) == len(options)


def test_changed_samples_are_marked_and_come_first(page):
    assert names(page) == CHANGED[:25]
    assert page.locator("#lines .badge").all_inner_texts() == ["changed"] * 25
    assert "gains detection “tags”" in details_of(page, CHANGED[0])
    page.fill("#search", EPISODES[0])
    assert not page.locator("#lines .badge").count()


def test_every_long_list_leads_to_its_rest(page):
    last = page.locator(f"#baseline a:text-is('{CHANGED[-1]}')")
    page.click("#baseline .group > summary")
    assert not last.is_visible()
    page.click("#baseline summary:text-is('10 more files')")
    last.click()
    assert opened_names(page) == CHANGED[-1:]
    page.fill("#search", "wide")
    page.click("text=Show all 210 findings")
    assert page.locator("#matrix button").last.inner_text() == "kind 209"


def test_findings_that_rest_on_one_sample_are_listed_for_the_whole_corpus(page):
    assert EPISODES[0] not in names(page)
    rows = [" ".join(row.split()) for row in page.locator("#singles li").all_text_contents()]
    assert len(rows) == len(EPISODES) + len(LONG) + 210
    assert f"{EPISODES[0]} own {EPISODES[0]}" in rows


def test_search_covers_tracks_and_traits(page):
    for words in ("TrueHD", "german", "audio german", "h265"):
        page.fill("#search", words)
        assert names(page) == ["tracks.mkv"]


def test_the_public_share_and_each_twin_or_its_reason_are_shown(page):
    assert "Public\n25%\ntwins hold 1 of 4 findings" in page.inner_text(".figures")
    assert "twins/hevc-hdr10.mkv" in details_of(page, "public.mkv")
    assert "no encoder for vc1" in details_of(page, "private.mkv")
    page.fill("#search", "")
    page.select_option("#only", "twin")
    assert names(page) == ["public.mkv"]
    require_sound(page, PHONE, DESKTOP)


def test_a_redacted_page_names_no_twin_trait_or_track():
    text = page_of(SAMPLES, text_filter=RedactingFilter(Redactor("salt"))).decode()
    assert not re.findall("hevc-hdr10|vc1|german|truehd|Episode|Series", text)


def test_a_whole_copy_is_not_reduced_and_the_median_lies_between(browser, tmp_path):
    whole = sample("a.mkv", method=Method.VERBATIM, clip_bytes=1000)
    (file := tmp_path / "index.html").write_bytes(page_of([whole, sample("b.mkv", clip_bytes=20)]))
    with opened(browser, file) as page:
        assert page.inner_text("h1") == "1 of 2 samples reduced, 1 copied whole"
        assert page.locator("#lines .tag").all_inner_texts() == ["whole copy", "exact"]
        assert "median 26x" in page.inner_text(".figures")
