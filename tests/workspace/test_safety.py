"""No sample is harmed, nothing of the user's is lost, and no accident is taken for a result."""

import os
import signal
from pathlib import Path

import pytest

from synthetic import FIXTURES
from tests.drills.aftermath import wait_for
from tests.needs import need_tools
from tests.workspaces import DOIT

NAMES = [
    "two  spaces 'and' \"quotes\".mkv",
    "a:b=c 100%s {x} [y]*.mkv",
    "-dash.mkv",
    "@at.mkv",
    "$(touch pwned)\n.mkv",
    "x" * 249 + ".mkv",
    os.fsdecode(b"caf\xe9.mkv"),
    "...mkv",
    "a.mkv",
    "a.mp4",
    "sub/folder/a.mkv",
    "UPPER.MKV",
]


def is_alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def test_any_name_works_with_probe(workspace, media):
    for name in NAMES:
        fixture = FIXTURES["mp4" if name.endswith("mp4") else "clean"]
        workspace.add(name, media(fixture.recipe))
    workspace.add("empty.mkv", "")
    samples = workspace.contents("full")
    workspace.doit()
    clips = workspace.entries("reduced")
    assert list(workspace.entries()) == list(clips) == sorted([*NAMES, "empty.mkv"])
    for name in NAMES:
        assert clips[name]["method"] == "splice"
        assert (workspace / "reduced" / name).stat().st_size == clips[name]["clip_bytes"]
        assert clips[name]["result"]
    assert samples.items() <= workspace.contents("full").items()
    assert not (workspace / "pwned").exists()


def test_the_subject_sees_a_lone_copy_under_the_samples_name_and_may_destroy_it(workspace):
    check = '[ "$(ls -A "${1%/*}" | grep -c mkv)" = 1 ] && [ "$(stat -c %h "$1")" = 1 ] || exit 9'
    workspace.use_tool(f'{check}\necho FAULT-ruined > "$1"')
    names = [name for name in NAMES if name.endswith("mkv")]
    for name in names:
        workspace.add(name, name.encode(errors="replace"))
    samples = workspace.contents("full")
    assert set(workspace.runs()) == {name.rpartition("/")[2] for name in names}
    assert {tuple(entry["state"]) for entry in workspace.entries().values()} == {("exit 0",)}
    assert samples.items() <= workspace.contents("full").items()


def test_other_files_are_counted_and_settings_can_include_them(workspace):
    workspace.use_tool()
    for name in ("a.mkv", "a.nfo", "a.PlexCleaner", "._a.mkv", ".hidden/b.mkv", "raw.bin"):
        workspace.add(name, "x")
    assert "5 other files skipped" in workspace.doit("catalog:full")
    workspace.use_tool(settings='[samples]\ninclude = ["*.BIN", "*.json"]\nexclude = ["a.mkv"]')
    workspace.doit("catalog:full")
    assert list(workspace.entries()) == ["raw.bin"]


def test_what_was_there_before_is_set_aside(workspace):
    workspace.use_tool().add("a.mkv", "FAULT-one")
    theirs = ["full/catalog.json", "reduced/catalog.json", "reduced/a.mkv", "reduced/gone.mkv"]
    for round_, folder in (("first", "set-aside"), ("second", "set-aside/2")):
        for name in theirs:
            workspace.add(name, f"{round_} {name}", collection="")
        output = workspace.doit()
        for name in theirs:
            assert f"moved to {folder}/{name}" in output
            assert (workspace / folder / name).read_text() == f"{round_} {name}"
    assert (workspace / "set-aside/reduced/a.mkv").read_text() == "first reduced/a.mkv"


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("reduced", "full"),
        ("reduced", "full/deep"),
        ("reduced/deep", "full/deep"),
        ("set-aside", "full"),
        ("full/linked.mkv", "reduced/linked.mkv"),
        ("full/linked.mkv", "snapshots/old/full/linked.mkv"),
    ],
)
def test_folders_that_lead_to_the_samples_are_refused(workspace, link, target):
    workspace.use_tool().add("deep/a.mkv", "FAULT-one")
    if not (workspace / target).exists():
        workspace.add(target, "the only copy", collection="")
    (workspace / link).parent.mkdir(exist_ok=True)
    (workspace / link).symlink_to(workspace / target)
    before = workspace.contents("full")
    for words in ((), ("clean",)):
        assert workspace.doit(*words, expect=2).count("error:") == 1
    assert workspace.contents("full") == before


def test_a_sample_that_is_reached_by_way_of_reduced_is_refused(workspace, tmp_path):
    (tmp_path / "film.mkv").write_text("the only copy")
    (workspace / "reduced").mkdir()
    (workspace / "reduced/b.mkv").symlink_to(tmp_path / "film.mkv")
    (workspace / "full/a.mkv").symlink_to("../reduced/b.mkv")
    assert "full/a.mkv is a link into reduced/" in workspace.use_tool().doit(expect=2)


def test_a_folder_in_reduced_that_holds_a_linked_sample_is_refused(workspace, tmp_path):
    (films := tmp_path / "films").mkdir()
    (films / "a.mkv").write_text("the only copy")
    (workspace / "reduced").mkdir()
    (workspace / "reduced/films").symlink_to(films)
    (workspace / "full/a.mkv").symlink_to(films / "a.mkv")
    assert "full/a.mkv is a link into reduced/" in workspace.use_tool().doit(expect=2)


def test_scratch_inside_the_samples_is_refused_and_not_cleared(workspace):
    workspace.use_tool(settings='[paths]\nscratch = "full"').add("a.mkv", "x")
    assert "a sample could be harmed" in workspace.doit(expect=2)
    assert workspace.contents("full") == {"full/a.mkv": b"x"}


def test_a_link_in_reduced_is_never_written_through(workspace, media):
    sample = workspace.use_tool().add("a.mkv", media(FIXTURES["clean"].recipe))
    before = sample.read_bytes()
    (workspace / "reduced").mkdir()
    (workspace / "reduced/a.mkv").symlink_to(sample)
    workspace.doit()
    assert sample.read_bytes() == before
    assert (workspace / "reduced/a.mkv").stat().st_size < len(before)


def test_an_unreadable_sample_is_named_and_loses_nothing(workspace):
    workspace.use_tool().add("good.mkv", "x")
    locked = workspace.add("locked.mkv", "FAULT-one")
    workspace.doit()
    before = workspace.contents("reduced")
    locked.chmod(0)
    if os.getuid() == 0:
        need_tools("setpriv")
        workspace.prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    output = workspace.doit(expect=2)
    assert output.count("error:") == 1
    assert "full/locked.mkv: cannot read it: Permission denied" in output
    assert list(workspace.entries()) == list(workspace.entries("reduced"))
    assert (workspace / "reduced/locked.mkv").read_bytes() == before["reduced/locked.mkv"]
    assert workspace.entries()["locked.mkv"]["detections"] == ["one"]


def test_a_missing_tool_is_one_message(workspace):
    workspace.add("a.mkv", "x")
    workspace.add("b.mkv", "y")
    workspace.env["PATH"] = str(DOIT.parent)
    (line,) = workspace.doit(expect=2).splitlines()
    assert "Install ffmpeg and mkvtoolnix" in line


def test_a_crash_is_an_observation(workspace):
    workspace.use_tool('case "$1" in */a.mkv) echo found: early; kill -SEGV $$;; esac').add(
        "a.mkv", "x"
    )
    workspace.doit()
    entry = workspace.entries()["a.mkv"]
    assert (entry["state"], entry["result"], entry["detections"]) == (
        ["signal 11"],
        False,
        ["early"],
    )
    assert not workspace.runs()


@pytest.mark.parametrize(
    ("accident", "message"),
    [
        ("sleep 300", "timed out after 1 s"),
        ("kill -KILL $$", "killed by signal 9"),
        ("sh -c 'kill -TERM $$'; exit", "killed by signal 15"),
    ],
)
def test_an_accident_is_never_cached_and_keeps_the_proven_clip(workspace, accident, message):
    workspace.use_tool().add("good.mkv", "x")
    workspace.add("bad.mkv", "FAULT-bad")
    workspace.doit()
    workspace.rules(timeout={"bad.mkv": {"seconds": 1}})
    workspace.use_tool(f'if grep -q FAULT-bad "$1"; then {accident}; fi')
    assert workspace.runs(expect=2) == {"bad.mkv": 1, "good.mkv": 1}
    assert message in workspace.output
    assert list(workspace.entries()) == ["good.mkv"]
    assert [each["file"] for each in workspace.catalog()["unfinished"]] == ["bad.mkv"]
    assert (workspace / "reduced/bad.mkv").read_text() == "FAULT-bad"
    assert workspace.runs(expect=2) == {"bad.mkv": 1}


def test_a_skipped_sample_and_an_absent_one_are_reported_every_time(workspace):
    workspace.use_tool().add("a.mkv", "x")
    workspace.add("hangs.mkv", "y")
    region = {"start": 1, "end": 2}
    workspace.rules(skip={"hangs.mkv": {"reason": "takes a week"}}, regions={"old.mkv": region})
    assert set(workspace.runs()) == {"a.mkv"}
    assert workspace.catalog()["skipped"] == [{"file": "hangs.mkv", "reason": "takes a week"}]
    for output in (workspace.output, workspace.doit()):
        assert "hangs.mkv: skipped by a rule: takes a week" in output
        assert "regions > old.mkv: no such sample" in output


def test_a_sample_edited_during_its_run_is_not_catalogued(workspace):
    sample = workspace.add("a.mkv", "FAULT-old")
    workspace.use_tool(f"grep -q new {sample} || echo FAULT-new > {sample}")
    assert "changed while it was being read" in workspace.doit("catalog:full", expect=2)
    assert not workspace.entries()
    workspace.doit("catalog:full")
    assert workspace.entries()["a.mkv"]["detections"] == ["new"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_one_run_at_a_time_and_no_child_outlives_it(workspace, tmp_path, ending):
    child = tmp_path / "child"
    workspace.use_tool(f"sleep 300 & echo $! > {child}.new; mv {child}.new {child}; wait")
    workspace.add("a.mkv", "x")
    with workspace.start() as first:
        wait_for(child.exists)
        assert f"locked by process {first.pid}" in workspace.doit(expect=2)
        assert "catalog" in workspace.doit("status")
        first.send_signal(ending)
        output = first.communicate(timeout=60)[0]
    wait_for(lambda: not is_alive(child.read_text().strip()))
    if ending != signal.SIGKILL:
        assert first.returncode == 128 + ending
        assert output.endswith("run again to go on.\n")
        assert not (workspace / ".corpus/scratch").exists()


@pytest.mark.parametrize("name", ["corpus.toml", "full/reduction-rules.json"])
def test_a_settings_file_that_leads_nowhere_is_not_taken_for_an_empty_one(workspace, name):
    workspace.add("a.mkv", "x")
    (workspace / name).symlink_to(workspace / "unmounted/file")
    assert f"{name} is a link that leads nowhere" in workspace.doit(expect=2)
    assert not (workspace / "full/catalog.json").exists()
