"""The package as users get it: from a wheel or a git URL, and through the demo."""

import json
import shutil
import subprocess
import sys

import pytest

from synthetic import FIXTURES
from tests.needs import ROOT, need_tools
from tests.workspaces import DOIT, Workspace

CORPUS_TASKS = DOIT.with_name("corpus-tasks")


def run(*argv, cwd=None, expect=0):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def repository(tmp_path):
    """The files of this checkout as they are now, committed."""
    need_tools("git")
    folder = tmp_path / "repository"
    for package in ("corpus_tasks", "media_common", "synthetic"):
        shutil.copytree(ROOT / package, folder / package)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test", "commit", "-qm", "All", cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_in_an_empty_folder_when_installed(tmp_path, repository, media, source):
    pip, bin_folder = (sys.executable, "-m", "pip", "-q"), tmp_path / "venv/bin"
    package = f"git+file://{repository}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "-w", tmp_path, repository)
        (package,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    run(*pip, "--python", bin_folder / "python", "install", "--no-compile", package)
    shutil.rmtree(repository)

    (folder := tmp_path / "mine").mkdir()
    run(bin_folder / "corpus-tasks", "init", cwd=folder)
    shutil.copy(media(FIXTURES["broken-slice"].recipe), folder / "full/a.mkv")
    assert "reduced to" in run(bin_folder / "doit", cwd=folder)
    run(bin_folder / "doit", "report", cwd=folder)
    assert "a.mkv" in (folder / "report/index.html").read_text()


def test_init_keeps_what_is_there_and_git_sees_no_private_name(tmp_path, media):
    need_tools("git")
    root = tmp_path / "workspace"
    root.mkdir()
    (root / ".gitignore").write_text("mine")
    (root / "corpus.toml").write_text("# Mine.\n")
    run(CORPUS_TASKS, "init", root)
    ignored = (root / ".gitignore").read_text()
    assert "kept corpus.toml" in run(CORPUS_TASKS, "init", cwd=root)
    assert (root / ".gitignore").read_text() == ignored
    assert ignored.startswith("mine\n")
    assert (root / "corpus.toml").read_text() == "# Mine.\n"

    workspace = Workspace(root)
    workspace.add("SECRET.mkv", media(FIXTURES["clean"].recipe))
    workspace.add("SECRET too.mkv", "an orphan", collection="reduced")
    workspace.doit("report", "synth:clean", "accept", "snapshot", "regress", "check")
    run("git", "init", "-q", cwd=root)
    seen = run("git", "ls-files", "--others", "--exclude-standard", cwd=root).split()
    assert seen == [".gitignore", "corpus.toml", "dodo.py", "synthetic/baseline.json"]
    assert not any("SECRET" in (root / name).read_text() for name in seen)


def test_a_task_outside_a_workspace_says_how_to_make_one(tmp_path):
    assert "corpus-tasks init" in run(CORPUS_TASKS, "reduce", cwd=tmp_path, expect=3)
    assert list(tmp_path.iterdir()) == []


def test_the_demo_walks_the_loop_and_leaves_other_peoples_files_alone(workspace, tmp_path):
    workspace.add("mine.mkv", "private")
    before = workspace.contents("")
    assert "left alone" in run(CORPUS_TASKS, "demo", workspace.root, expect=2)
    assert workspace.contents("") == before

    root = tmp_path / "demo"
    output = run("env", "-u", "CI", f"CORPUS_DIR={root}", DOIT, "demo", cwd=ROOT)
    assert "Verdict: pass" in output
    clips = json.loads((root / "reduced/catalog.json").read_text())["files"]
    assert all(clip["clip_bytes"] * 100 < clip["source_bytes"] for clip in clips)
    assert (root / "synthetic/hdr10-cc.mkv").exists()
    (root / "full/mine.mkv").write_text("private")
    assert "left alone" in run(CORPUS_TASKS, "demo", root, expect=2)
