"""Whatever a subject leaves is listed without harm, and a fault of the machine gives no result."""

import os
import random
import shutil
import tempfile
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.engine import process
from corpus_tasks.errors import Incomplete, Unavailable
from corpus_tasks.media.fingerprint import fingerprint_outputs
from corpus_tasks.media.fingerprint.declared import declared_by
from corpus_tasks.media.fingerprint.names import output_name
from corpus_tasks.model.outputs import Output, is_rewritten
from synthetic import FIXTURES
from tests.media.fingerprint_helpers import fingerprint, left_in, sentences


@pytest.fixture
def source(media):
    return media(FIXTURES["clean"].recipe, seconds=1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "media").mkdir()
    return tmp_path / "media"


@pytest.fixture
def started(monkeypatch):
    """The programs that were started, in order."""
    programs, capture = [], process.capture

    def noting(argv, **options):
        programs.append(argv[0])
        return capture(argv, **options)

    monkeypatch.setattr(process, "capture", noting)
    return programs


def test_what_becomes_of_the_copy(source, folder, started):
    def seen():
        return fingerprint_outputs(
            source, "film.mkv", copy_folder=folder, out_folder=None, untouched=False
        )

    copy = shutil.copyfile(source, folder / "film.mkv")
    unchanged, status = seen(), copy.stat()
    assert not is_rewritten(unchanged)
    assert started == []
    with copy.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"?")
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert is_rewritten(rewritten := seen())
    assert started == ["ffprobe", "ffprobe", "ffmpeg"]
    assert sentences(unchanged, rewritten) == ["is now rewritten"]
    copy.write_bytes(b"")
    assert sentences(unchanged, seen()) == ["is now emptied"]
    copy.unlink()
    assert sentences(unchanged, seen()) == ["is now removed"]
    copy.symlink_to(source)
    assert sentences(rewritten, seen()) == ["is now a link, not a file with content"]


def test_files_that_come_and_go_in_both_folders(source, folder):
    out = folder / "out"
    out.mkdir()
    (folder / "film.log").write_text("Started at 12:00")
    before = left_in(folder, source, out_folder=out)
    (folder / "film.log").write_text("Started at 13:00, and slowly")
    assert left_in(folder, source, out_folder=out) == before
    (folder / "film.log").rename(out / "film.log")
    after = left_in(folder, source, out_folder=out)
    assert [output.name for output in after] == ["{stem}.mkv", "{out}/{stem}.log"]
    assert sentences(before, after) == ["is now written", "is no longer written"]


def test_links_and_pipes_are_listed_and_not_opened(source, folder, started):
    os.mkfifo(folder / "pipe.mkv")
    (folder / "link.mkv").symlink_to(source)
    (folder / "loop").symlink_to(folder)
    (folder / "nowhere").symlink_to("missing")
    forms = {output.name: output.form for output in left_in(folder, source)[1:]}
    assert forms == dict.fromkeys(["link.mkv", "loop", "nowhere"], "link") | {
        "pipe.mkv": "special file"
    }
    assert started == []


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile {}\n#\x01",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n#\x01",
    ],
)
def test_a_playlist_is_not_followed(media, source, folder, started, text):
    (folder / "list.m3u8").write_text(text.format(media(FIXTURES["ts"].recipe)))
    assert left_in(folder, source)[1] == Output(name="list.m3u8")
    assert "ffprobe" in started


def test_awkward_names_are_measured_and_can_be_stored(source, folder):
    for name in (b"-a.mkv", b"pipe:.mkv", b"%d.png", b"a\n'\"[].mkv", b"\xff.mkv"):
        shutil.copy(source, folder / os.fsdecode(name))
    outputs = left_in(folder, source)[1:]
    assert [output.media[0].container for output in outputs] == ["matroska"] * 5
    assert all(Output.model_validate_json(each.model_dump_json()) == each for each in outputs)


def test_a_path_that_is_too_long_is_listed(source, folder, monkeypatch):
    monkeypatch.chdir(folder)
    for _ in range(25):
        os.mkdir("d" * 200)
        os.chdir("d" * 200)
    assert [output.form for output in left_in(folder, source)[1:]] == ["unreadable file"]


def test_thousands_of_numbered_files_are_one_output(source, folder, started):
    for number in range(3000):
        (folder / f"film-{number}.bin").write_bytes(b"\0\1")
    assert left_in(folder, source)[1:] == (Output(name="{stem}-{n}.bin", count=3000),)
    assert len(started) == 4


def test_clutter_is_measured_last_and_marked_if_it_is_not(source, folder, monkeypatch):
    monkeypatch.setattr("corpus_tasks.media.fingerprint.measuring._MOST_FILES", 2)
    (folder / "a").mkdir()
    for name in ("a/x", "a/y", "z"):
        shutil.copy(source, folder / name)
    outputs = left_in(folder, source)[1:]
    seen = [(output.name, output.measured, len(output.media)) for output in outputs]
    assert seen == [("a/x", True, 1), ("a/y", False, 0), ("z", True, 1)]


def mutated(content, chance):
    content = bytearray(content[: chance.choice([40, 600, 6000, len(content)])])
    for _ in range(chance.choice([1, 8, 60])):
        at = chance.choice([chance.randrange(4500), -chance.randrange(3000)])
        content[at % len(content)] = chance.choice([0, 255, chance.randrange(256)])
    return content


@pytest.mark.parametrize("name", ["clean", "mp4", "ts", "avi"])
def test_broken_media_gives_the_same_fingerprint_twice(media, tmp_path, name):
    source, output = media(FIXTURES[name].recipe, seconds=1), tmp_path / "broken"
    for seed in range(2):
        output.write_bytes(mutated(source.read_bytes(), random.Random(f"{name}{seed}")))
        assert fingerprint(source, output) == fingerprint(source, output)


@pytest.mark.parametrize(("name", "container"), [("clean", "matroska"), ("mp4", "mp4")])
def test_a_broken_header_declares_only_text(media, tmp_path, name, container):
    source, output = media(FIXTURES[name].recipe, seconds=1), tmp_path / "broken"
    assert len(declared_by(container, source)) == 2
    for seed in range(300):
        output.write_bytes(mutated(source.read_bytes(), random.Random(seed)))
        values = [value for track in declared_by(container, output) for value in track.values()]
        assert all(isinstance(value, str) for value in values)


@pytest.fixture
def replace_tool(tmp_path, monkeypatch):
    def replace(name, script):
        tool = tmp_path / "bin" / name
        tool.parent.mkdir()
        tool.write_text(f"#!/bin/sh\nreal={shutil.which(name)}\n{script}\n")
        tool.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tool.parent}:{os.environ['PATH']}")

    return replace


@pytest.mark.parametrize("tool", ["ffmpeg", "ffprobe"])
@pytest.mark.parametrize("script", ["kill -KILL $$", "kill -SEGV $$", "exit 127", "exit 0"])
def test_a_tool_that_is_killed_or_broken_gives_no_result(source, replace_tool, tool, script):
    replace_tool(tool, script)
    with pytest.raises((Incomplete, Unavailable), match=tool):
        fingerprint(source, source)


def test_a_missing_tool_gives_no_result(source, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Unavailable, match="ffprobe"):
        fingerprint(source, source)


def test_a_failure_that_does_not_come_again_is_not_the_files(source, replace_tool, tmp_path):
    expected = fingerprint(source, source)
    replace_tool("ffmpeg", f'mkdir {tmp_path}/failed 2>/dev/null && exit 1\nexec $real "$@"')
    assert fingerprint(source, source) == expected


def test_a_full_disk_gives_no_result(source, folder, small_disk, monkeypatch):
    shutil.copy(source, folder / "a.mkv")
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - 8192))
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    with pytest.raises(Incomplete, match="No space left"):
        left_in(folder, source)


@given(
    st.text(st.characters(exclude_characters="/\0.", exclude_categories=["Cs"]), min_size=1),
    st.integers(0, 10**9),
)
def test_a_name_depends_neither_on_the_sample_nor_on_a_number(stem, number):
    sample = f"Q{stem}.mkv"
    name = output_name(PurePath(f"Q{stem}", f"Q{stem}_{number}.mp4"), sample)
    assert name == "{stem}/{stem}_{n}.mp4"
