"""A workspace that release 0.1.0 (commit dd7a09e) wrote opens whole, and costs no sample a run.

The archive has two samples and a skipped one, their rules, catalogs and clips, a fixture, two
baselines, an anchor, a snapshot, a run, a corpus.lock and the cache. All of its media is synthetic.
"""

import json
import shutil
from pathlib import Path

import pytest

from corpus_tasks.model.build import Pin
from corpus_tasks.model.catalog import parse, render
from tests.gate import Gate
from tests.needs import need_tools


@pytest.fixture
def released(tmp_path):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    shutil.unpack_archive(Path(__file__).with_name("schema-1.tar.xz"), tmp_path, filter="tar")
    return Gate(tmp_path / "corpus")


def sizes_run(workspace):
    """The size of each file that the archive's tool was given. It logs no names."""
    log = workspace.root.parent / "runs.log"
    return {*map(int, log.read_text().split())} if log.exists() else set()


def only_gains_fields(old, new):
    if isinstance(old, dict):
        return all(only_gains_fields(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(only_gains_fields, old, new))
    return old == new


def test_it_is_up_to_date_without_a_run(released):
    before = released.contents("full", "reduced")
    released.doit()
    assert not sizes_run(released)
    after = released.contents("full", "reduced")
    assert after.keys() == before.keys()
    for name in (name for name in before if after[name] != before[name]):
        assert only_gains_fields(json.loads(before[name]), json.loads(after[name])), name


def test_its_check_passes_and_the_next_accept_pins_the_outputs(released):
    assert released.check() == []
    assert "outputs are not pinned until the next `doit accept`, for 3 files" in released.output
    assert released.checked("anchors")["summary"] == "1 of 1 anchor held"
    assert "no difference" in released.doit("accept")
    assert released.check() == []
    assert "not pinned" not in released.output
    released.doit("report")
    assert (released / "full/films/late.mkv").stat().st_size not in sizes_run(released)

    tool = released / "tool.sh"
    tool.write_text(tool.read_text().replace("echo done >", ": >"))
    assert released.check(expect=1) == ["behaviour"]
    assert "output {stem}.mkv.txt is now an empty file" in released.findings("behaviour")


def test_its_other_records_open(released, tmp_path):
    assert "2 files compared: no difference" in released.doit("compare")
    assert "late faults were missed" in released.doit("anchor", "list")
    released.doit("snapshots", "--verify")
    released.doit("restore", "--to", str(tmp_path / "restored"))
    assert (tmp_path / "restored/full/text.mkv").read_text() == "FAULT-tags ERROR-mmco\n"
    released.doit("accept", "--rollback")
    assert [*released.pinned()] == ["text.mkv"]
    lock = (released / "corpus.lock").read_bytes()
    assert json.loads(render(parse(Pin, lock, "corpus.lock"))) == json.loads(lock)
