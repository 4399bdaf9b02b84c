"""The manual's commands run, its settings are valid, and its links and tables are true."""

import os
import re
import shutil
import subprocess

import pytest

from corpus_tasks.model.methods import Method
from corpus_tasks.model.reading import read_toml
from corpus_tasks.model.shapes import SIGNATURES
from corpus_tasks.tasks.registry import TASKS
from corpus_tasks.workspace.settings import Settings
from synthetic import FIXTURES
from tests.needs import ROOT
from tests.workspaces import DOIT, Workspace

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages(which):
    return pytest.mark.parametrize("page", [*filter(which, PAGES)], ids=lambda page: page.name)


@pytest.fixture(scope="module")
def built(tmp_path_factory, media):
    workspace = Workspace(tmp_path_factory.mktemp("docs") / "workspace")
    for name in ("broken-slice", "clean"):
        workspace.add(f"{name}.mkv", media(FIXTURES[name].recipe))
    workspace.doit()
    return workspace.root


@pages(lambda page: blocks(page, "sh"))
def test_the_commands_run(page, built, tmp_path):
    root = shutil.copytree(built, tmp_path / "workspace")
    # A page that opens with its settings is run under them.
    if re.search("^```(.+)", page.read_text(), re.MULTILINE)[1] == "toml":
        (root / "corpus.toml").write_text(blocks(page, "toml")[0])
    environment = os.environ | {"PATH": f"{DOIT.parent}:{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh"))
    done = subprocess.run(
        ["sh", "-exc", script], cwd=root, env=environment, capture_output=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pages(lambda page: blocks(page, "toml"))
def test_the_settings_are_valid(page):
    for block in blocks(page, "toml"):
        assert read_toml(Settings, block.encode(), page.name).model_fields_set


@pages(bool)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.+)", target.read_text().lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}


@pytest.mark.parametrize(
    ("page", "words"), [("tasks.md", TASKS), ("reducing.md", [*Method, *SIGNATURES])]
)
def test_the_reference_is_complete(page, words):
    text = (ROOT / "docs" / page).read_text()
    assert [word for word in words if f"`{word}`" not in text] == []
