"""The page shows real pictures of the defects and of changed outputs, in real Chromium."""

import os
import shutil
import subprocess

import pytest

from synthetic import FIXTURES
from tests.films import add_film
from tests.gate import Gate
from tests.needs import need_tools
from tests.report.browser import PHONE, opened, require_sound

# The film is red, but blue in one frame, in the middle of its region.
PAINT = "drawbox=c=red:t=fill,drawbox=c=blue:t=fill:enable='between(t,9.3,9.5)'"
_COLOURS = """images => Promise.all(images.map(async image => {
    await image.decode();
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(image, 0, 0, 1, 1);
    const levels = [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    return ["red", "green", "blue"][levels.findIndex(level => level > 128)] ?? "black";
}))"""


def encoding(filters):
    """Shell code that writes a video beside the copy."""
    return f'ffmpeg -v error -i "$1" -an -sn -vf "{filters}" -c:v mpeg4 "$1.avi"'


def colours(page, selector):
    return page.locator(selector).evaluate_all(_COLOURS)


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """A workspace whose newest check saw the end of an output turn black."""
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    gate = Gate(tmp_path_factory.mktemp("frames") / "workspace").use_tool(encoding("null"))
    plain = add_film(gate, "a.mkv", "alpha").rename(gate.root.parent / "plain.mkv")
    painting = ("-map", "0", "-c", "copy", "-vf", PAINT, "-c:v", "libx264", "-g", "5")
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", plain, *painting, gate / "full/a.mkv"], check=True
    )
    gate.rules(regions={"a.mkv": [{"start": 9, "end": 9.88}]})
    gate.doit("reduce", "accept")
    gate.use_tool(encoding("drawbox=c=black:t=fill:enable='gte(t,0.4)'")).check(expect=1)
    gate.doit("report")
    shutil.copy(gate / "report/index.html", gate.root.parent / "first.html")
    return gate


def test_a_clip_has_a_frame_at_its_defect_and_a_changed_output_has_two(changed, browser):
    with opened(browser, changed.root.parent / "first.html", "#open=a.mkv") as page:
        assert colours(page, ".thumbnail img, .details > figure img") == ["blue", "blue"]
        assert page.inner_text(".details > figure") == "At 0:09.4: region rule"
        for place in ("#lines", "#baseline"):
            before, after = colours(page, f"{place} .pair img")
            assert before != after == "black"
        left, right = (image.bounding_box() for image in page.locator("#baseline .pair img").all())
        assert (left["y"], left["x"] < right["x"]) == (right["y"], True)
        require_sound(page, PHONE)
    assert "/9j/" not in (changed / "baseline.json").read_text()  # A JPEG starts so in base64.


def test_a_second_report_runs_no_ffmpeg_and_gc_spares_the_baselines_frames(changed, tmp_path):
    log, spy = tmp_path / "ffmpeg.log", tmp_path / "ffmpeg"
    spy.write_text(f'#!/bin/sh\necho "$@" >> {log}\nexec {shutil.which("ffmpeg")} "$@"\n')
    spy.chmod(0o755)
    for place in changed.root.glob(".corpus/raw/??/*"):
        os.utime(place, (0, 0))
    watched = Gate(changed.root)
    watched.env["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    watched.doit("gc", "report")
    assert not log.exists()
    assert 'alt="Baseline: ' in (changed / "report/index.html").read_text()


@pytest.mark.parametrize("option", ["--redact", "--frames=0"])
def test_a_page_can_do_without_frames(changed, browser, option):
    changed.doit("report", option)
    assert os.listdir(changed / "report") == ["index.html"]
    assert "data:image" not in (changed / "report/index.html").read_text()
    with opened(browser, changed / "report/index.html") as page:
        page.click("#lines summary")
        assert ("--frames 1 shows all" in page.inner_text("#lines")) == (option != "--redact")


def test_a_sample_with_a_region_rule_shows_what_locate_found(workspace, media, browser):
    workspace.use_tool().add("a.mkv", media(FIXTURES["broken-slice"].recipe, seconds=12))
    workspace.rules(regions={"a.mkv": [{"start": 5, "end": 7}]})
    workspace.doit("locate", "--sample", "a.mkv", "report")
    with opened(browser, workspace / "report/index.html") as page:
        assert page.get_attribute(".mark.defect", "title").startswith("decode error: 0:0")
