"""What is rebuilt when. Each test counts the subject's runs."""

import json
import os
import shutil

import pytest

from synthetic import FIXTURES
from tests.workspaces import SETTINGS, Workspace

CATALOGS = ("full/catalog.json", "reduced/catalog.json")


@pytest.fixture
def built(workspace, media):
    """One sample that is cut, and two tiny ones that ship as they are."""
    workspace.use_tool()
    workspace.add("film.mkv", media(FIXTURES["clean"].recipe, seconds=20))
    workspace.add("a.mkv", "FAULT-one")
    workspace.add("deep/b.mkv", "FAULT-two ERROR-bad")
    # The catalog's run, then a candidate and its replay, or just the replay.
    assert workspace.runs() == {"film.mkv": 3, "a.mkv": 2, "b.mkv": 2}
    return workspace


def catalogs(workspace):
    return [(workspace / name).read_bytes() for name in CATALOGS]


def test_nothing_runs_when_nothing_that_matters_changed(built, tmp_path):
    before = catalogs(built)
    assert not built.runs()
    assert len(built.output.splitlines()) == 1

    for path in [*(built / "full").rglob("*.mkv"), built / "reduced/film.mkv", built / "tool.sh"]:
        path.touch()
    built.configure(f"# A comment.\n{SETTINGS}\n")
    assert not built.runs()

    shutil.copytree(built.root, tmp_path / "copy")
    (tmp_path / "copy").rename(tmp_path / "moved")
    moved = Workspace(tmp_path / "moved")
    moved.log = built.log
    assert not moved.runs()
    assert catalogs(built) == catalogs(moved) == before
    assert str(tmp_path).encode() not in b"".join(before)


def test_an_added_or_changed_sample_runs_alone_and_changing_it_back_is_free(built):
    built.add("new.mkv", "FAULT-new")
    assert set(built.runs()) == {"new.mkv"}
    before = catalogs(built)

    sample = built / "full/a.mkv"
    stat = sample.stat()
    sample.write_text("FAULT-uno")
    os.utime(sample, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert set(built.runs()) == {"a.mkv"}
    assert built.entries()["a.mkv"]["detections"] == ["uno"]
    assert (built / "reduced/a.mkv").read_text() == "FAULT-uno"

    sample.write_text("FAULT-one")
    assert not built.runs()
    assert catalogs(built) == before
    assert sorted(built.contents("set-aside").values()) == [b"FAULT-one", b"FAULT-uno"]


def test_a_rule_rebuilds_its_own_clip_and_its_wording_nothing(built):
    before = built.contents("reduced")
    built.rules(regions={"film.mkv": {"start": 10, "end": 12, "note": "here"}})
    assert built.runs() == {"film.mkv": 2}
    assert built.entries("reduced")["film.mkv"]["windows"][0][0] == 10

    reworded = {"regions": {"./film.mkv": [{"note": "other", "end": "0:12", "start": 10.0}]}}
    (built / "full/reduction-rules.json").write_text("// mine\n" + json.dumps(reworded, indent=8))
    assert not built.runs()

    built.rules()
    assert not built.runs()
    assert built.contents("reduced") == before


def test_a_removed_sample_loses_its_entry_and_its_clip_is_set_aside(built):
    (built / "full/deep/b.mkv").unlink()
    assert not built.runs()
    assert list(built.entries()) == list(built.entries("reduced")) == ["a.mkv", "film.mkv"]
    assert (built / "set-aside/reduced/deep/b.mkv").read_text() == "FAULT-two ERROR-bad"
    assert not (built / "reduced/deep").exists()


@pytest.mark.parametrize("empty_folder", [True, False])
def test_an_unmounted_disk_removes_nothing(built, tmp_path, empty_folder):
    before = built.contents("reduced")
    (built / "full").rename(tmp_path / "disk")
    if empty_folder:
        (built / "full").mkdir()
    assert not built.runs(expect=2)
    assert "Mount its disk" in built.output
    assert built.contents("reduced") == before
    assert not built.contents("full")

    (tmp_path / "disk").rename(built / "full")
    assert not built.runs()


def test_lost_and_damaged_outputs_are_restored_without_a_run(built):
    before = built.contents("full", "reduced")
    shutil.rmtree(built / "reduced")
    (built / "full/catalog.json").unlink()
    assert not built.runs()
    assert built.contents("full", "reduced") == before

    for name in ("reduced/film.mkv", *CATALOGS):
        (built / name).write_bytes((built / name).read_bytes()[:-9] + b"overwrote")
    assert not built.runs()
    assert built.contents("full", "reduced") == before


def test_a_new_build_runs_each_sample_once_and_proves_the_clips_that_are_there(built):
    clip, before = (built / "reduced/film.mkv").stat(), catalogs(built)
    tool = (built / "tool.sh").read_text()
    (built / "tool.sh").write_text(tool + "# Version 2.\n")
    assert built.runs("catalog:full") == {"film.mkv": 1, "a.mkv": 1, "b.mkv": 1}
    assert built.runs("reduce") == {"film.mkv": 1}
    assert (built / "reduced/film.mkv").stat().st_ino == clip.st_ino

    (built / "tool.sh").write_text(tool)
    assert not built.runs()
    assert catalogs(built) == before


def test_a_named_input_is_part_of_the_build(workspace):
    workspace.use_tool(settings='inputs = ["conf"]').add("a.mkv", "x")
    workspace.add("tool.conf", "one", collection="conf")
    workspace.doit("catalog:full")
    workspace.add("tool.conf", "two", collection="conf")
    assert workspace.runs("catalog:full") == {"a.mkv": 1}


def test_better_parsing_never_reruns_the_subject(built):
    built.configure(SETTINGS.replace("^found: (.+)", "^(found: .+)"))
    assert not built.runs()
    assert built.entries()["a.mkv"]["detections"] == ["found: one"]
    assert built.entries("reduced")["a.mkv"]["detections"] == ["found: one"]


def test_deleting_the_cache_costs_time_and_no_data(built):
    before = built.contents("full", "reduced")
    shutil.rmtree(built / ".corpus")
    built.doit("reduce", "--sample", "a.mkv")
    assert list(built.entries("reduced")) == ["a.mkv", "deep/b.mkv", "film.mkv"]
    built.doit()
    assert built.contents("full", "reduced") == before
    assert not (built / "set-aside").exists()


def test_a_killed_run_loses_only_what_had_not_finished(workspace, tmp_path):
    trap = tmp_path / "trap"
    trap.touch()
    workspace.use_tool(f'grep -q FAULT-last "$1" && rm {trap} && kill -9 $PPID')
    workspace.add("large.mkv", "the longest jobs start first")
    workspace.add("small.mkv", "FAULT-last")
    assert workspace.runs("-n", "1", expect=-9) == {"large.mkv": 1, "small.mkv": 1}
    assert workspace.runs("catalog:full") == {"small.mkv": 1}


def test_status_says_what_and_why_and_runs_nothing(built):
    assert built.doit("status").startswith("Up to date")
    built.add("a.mkv", "changed")
    built.add("new.mkv", "new")
    (built / "full/deep/b.mkv").unlink()
    built.rules(regions={"film.mkv": {"start": 1, "end": 2}})
    before = built.contents("full", "reduced")
    assert not built.runs("status")
    rows = [" ".join(line.split()) for line in built.output.splitlines()]
    assert {
        "catalog a.mkv the sample changed",
        "catalog new.mkv new",
        "drop deep/b.mkv the sample is gone",
        "reduce film.mkv its rules, its sidecars or the reduce settings changed",
        "set aside reduced/deep/b.mkv its sample is gone",
    } <= set(rows)
    assert built.contents("full", "reduced") == before


def test_a_new_build_does_not_list_the_tracks_again(built):
    calls = built.add("ffprobe", '#!/bin/sh\necho >> "$0.calls"\nexit 1\n', collection="bin")
    calls.chmod(0o755)
    built.env["PATH"] = f"{calls.parent}:{os.environ['PATH']}"
    built.use_tool("# Version 2.").doit("catalog:full")
    assert len(built.entries()["film.mkv"]["tracks"]) == 2
    assert not calls.with_suffix(".calls").exists()

    built.add("new.mkv", "x")
    assert "ffprobe does not work" in built.doit("catalog:full", expect=2)
