"""`doit regress` with any subject."""

import json
import signal
import time

import pytest

from corpus_tasks.plexcleaner.results import read_model
from corpus_tasks.plexcleaner.run_folder import BuildInfo
from tests.snapshots.freezing import detections, files_under, newest_run, object_of, stocked


@pytest.fixture
def frozen(workspace):
    stocked(workspace).doit("snapshot")
    return workspace


def test_it_runs_the_snapshot_into_a_whole_folder(frozen):
    frozen.add("a.mkv", "FAULT-later")
    assert frozen.runs("regress") == {"a.mkv": 1, "b.mkv": 1}
    assert "Writes to the collection: 0 " in frozen.output
    folder, run = newest_run(frozen)
    assert folder.name.startswith("tool.sh-full-")
    assert detections(run) == {"a.mkv": ["one"], "deep/b.mkv": ["two"]}
    assert b"error: bad" in b"".join(files_under(folder / "logs/deep/b.mkv").values())
    assert json.loads((folder / "settings.json").read_text())["errors"] == ["^error: (.+)"]
    assert json.loads((folder / "settings.defaults.json").read_text())["errors"] == []
    info = read_model(BuildInfo, folder / "buildinfo.json")
    assert (info.version, info.corpus) == ("tool.sh", "full")

    assert frozen.runs("regress", "--fresh", "--corpus", "reduced") == {"a.mkv": 1, "b.mkv": 1}
    assert newest_run(frozen)[1]["corpus"] == "reduced"


def test_no_run_replaces_another_and_keep_leaves_the_processed_files(frozen):
    collections = frozen.contents("full", "reduced", "snapshots")
    frozen.doit("regress")
    first = newest_run(frozen)[0]
    kept = files_under(first)
    frozen.use_tool('printf FAULT-processed > "$1"')
    frozen.doit("regress")
    frozen.doit("regress", "--keep")
    folder, run = newest_run(frozen)
    assert len([*(frozen / "runs").iterdir()]) == 3
    assert files_under(first) == kept
    assert detections(run)["a.mkv"] == ["processed"]
    assert (folder / "processed/deep/b.mkv/b.mkv").read_text() == "FAULT-processed"
    assert frozen.contents("full", "reduced", "snapshots") == collections


def test_a_write_to_the_collection_is_counted_even_with_the_mtime_put_back(frozen):
    frozen.use_tool("cp -p full/a.mkv x$$; printf FAULT-two > full/a.mkv; touch -r x$$ full/a.mkv")
    output = frozen.doit("regress", expect=1)
    assert "Writes to the collection: 1 " in output
    assert "full/a.mkv changed" in output
    assert newest_run(frozen)[1]["collection_writes"] == 1


def test_a_killed_subject_and_a_damaged_object_are_not_observations(frozen):
    frozen.use_tool("kill -KILL $$")
    damaged = object_of(frozen, "FAULT-one")
    damaged.chmod(0o600)
    damaged.write_text("FAULT-rot")
    assert frozen.runs("regress", expect=2) == {"b.mkv": 1}
    run = newest_run(frozen)[1]
    reasons = {absent["file"]: absent["reason"] for absent in run["incomplete"]}
    assert run["files"] == []
    assert "damaged" in reasons["a.mkv"]
    assert "killed" in reasons["deep/b.mkv"]


def test_a_run_that_is_killed_leaves_no_folder(frozen):
    frozen.use_tool("sleep 60").log.write_bytes(b"")
    with frozen.start("regress") as process:
        while not frozen.logged() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not [*(frozen / "runs").glob("[!.]*")]
    frozen.use_tool().rules(skip={"b.mkv": {"reason": "too slow"}})
    assert "too slow" in frozen.doit("regress")
    assert [*(frozen / "runs").iterdir()] == [newest_run(frozen)[0]]
    assert [*detections(newest_run(frozen)[1])] == ["a.mkv"]


def test_refusals(workspace):
    assert "`doit snapshot`" in stocked(workspace).doit("regress", expect=2)
    assert "is for PlexCleaner" in workspace.doit("regress", "--together", expect=3)
    assert "no media in synthetic/" in workspace.doit(
        "snapshot", "regress", "--corpus", "synthetic", expect=2
    )
    assert not [*workspace.root.glob("runs/*")]


def test_two_images_with_one_version_get_a_folder_each(frozen, images):
    labels = {"version": "1.2/3"}
    old = images.make(labels=labels)
    new = images.make(labels=labels, name=old.replace(":latest", ":next"))
    frozen.configure(f'[subject]\nkind = "command"\ncommand = ["cat", "{{file}}"]\nimage = "{old}"')
    frozen.doit("regress")
    frozen.doit("regress", "--tag", "next")
    infos = [
        read_model(BuildInfo, at) for at in frozen.root.glob("runs/1.2-3-full-*/buildinfo.json")
    ]
    assert {info.channel: info.image_id for info in infos} == {
        "latest": images.id_of(old),
        "next": images.id_of(new),
    }
    assert not (frozen / "corpus.lock").exists()


def test_a_run_of_chosen_files_is_named_as_a_part(frozen):
    assert frozen.runs("regress", "--sample", "full/deep/b.mkv") == {"b.mkv": 1}
    folder, run = newest_run(frozen)
    assert folder.name.startswith("tool.sh-part-full-")
    assert detections(run) == {"deep/b.mkv": ["two"]}
    assert "there is no sample 'c.mkv'" in frozen.doit("regress", "--sample", "c.mkv", expect=3)


def test_a_file_on_which_the_subject_is_flaky_is_run_until_that_shows(workspace, tmp_path):
    toss = tmp_path / "toss"
    race = f'[ "${{1##*/}}" != a.mkv ] || rm {toss} || {{ touch {toss}; echo "found: race"; }}'
    workspace.use_tool(race)
    workspace.add("a.mkv", "one")
    workspace.add("b.mkv", "two")
    workspace.doit("reduce", "snapshot")
    assert workspace.runs("regress") == {"a.mkv": 2, "b.mkv": 1}
    assert newest_run(workspace)[1]["files"][0]["unstable"] == [["detection: race", 1]]
