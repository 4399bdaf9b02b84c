"""The order of a check, and the options that let it leave files out."""

import os
import subprocess

import pytest

from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.last_check import last_check
from corpus_tasks.check.likeliest import all_shown_by, cost_of
from corpus_tasks.engine.lock import locked
from corpus_tasks.model.layout import Layout
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.outputs import Media, Output, OutputTrack
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.workspace import Workspace
from tests.accepted_workspaces import copy_of
from tests.check.test_anchor import add, keep_as_broken
from tests.gate import on
from tests.needs import need_tools
from tests.workspaces import DOIT

pytestmark = pytest.mark.usefixtures("in_process")

GHOST = "echo found: ghost"
COVER = {"Lisbon 2019.mkv", "holiday.mkv"}


@pytest.fixture(scope="module")
def template(accepted_template, tmp_path_factory):
    workspace = copy_of(accepted_template, tmp_path_factory.mktemp("scope"))
    workspace.log = workspace.root.parent / "runs.log"
    workspace.remove("baseline.json")
    workspace.use_tool().add("large.mkv", "FAULT-tags FAULT-cues" + " " * 10_000)
    workspace.doit("reduce", "accept")
    return workspace


@pytest.fixture
def four(template, tmp_path):
    """Four accepted samples, of which two have every finding."""
    return copy_of(template, tmp_path)


def last_verdict(workspace):
    last = last_check(CorpusFiles(Workspace.at(Layout(workspace.root), Journal())), None)
    return last and last.verdict.verdict


def test_quick_runs_the_cover_says_what_it_left_out_and_is_no_whole_check(four, tmp_path):
    four.use_tool(on("plain.mkv", GHOST))
    assert four.check("--quick", "--junit", f"{tmp_path}/j", "--markdown", f"{tmp_path}/m") == []
    assert {*four.ran} == COVER
    assert four.verdict["left_out"] == "2 clips"
    assert "not a whole check: it left out 2 clips." in four.output
    assert "it left out 2 clips" in (tmp_path / "m").read_text()
    assert '<skipped message="2 clips"' in (tmp_path / "j").read_text()
    assert last_verdict(four) is None

    assert four.check(expect=1) == ["behaviour"]
    assert "left_out" not in four.verdict
    assert four.check("--quick", expect=1) == ["behaviour"], "what changed lately is run too"


def test_a_pass_does_not_outlast_a_failure_of_a_part(four):
    four.use_tool(f"[ -e broken ] && {GHOST}").check()
    assert last_verdict(four) == "pass"
    (four / "broken").touch()
    four.check("--quick", expect=1)
    assert last_verdict(four) is None


def test_a_failure_is_told_at_once_and_fail_fast_stops_there(four):
    four.use_tool(on("plain.mkv", GHOST))
    lines = four.doit("-n", "1", "check", expect=1).splitlines()
    assert {*lines[1].split(), *lines[2].split()} >= {"holiday.mkv", "2019.mkv"}
    told = lines.index("FAIL behaviour: plain.mkv: gains detection: ghost")
    assert told < next(place for place, line in enumerate(lines) if line.startswith("observe 4/4"))

    assert four.runs("-n", "1", "check", "--fail-fast", expect=1) == {"plain.mkv": 1}
    assert "it left out 3 clips, and the checks fixtures, anchors." in four.output


def test_quick_runs_anchored_files_and_staging_counts_the_rest_as_unchanged(four):
    keep_as_broken(four, on("plain.mkv", GHOST))
    add(four, "plain.mkv")
    four.use_tool(on("2019.mkv", "echo found: cues"))
    assert four.check("--quick", "--fail-fast", "--policy", "staging") == []
    assert {*four.ran} == {*COVER, "plain.mkv"}


def test_what_a_subject_wrote_counts_as_a_finding_and_as_a_cost():
    def wrote(**track):
        video = OutputTrack(kind="video", codec="h264", size="1920x1080", packets=50, **track)
        media = Media(container="matroska", tracks=(video,))
        return Observation(result=True, outputs=(Output(name="{stem}.mkv", media=(media,)),))

    copied, encoded = wrote(copied=100), wrote(copied=0)
    assert all_shown_by(encoded) - all_shown_by(copied) == {"video is encoded as h264"}
    assert all_shown_by(wrote(copied=100, captions=True)) > all_shown_by(copied)
    assert cost_of(encoded, 1000) > 2 * cost_of(copied, 1000)


def test_no_error_of_sample_is_taken_for_a_bad_build(four):
    four.add("new.mkv", "this fails the whole check")
    assert four.runs("check", "--sample", "plain.mkv") == {"plain.mkv": 1}
    assert "Did you mean" in four.doit("check", "--sample", "plane.mkv", expect=128)
    with locked(four / ".corpus"):
        four.doit("check", "--sample", "plain.mkv", expect=125)
    four.configure("[subjcet]")
    four.doit("check", "--sample", "plain.mkv", expect=125)


def test_git_bisect_run_finds_the_commit_and_skips_builds_that_cannot_tell(four, tmp_path):
    need_tools("git")
    source = tmp_path / "source"
    source.mkdir()
    four.use_tool(f". '{source}/code.sh'", '[check]\npolicy = "staging"')
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "CI": ""}

    def git(*words):
        who = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        return subprocess.check_output(
            ["git", *who, *words], cwd=source, env=environment, text=True
        )

    git("init", "-q")
    codes = ["", "", "", "exit 9", "", "echo found: tags", "echo found: tags"]
    for number, code in enumerate(codes):
        (source / "code.sh").write_text(f"# {number}\n{code}\n")
        git("add", "-A")
        git("commit", "-qm", f"step {number}")
    git("bisect", "start", "HEAD", "HEAD~6")
    git("bisect", "run", DOIT, "-f", four / "dodo.py", "check", "--sample", "plain.mkv")
    log = git("bisect", "log")
    assert "git bisect skip" in log
    assert log.strip().endswith("step 5")
    assert "first bad commit" in log.strip().splitlines()[-1]
