import re

from synthetic import FIXTURES
from tests.needs import ROOT

MANUAL = (ROOT / "docs" / "synthetic.md").read_text(encoding="utf-8")


def test_the_manual_names_every_fixture():
    assert [name for name in FIXTURES if f"`{name}`" not in MANUAL] == []


def test_the_manuals_example_builds_its_defects(builder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    errors = builder.tools.decoder_errors("-ss", 269, "-t", 3, "-i", tmp_path / "long.mkv")
    assert "error while decoding MB" in errors
