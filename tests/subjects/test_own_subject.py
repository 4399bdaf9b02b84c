"""`kind = "module:Class"` gives a subject of the user's own."""

import pytest

MODULE = """
import json

from corpus_tasks import Findings, Incomplete, Step, Subject, SubjectSettings


class Linter(Subject):
    detections = ("tags", "cues")

    class Settings(SubjectSettings):
        level: int = 1

    def steps(self, view):
        return [Step("lint", ("./lint.sh", *map(str, (view.file, view.out, self.settings.level))))]

    def read(self, raw):
        if not (report := raw.text("out/report.json")):
            raise Incomplete("the linter wrote no report.")
        findings = Findings()
        for fault in json.loads(report):
            findings.detect(fault)
        return findings.observation(result=True)
"""
LINT = """#!/bin/sh
printf '%s\\0' "${{1##*/}}" >> '{log}'
echo "[$(grep -ao 'FAULT-[a-z]*' "$1" | sed 's/FAULT-\\(.*\\)/"\\1"/')]" > "$2/report.json"
"""
SETTINGS = '[subject]\nkind = "linter:Linter"\n'


@pytest.fixture
def linted(empty):
    empty.add("linter.py", MODULE, collection="")
    empty.add("lint.sh", LINT.format(log=empty.log), collection="").chmod(0o755)
    empty.configure(SETTINGS)
    empty.add("a.mkv", "FAULT-tags")
    return empty


def test_it_goes_through_every_task(linted):
    linted.doit("snapshot", "accept", "regress", "report")
    assert linted.entries()["a.mkv"]["detections"] == ["tags"]
    assert ":" not in "".join(run.name for run in (linted / "runs").iterdir())
    assert "detection: cues" in linted.doit("audit")
    assert linted.check() == []
    linted.add("lint.sh", '#!/bin/sh\necho \'["cues"]\' > "$2/report.json"', collection="")
    linted.env["CI"] = "1"
    assert linted.check(expect=1) == ["behaviour"]
    assert "gains detection: cues; loses detection: tags" in linted.output


def test_a_new_reader_runs_nothing_and_a_new_command_runs_all(linted):
    linted.doit("catalog:full")
    linted.add("linter.py", MODULE.replace("detect(fault)", "detect(fault.upper())"), collection="")
    assert not linted.runs("catalog:full")
    assert linted.entries()["a.mkv"]["detections"] == ["TAGS"]
    linted.configure(SETTINGS + "level = 2")
    assert linted.runs("catalog:full") == {"a.mkv": 1}


@pytest.mark.parametrize(
    ("settings", "module", "message"),
    [
        (SETTINGS + "levle = 2", MODULE, "Did you mean 'level'"),
        (SETTINGS + 'level = "high"', MODULE, "subject > level"),
        (SETTINGS.replace("linter:", "lintr:"), MODULE, "No module named 'lintr'"),
        (SETTINGS.replace(":Linter", ":Findings"), MODULE, "derives from corpus_tasks.Subject"),
        (SETTINGS, MODULE + "1 / 0", "at line 23 of linter.py"),
        (SETTINGS, MODULE.replace("def read", "def reed"), "has the methods"),
        (SETTINGS, MODULE.replace("out/report", "out/other"), "the linter wrote no report"),
        (SETTINGS, MODULE.replace("json.loads", "json.lods"), "AttributeError"),
        (SETTINGS, MODULE.replace("view.out", "view.outt"), "AttributeError"),
        (SETTINGS, MODULE.replace("return findings.obs", "findings.obs"), "must return"),
    ],
)
def test_a_mistake_is_named(linted, settings, module, message):
    linted.configure(settings)
    linted.add("linter.py", module, collection="")
    assert message in linted.doit(expect=2)


def test_a_program_whose_path_resembles_a_runs_folder_is_part_of_the_build(linted):
    linted.add("linter.py", MODULE.replace('"./lint.sh"', '"sh", "bin/output.sh"'), collection="")
    linted.add("bin/output.sh", LINT.format(log=linted.log), collection="")
    linted.doit("catalog:full")
    linted.add("bin/output.sh", LINT.format(log=linted.log) + "# changed", collection="")
    assert linted.runs("catalog:full") == {"a.mkv": 1}


def test_an_edit_to_a_module_that_the_reader_imports_counts(linted):
    module = MODULE.replace("detect(fault)", "detect(PREFIX + fault)")
    linted.add("linter.py", "from words import PREFIX" + module, collection="")
    for prefix in ("a ", "the "):
        linted.add("words.py", f"PREFIX = '{prefix}'", collection="")
        linted.doit("catalog:full")
        assert linted.entries()["a.mkv"]["detections"] == [prefix + "tags"]
