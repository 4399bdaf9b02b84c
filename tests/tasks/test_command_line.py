"""doit's own commands, and its traps."""

import os
import subprocess

import pytest

from corpus_tasks.errors import CorpusError
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.tasks.calls import usage
from corpus_tasks.tasks.demo import demo
from corpus_tasks.tasks.init import init
from corpus_tasks.tasks.registry import TASKS
from synthetic import FIXTURES
from tests.needs import need_tools
from tests.workspaces import DOIT


@pytest.fixture
def two(workspace):
    workspace.use_tool().add("a.mkv", "FAULT-one")
    workspace.add("-x=1.mkv", "FAULT-two")
    return workspace


def test_list_shows_each_public_task_and_no_other(workspace):
    lines = workspace.doit("list").splitlines()
    assert [line.split(maxsplit=1) for line in lines] == [
        [task.name, task.summary] for task in TASKS.values()
    ]


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_every_task_describes_itself(task):
    assert usage(task).startswith(f"Usage: doit {task.name}")
    assert max(map(len, usage(task).splitlines())) <= 80
    assert max(map(len, TASKS)) + len(f"   {task.summary}") <= 80  # as `doit list` shows it


def test_doits_own_commands_have_help_and_short_errors(workspace):
    assert "--dry-run" in workspace.doit("help", "clean")
    workspace.prefix = ["sh", "-c", f'exec {DOIT.with_name("corpus-tasks")} "$@"']
    assert "--dry-run" in workspace.doit("clean", "--help")
    output = workspace.doit("clean", "--dryrun", expect=3)
    assert output == "error: doit clean has no option --dryrun. Did you mean '--dry-run'?\n"


@pytest.mark.parametrize("words", [("help", "reduce"), ("reduce", "--help")])
def test_help_shows_the_options_and_runs_nothing(two, words):
    assert not two.runs(*words)
    assert "--sample PATH" in two.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["redcue"], "Did you mean 'reduce'?"),
        (["catalog:ful"], "Did you mean 'catalog:full'?"),
        (["a=b"], "there is no task 'a=b'"),
        (["reduce", "--sampel", "a.mkv"], "Did you mean '--sample'?"),
        (["reduce", "--sample"], "needs a value"),
        (["reduce", "--sample", "aa.mkv"], "Did you mean 'a.mkv'?"),
        (["reduce", "-a"], "goes before 'reduce'"),
        (["explain"], "Missing argument 'PATH'"),
        (["forget", "redcue"], "Did you mean 'reduce'?"),
        (["-P", "process"], "Leave out -P"),
        (["ignore", "reduce"], "`skip` rule"),
    ],
)
def test_a_wrong_call_exits_3_and_runs_nothing(two, words, message):
    assert not two.runs(*words, expect=3)
    assert message in two.output


def test_sample_takes_any_name_and_limits_the_work_but_not_the_catalog(two):
    assert two.runs("reduce", "--sample", "-x=1.mkv") == {"a.mkv": 1, "-x=1.mkv": 2}
    assert list(two.entries("reduced")) == ["-x=1.mkv"]
    assert two.runs("reduce", "--sample=a.mkv") == {"a.mkv": 1}
    assert list(two.entries("reduced")) == ["-x=1.mkv", "a.mkv"]


def test_forget_and_always_run_the_subject_again(two):
    two.doit()
    once = {"a.mkv": 1, "-x=1.mkv": 1}
    assert two.runs("-a", "catalog:full") == once
    assert "forgetting catalog:full" in two.doit("forget", "catalog:full")
    assert "forgotten" in two.doit("info", "catalog:full")
    assert two.runs() == once
    two.doit("forget", "reduce")
    assert two.runs() == once
    assert not two.runs()


def test_clean_removes_only_what_can_be_made_again(two, media):
    two.add("own.mkv", media(FIXTURES["clean"].recipe, seconds=20))
    two.add("own.mkv", media(FIXTURES["clean"].recipe), collection="reduced")
    two.doit()
    before = two.contents("full", "reduced")
    assert "would remove reduced/a.mkv" in two.doit("clean", "--dry-run")
    assert two.contents("full", "reduced") == before

    (two / "full/-x=1.mkv").rename(two / "away")
    two.doit("clean")
    kept = {"full/a.mkv", "full/own.mkv", "reduced/own.mkv", "reduced/-x=1.mkv"}
    assert two.contents("full", "reduced") == {name: before[name] for name in kept}

    (two / "away").rename(two / "full/-x=1.mkv")
    assert not two.runs()
    assert two.contents("full", "reduced") == before


def test_validate_writes_nothing_and_fails_on_a_clip_that_is_not_proved(two):
    two.doit("reduce", "--validate")
    assert set(two.contents("full", "reduced")) == {"full/a.mkv", "full/-x=1.mkv"}
    two.doit()
    assert "2 clips proved" in two.doit("reduce", "--validate")
    two.add("a.mkv", "something else", collection="reduced")
    before = two.contents("full", "reduced", "set-aside")
    assert "reduced/a.mkv is not a proven clip" in two.doit("reduce", "--validate", expect=1)
    assert two.contents("full", "reduced", "set-aside") == before


def test_jobs_run_side_by_side(two, tmp_path):
    meeting = tmp_path / "meeting"
    meeting.mkdir()
    wait = f'touch {meeting}/$$; while [ "$(ls {meeting} | wc -l)" -lt 2 ]; do sleep 0.05; done'
    two.use_tool(wait, "timeout = 60").doit("-n", "2", "catalog:full")
    assert len(two.entries()) == 2


def test_doit_works_from_another_folder_and_beside_the_users_own_tasks(two, tmp_path):
    mine = "def task_hello():\n    return {'actions': ['echo hi there']}\n\n"
    (two / "dodo.py").write_text(mine + (two / "dodo.py").read_text())
    command = [DOIT, "-f", two / "dodo.py", "catalog", "hello"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "hi there" in done.stdout
    assert len(two.entries()) == 2


def test_init_keeps_links_whose_disk_is_not_mounted(tmp_path):
    links = [tmp_path / name for name in ("corpus.toml", "dodo.py", ".gitignore")]
    for link in links:
        link.symlink_to(tmp_path / "elsewhere" / link.name)
    assert "kept corpus.toml" in [*init(Layout(tmp_path))]
    assert all(link.is_symlink() for link in links)


def test_git_does_not_see_a_snapshot_that_was_restored_inside_the_workspace(two):
    need_tools("git")
    [*init(Layout(two.root))]
    two.doit("reduce", "accept", "snapshot", "restore", "--to", "old")
    script = "git init -q && git ls-files --others --exclude-standard old"
    assert subprocess.check_output(script, shell=True, cwd=two.root) == b"old/.gitignore\n"


@pytest.mark.parametrize("content", ["{", "{}", "[1]", '["mine"]'])
def test_the_demo_leaves_somebody_elses_demo_json_alone(tmp_path, content):
    (tmp_path / "demo.json").write_text(content)
    with pytest.raises(CorpusError, match="left alone"):
        demo(Layout(tmp_path), Terminal())


@pytest.mark.parametrize("words", [["list"], ["catalog:full"]])
def test_a_reader_that_leaves_stops_nothing_and_causes_no_error(two, words):
    reading, writing = os.pipe()
    os.close(reading)
    two.env["PYTHONUNBUFFERED"] = ""
    with two.start(*words, stdout=writing, stderr=subprocess.PIPE) as process:
        os.close(writing)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
    assert (two / "full/catalog.json").exists() == (words != ["list"])
