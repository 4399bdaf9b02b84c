"""No verdict rests on a run of another build, whatever the build's id says."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import corpus_tasks
from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.engine.store import Store
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.command import CommandSettings
from corpus_tasks.subjects.probe.subject import ProbeSettings
from corpus_tasks.subjects.reading_code import SHARED, source_files
from synthetic import FIXTURES
from tests.check.test_anchor import add, keep_as_broken
from tests.check.test_images import SETTINGS as IMAGE_SETTINGS
from tests.gate import on


@pytest.fixture
def with_library(films):
    """The tool loads library.sh, which is in no key."""
    library = films / "library.sh"
    library.write_text("")
    films.use_tool(". ./library.sh").doit("snapshot", "accept")
    return films, library


@pytest.mark.parametrize("task", [["check"], ["accept"], ["regress", "--corpus", "reduced"]])
def test_a_changed_library_is_seen_and_ends_the_trust_in_every_cached_run(with_library, task):
    films, library = with_library
    library.write_text("echo found: ghost")
    assert not films.runs("reduce")
    runs = films.runs(*task, expect=int(task == ["check"]))
    # `accept` first makes sure, on one file, that the change is no flake.
    assert sorted(runs.values()) == [1, 9 if task == ["accept"] else 1]
    assert "not trusted any more" in films.output
    assert "no longer does what it did" in films.doit("status")
    (films / ".corpus/store-1.sqlite").write_text("damaged")
    films.doit("reduce")
    assert films.entries()["b.mkv"]["detections"] == ["beta", "ghost"]
    assert films.entries("reduced")["b.mkv"]["detections"] == ["beta", "ghost"]


def test_a_library_that_is_mended_again_costs_no_sample_a_run(with_library):
    films, library = with_library
    library.write_text(on("a.mkv", "exit 1"))
    assert films.check(expect=1) == ["behaviour"]
    library.write_text("")
    assert films.check() == []
    assert not films.runs("reduce")


def test_an_anchor_is_proved_on_fresh_runs(with_library):
    films, library = with_library
    keep_as_broken(films, on("a.mkv", "exit 0"))
    library.write_text(on("a.mkv", "exit 0"))
    assert "the broken build passes" in add(films, "a.mkv", expect=1)


def test_a_program_that_changes_during_a_run_is_not_cached(empty):
    empty.add("a.mkv", "FAULT-x")
    swap = "touch swapped; cp -p tool.sh same; mv same tool.sh; echo found: ghost"
    empty.use_tool(f"[ -e swapped ] || {{ {swap}; }}")
    assert "changed during the run" in empty.doit("catalog:full", expect=2)
    empty.doit("catalog:full")
    assert empty.entries()["a.mkv"]["detections"] == ["x"]


def test_the_program_behind_a_wrapper_is_asked_for_its_version_again(empty, tmp_path):
    wrapper, real = tmp_path / "bin/mkvmerge", tmp_path / "real"
    wrapper.parent.mkdir()
    for tool in ("mkvmerge", "ffmpeg"):
        wrapper.with_name(tool).write_text(f'#!/bin/sh\n. {real}\nexec {shutil.which(tool)} "$@"')
        wrapper.with_name(tool).chmod(0o755)
    real.write_text("")
    empty.env["PATH"] = f"{wrapper.parent}:{Path(shutil.which('ffprobe')).parent}:/usr/bin:/bin"
    empty.add("a.mkv", "text")
    empty.doit("reduce", "accept")
    real.write_text('[ "$1" = -version ] && echo ffmpeg version 99.1 && exit')
    empty.check()
    assert "ffmpeg 99.1" in empty.verdict["build"]


def test_an_image_is_run_again_only_where_its_cached_run_would_fail(empty, images):
    def image(version):
        script = f"#!/bin/sh\n# {version}\necho found: fine\n"
        return images.make(["sh"], files={"/bin/tool": script})

    empty.configure(IMAGE_SETTINGS.format(image=image(1)))
    empty.add("a.mkv", "text")
    empty.doit("reduce", "accept")
    assert "observe" not in empty.doit("check")

    # What a run leaves when the machine, and not the build, made it fail.
    cache = RawCache(empty / ".corpus/raw")
    for place in [*cache.places()]:
        if (raw := cache.get(place.name)) and raw.text("command.stdout"):
            spoilt = shutil.copytree(place, empty.root.parent / "spoilt")
            (spoilt / "command.stdout").write_text("found: out of memory")
            cache.put(place.name, type(raw)(spoilt, raw.view, raw.exit_codes, 0))
    (empty / ".corpus/store-1.sqlite").unlink()
    assert empty.check() == []
    assert "observe 1/1" in empty.output


@pytest.mark.parametrize("kind", ["probe", "command"])
def test_all_the_code_that_reads_an_output_is_in_its_key(kind, media, tmp_path):
    settings = ProbeSettings()
    if kind == "command":
        report = json.dumps({"errors": ["bad 1"]})
        settings = CommandSettings(kind=kind, command=["echo", report, "{file}"], errors=[".+"])
    spec = BuildSpec(settings, None, FileCache(tmp_path, Store(tmp_path), StatIndex()))
    runner = spec.runner(HostLauncher(tmp_path), RawCache(tmp_path / "raw"), tmp_path / "scratch")
    files = [media(FIXTURES[name].recipe) for name in ("broken-slice", "hdr10-cc", "clean")]
    hashed_files = [HashedFile.of(path, "a.mkv") for path in files]
    for hashed_file in hashed_files:
        runner.observe(hashed_file)
    raws, ran = [*map(runner.raw, hashed_files)], set()
    sys.setprofile(lambda frame, *_: ran.add(Path(frame.f_code.co_filename)))
    try:
        for raw in raws:
            runner.read(raw)
    finally:
        sys.setprofile(None)
    package = Path(corpus_tasks.__file__).parent
    keyed = {*source_files(*SHARED, *spec._parts.reading_code)}
    # That one only asks whether the program is ending.
    assert {at for at in ran if at.is_relative_to(package)} - keyed <= {
        package / "engine/supervision.py"
    }
    assert not keyed & {package / "model/settings.py", package / "model/verdict.py"}
