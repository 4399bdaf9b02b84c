"""Small files share a run, and each gets what a run of its own would have given."""

import math
import os
import sys
from functools import partial
from pathlib import Path

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.model.layout import Layout
from corpus_tasks.reduce.runs import Runs
from corpus_tasks.workspace.jobs import Job, Journal
from corpus_tasks.workspace.workspace import Workspace
from synthetic import FIXTURES

# It runs each file's text as shell code, and logs how many files each start got.
TOOL = """#!/bin/sh
echo $# >> ../starts
echo "a banner"
worst=0
for file; do
    (. "$file"); code=$?
    echo "$file: exit $code"
    [ $code = 0 ] || worst=$code
done
exit $worst
"""
COMMAND = """[subject]
kind = "command"
command = ["./tool", "{file}"]
detections = ['found: (.+)']
errors = ['error: (.+)']
batch = true
"""
SOUND = {
    "a.mkv": 'echo "$file: found: one"',
    "deep/a.mkv": 'echo "$file: error: bad $file at 12" >&2; exit 3',
    "it's {out}.mkv": 'echo more >> "$file"; echo text > "${file%.*}.txt"',
    "gone.mkv": 'rm "$file"',
}
OWN_SUBJECT = """
from corpus_tasks import Findings, OwnPart, Step, Subject

class Sizes(Subject):
    def steps(self, view):
        return self.batch_steps(view, [view])

    def batch_steps(self, view, files):
        return [Step("size", ("stat", "-c", "%s", *(str(each.file) for each in files)))]

    def split(self, raw, files):
        return [OwnPart({"size.stdout": [at]}, raw.exit_codes) for at in raw.lines("size.stdout")]

    def read(self, raw):
        return Findings().observation(result=True, state=[raw.text("size.stdout")])
"""


class Trial:
    """Observes files with one job each, on one thread."""

    def __init__(self, workspace, settings, files):
        workspace.add("tool", TOOL, collection="").chmod(0o755)
        workspace.configure(settings)
        self.log = workspace.root.parent / "starts"
        self.workspace = Workspace.at(Layout(workspace.root), Journal(), threads=1)
        self.runner = self.workspace.builds.runner(self.workspace.builds.reference)
        paths = {name: workspace.add(name, content) for name, content in files.items()}
        self.files = {name: HashedFile.of(path, path.name) for name, path in paths.items()}

    def observe(self, runner):
        seen = {}
        self.log.write_text("")

        def job(name):
            file = self.files[name]
            return Job(name, 1, lambda: seen.update({name: runner.observe(file, fresh=True)}))

        self.workspace.jobs.run("observe", [*map(job, self.files)])
        assert not self.workspace.journal.problems
        return seen

    def batched(self):
        """Require what single runs give, and return the files that a batch served."""
        alone = self.observe(self.runner)
        assert self.observe(self.runner.batching()) == alone
        assert {name: self.runner.cached(file) for name, file in self.files.items()} == alone
        return {name for name, file in self.files.items() if self.runner.ran_in_batch(file)}

    @property
    def starts(self):
        return [*map(int, self.log.read_text().split())]


def test_one_start_serves_all_and_the_build_stays_the_same(workspace):
    trial = Trial(workspace, COMMAND, SOUND | {"twin/a.mkv": SOUND["a.mkv"]})
    assert trial.batched() == trial.files.keys() - {"a.mkv", "twin/a.mkv"}
    assert trial.starts == [4, 1]  # Equal files have one key, so they cannot run at once.
    assert trial.runner.raw(trial.files["gone.mkv"]).text("unclaimed.stdout") == "a banner"
    plain = Trial(workspace, COMMAND.replace("batch = true", ""), SOUND)
    assert plain.runner.build == trial.runner.build
    assert not plain.batched()


@pytest.mark.parametrize(
    ("text", "more", "served"),
    [
        ("kill -SEGV $$", "", False),
        ("exec sleep 60", "hang_after = 0.5", False),
        ('echo "error: names no file"', "", False),
        ('[ $# = 1 ] || touch "${file%/*}/../stray"', "", False),
        ('echo "$file: exit 9"; exit 4', "", True),
        ('echo "$file: error: crash"; exit 139', "", False),
    ],
)
def test_what_cannot_be_told_in_a_batch_is_run_alone(workspace, text, more, served):
    trial = Trial(workspace, COMMAND + more, SOUND | {"odd.mkv": text, "line\nbreak.mkv": ""})
    assert trial.batched() == (SOUND.keys() if served else set())


def test_a_new_pattern_for_a_line_of_no_file_voids_the_batch(workspace):
    Trial(workspace, COMMAND, SOUND).batched()
    later = Trial(workspace, COMMAND + "warnings = ['banner']", SOUND)
    assert later.runner.cached(later.files["a.mkv"]) is None


def test_a_file_that_the_tool_never_names_is_run_alone(workspace):
    settings = COMMAND.replace('"./tool"', """'sh', '-c', 'echo "$0: found: it"'""")
    assert Trial(workspace, settings, SOUND).batched() == {"a.mkv"}


def test_a_subject_in_python_can_take_batches(workspace):
    workspace.add("own.py", OWN_SUBJECT, collection="")
    assert Trial(workspace, '[subject]\nkind = "own:Sizes"', SOUND).batched() == SOUND.keys()


def test_a_stand_in_for_plexcleaner_logs_only_its_own_file(workspace):
    source = Path(__file__).parents[1] / "plexcleaner/stand_in.py"
    workspace.add("pc", f"#!{sys.executable} -IS\n{source.read_text()}", "").chmod(0o755)
    settings = '[subject]\nkind = "plexcleaner"\nexecutable = "./pc"'
    trial = Trial(workspace, settings, {"a.mkv": "One", "a.avi": "Two", "secret.mkv": "Three"})
    assert trial.batched() == trial.files.keys()
    logs = trial.runner.raw(trial.files["a.avi"]).folder.rglob("*.*")
    assert not any("secret" in log.read_text() for log in logs)


def test_live_plexcleaner(workspace, media):
    if not (image := os.environ.get("PLEXCLEANER_IMAGE")):
        pytest.skip("PLEXCLEANER_IMAGE does not name an image of PlexCleaner")
    fixtures = [FIXTURES[name] for name in ("avi", "broken-slice", "missing-language")]
    files = {each.file_name: media(each.recipe) for each in fixtures} | {"text.mkv": "no media"}
    trial = Trial(workspace, f'[subject]\nkind = "plexcleaner"\nimage = "{image}"', files)
    assert trial.batched() == files.keys()


def test_check_runs_a_surprise_again_alone_before_it_fails(workspace):
    shaky = '[ $# -gt 1 -a -e ../shaky ] || [ -e ../broken ] && echo "$file: found: odd"; true'
    trial = Trial(workspace, COMMAND, SOUND | {"odd.mkv": shaky})

    def starts(*words, expect=0):
        trial.log.write_text("")
        workspace.doit("-n", "1", *words, expect=expect)
        return sorted(trial.starts)

    assert starts("catalog:full") == [1] * 5
    workspace.doit("reduce", "snapshot")
    assert starts("accept") == [5]
    (workspace.root.parent / "shaky").touch()
    assert starts("regress") == [1, 5]
    assert sum(starts("check")) in (5, 6)
    (workspace.root.parent / "broken").touch()
    assert sum(starts("check", expect=1)) == 6


def test_batch_is_refused_where_files_would_share_an_output_folder(workspace):
    workspace.configure(COMMAND.replace('"{file}"', '"{file}", "{out}"'))
    assert "Remove `batch`" in workspace.doit("catalog:full", expect=2)


def test_a_candidate_that_differs_in_a_batch_is_judged_alone(workspace):
    shaky = '[ $# = 1 ] || echo "$file: found: odd"'
    trial = Trial(workspace, COMMAND, {"sample.mkv": "", "odd.mkv": shaky, "even.mkv": ":"})
    sample, results = trial.files.pop("sample.mkv"), {}
    entry = trial.runner.observe(sample)

    def search(name):
        runs = Runs(trial.runner, sample, entry, fresh=False, deadline=math.inf)
        results[name] = (runs.observe(trial.files[name]) == entry, runs.count)

    trial.workspace.jobs.run("try", [Job(name, 1, partial(search, name)) for name in trial.files])
    assert results == {"odd.mkv": (True, 2), "even.mkv": (True, 1)}


def test_bisect_blames_no_build_for_what_it_does_only_in_a_batch(workspace):
    for name, in_a_batch in (("old", ""), ("new", '[ $# = 1 ] || echo "$1: found: noise"\n')):
        script = TOOL.replace("worst=0\n", f"worst=0\n{in_a_batch}")
        workspace.add(name, script, collection="").chmod(0o755)
        workspace.add(f"{name}.toml", COMMAND.replace("./tool", f"./{name}"), collection="")
    workspace.configure(COMMAND.replace("./tool", "./old"))
    for name in "abc":
        workspace.add(f"{name}.mkv", f'echo "$file: found: {name}"')
    workspace.doit("reduce")
    assert "first changed" not in workspace.doit("-n", "1", "bisect", "old.toml", "new.toml")
