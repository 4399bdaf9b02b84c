import re

from synthetic import FIXTURES
from tests.needs import ROOT

MANUAL = (ROOT / "docs" / "synthetic.md").read_text(encoding="utf-8")
OWN_FIXTURES, LONG_FILE = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


def test_the_manual_names_every_fixture():
    assert [name for name in FIXTURES if f"`{name}`" not in MANUAL] == []


def test_the_manuals_example_builds_its_defects(builder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(LONG_FILE, {})
    errors = builder.tools.decoder_errors("-ss", 269, "-t", 3, "-i", tmp_path / "long.mkv")
    assert "error while decoding MB" in errors


def test_the_manuals_own_fixture_is_proved(workspace):
    (workspace / "recipes.py").write_text(OWN_FIXTURES)
    assert "1 fixture, 1 proved" in workspace.doit("synth:early-broken-audio")
