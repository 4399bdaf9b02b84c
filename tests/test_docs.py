"""The manual's commands run, its settings are valid, and its links and tables are true."""

import os
import re
import shutil
import subprocess

import pytest

from corpus_tasks.check.checks.running import CHECKS
from corpus_tasks.model.methods import Method
from corpus_tasks.model.reading import read_toml
from corpus_tasks.model.shapes import SIGNATURES
from corpus_tasks.tasks.registry import TASKS
from corpus_tasks.workspace.settings import Settings
from synthetic import FIXTURES
from tests.gate import on
from tests.needs import ROOT
from tests.workspaces import DOIT, Workspace

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

# What the commands of a page must print, where ending well does not show that they work.
PRINTED = {
    "api.md": ["2 passed", "broken-slice.mkv exact", "pass behaviour", "reduced: "],
    "own-subject.md": ["Unwanted codec", "Decode-Generic"],
    "tasks.md": ["U reduce:broken-slice.mkv", "would remove reduced/broken-slice.mkv", ".  pack"],
    "tutorial.md": ["captions.mkv: gains detection: Bitrate peak", "The check exited with 1."],
}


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


def save_examples(page, folder):
    """Write each Python block that opens with a file's name into that file."""
    for block in blocks(page, "python"):
        if name := re.match(r"# (\w+\.py)\n", block):
            (folder / name[1]).write_text(block)


def shell(script, folder, expect=0):
    """Return all that a script printed. It stops at the first command that fails."""
    unset = ("CI", "CORPUS_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment["PATH"] = f"{DOIT.parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-exc", script], cwd=folder, env=environment, capture_output=True, errors="replace"
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout + done.stderr


@pages(lambda page: blocks(page, "sh"))
def test_the_commands_run(page, built, tmp_path):
    root = shutil.copytree(built, tmp_path / "workspace")
    # A page that opens with its settings is run under them.
    if re.search("^```(.+)", page.read_text(), re.MULTILINE)[1] == "toml":
        (root / "corpus.toml").write_text(blocks(page, "toml")[0])
    save_examples(page, root)
    printed = shell("".join(blocks(page, "sh")), root)
    assert [text for text in PRINTED.get(page.name, ()) if text not in printed] == []


def test_only_the_test_of_a_clip_that_a_new_build_changes_fails(workspace):
    workspace.use_tool()
    workspace.add("a.mkv", "FAULT-x")
    workspace.add("b.mkv", "FAULT-y")
    workspace.doit("reduce", "accept")
    save_examples(ROOT / "docs/api.md", workspace.root)
    workspace.use_tool(on("b.mkv", "echo found: ghost"))
    printed = shell("pytest test_corpus.py", workspace.root, expect=1)
    assert "1 failed, 1 passed" in printed
    assert "FAILED test_corpus.py::test_the_build_does_what_was_accepted[b.mkv]" in printed
    assert "AssertionError: gains detection: ghost" in printed


# The settings of a user's own subject need its module, and are run with their page.
@pages(lambda page: blocks(page, "toml") and page.name != "own-subject.md")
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


def test_the_readme_lists_every_page():
    index = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in index] == []


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("tasks.md", TASKS),
        ("reducing.md", [*Method, *SIGNATURES]),
        ("checks.md", [check.name for check in CHECKS]),
    ],
)
def test_the_reference_is_complete(page, words):
    text = (ROOT / "docs" / page).read_text()
    assert [word for word in words if f"`{word}`" not in text] == []


def test_the_architecture_names_real_files_and_tables():
    text = (ROOT / "docs/architecture.md").read_text()
    places = re.findall(r"(?:`(\w+)` in )?`(\w+/[\w/]+\.py)`", text)
    assert ("REMUXERS", "media/remux/remuxers.py") in places
    for name, path in places:
        file = ROOT / path if (ROOT / path).exists() else ROOT / "corpus_tasks" / path
        assert re.search(rf"^(class |def )?{name}\b", file.read_text(), re.MULTILINE), path
