import json
import shutil

import pytest

from synthetic import FIXTURES
from tests.workspaces import Workspace


@pytest.fixture(scope="module")
def catalogued(tmp_path_factory, media):
    workspace = Workspace(tmp_path_factory.mktemp("find") / "workspace").use_tool()
    workspace.add("combed.mkv", media(FIXTURES["interlaced-unflagged"].recipe))
    workspace.add("hdr.mkv", media(FIXTURES["hdr10plus-cc"].recipe))
    workspace.add("text.mkv", "FAULT-report ERROR-mmco")
    workspace.doit("catalog:full")
    return workspace


def found(workspace, *words):
    assert not workspace.runs("find", *words)
    return [name for name in workspace.entries() if name in workspace.output]


def test_every_word_must_match_a_trait_or_a_finding(catalogued):
    assert found(catalogued, "Interlaced") == ["combed.mkv"]
    assert found(catalogued, "H265", "10bit", "eng") == ["hdr.mkv"]
    assert "hevc; 10-bit; english" in catalogued.output
    assert found(catalogued, "report", "mmco") == ["text.mkv"]
    assert not (catalogued / "report").exists()
    assert found(catalogued, "hevc", "interlased") == []
    assert "'hevc' is in 1 sample." in catalogued.output
    assert "'interlased' is in 0 samples. Did you mean 'interlaced'?" in catalogued.output


def test_a_catalog_without_traits_is_searched_by_them_and_stays_as_it_is(catalogued, tmp_path):
    old = Workspace(shutil.copytree(catalogued.root, tmp_path / "old"))
    shutil.rmtree(old / ".corpus")
    catalog = old.catalog()
    for entry in catalog["files"]:
        del entry["traits"]
    (old / "full/catalog.json").write_text(json.dumps(catalog))
    old.add("new.mkv", "")
    assert found(old, "h264", "interlaced") == ["combed.mkv"]
    assert "The catalog is behind on 1 sample." in old.output
    assert old.catalog() == catalog
