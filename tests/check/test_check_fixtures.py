"""Fixtures in the baseline, under real ffmpeg."""

import shutil

from tests.gate import Gate

RECIPES = """
from dataclasses import replace
from synthetic import FIXTURES as LIBRARY, ProbeFindings
FIXTURES = [replace(LIBRARY["broken-slice"], probe=ProbeFindings({"Invented"}))]
"""


def test_from_synth_to_a_fresh_clone(empty, tmp_path):
    empty.doit("synth:broken-slice")
    assert empty.check(expect=1) == ["baseline"]
    empty.add("Private Film.mkv", "text")
    empty.doit("reduce", "accept")
    committed = (empty / "synthetic/baseline.json").read_text()
    assert "broken-slice" in committed
    assert "Private" not in committed
    empty.doit("snapshot", "regress", "--corpus", "synthetic")
    assert "1 file compared: no difference." in empty.doit("compare")

    clone = Gate(tmp_path / "clone")
    (clone / "synthetic").mkdir()
    shutil.copy(empty / "synthetic/baseline.json", clone / "synthetic")
    assert clone.check() == []
    assert "0 of 1 file changed" in clone.checked("behaviour")["summary"]
    assert [*clone.contents("synthetic")] == ["synthetic/baseline.json"]
    assert "says this already" in clone.doit("accept")

    (clone / "recipes.py").write_text(RECIPES)
    assert clone.check(expect=1) == ["fixtures"]
    assert "missing detection 'Invented'" in clone.findings("fixtures")
    clone.remove("recipes.py")

    clone.edit("synthetic/baseline.json", lambda b: b["files"][0].update(key="an older recipe"))
    assert clone.check(expect=1) == ["baseline"]
    assert "its recipe has changed" in clone.findings("baseline")

    empty.add("broken-slice.mkv", "not the fixture", "synthetic")
    assert empty.check(expect=1) == ["fixtures"]

    empty.doit("accept", "--drop-fixture", "broken-slice")
    assert "broken-slice" not in (empty / "synthetic/baseline.json").read_text()
    empty.doit("accept", "--rollback")
    assert (empty / "synthetic/baseline.json").read_text() == committed
