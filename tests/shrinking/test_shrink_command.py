"""`corpus-tasks shrink`, as a user calls it."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest

from corpus_tasks import cli
from tests.needs import need_tools

SHRINK = [sys.executable, "-m", "corpus_tasks", "shrink"]
# It destroys what it is given, and is named by a relative path.
TOOL = """#!/bin/sh
echo "tool 1.0, reading $(wc -c < "$1") bytes" >&2
if grep -q BUG "$1"; then echo "error: bad cue in $1" >&2; status=4; fi
: > "$1"
exit ${status:-0}
"""


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    folder = tmp_path_factory.mktemp("film")
    cues = "1\n00:00:00,100 --> 00:00:00,600\nhello\n\n2\n00:00:09,100 --> 00:00:09,600\nBUG\n"
    (folder / "cues.srt").write_text(cues)
    (folder / "font.ttf").write_bytes(b"private font" * 500)
    (folder / "meta").write_text(
        ";FFMETADATA1\ntitle=private title\n"
        "[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=9\ntitle=private\n"
    )
    recipe = (
        "ffmpeg -v error -f lavfi -i testsrc=s=64x48:r=5:d=12 -f lavfi -i sine=d=12:r=8000 "
        "-i cues.srt -i meta -map 0 -map 1 -map 2 -map_metadata 3 -c:v libx264 -g 5 -c:a flac "
        "-c:s srt -attach font.ttf -metadata:s:t mimetype=font/ttf film.mkv"
    )
    subprocess.run(recipe.split(), cwd=folder, check=True)
    return folder / "film.mkv"


@pytest.fixture
def here(film, tmp_path, monkeypatch):
    """The current folder. At the end it must hold the film, unchanged, and no scratch."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(film, "film.mkv")
    (tmp_path / "tool").write_text(TOOL)
    os.chmod("tool", 0o755)
    yield tmp_path
    assert (tmp_path / "film.mkv").read_bytes() == film.read_bytes()
    assert not [*tmp_path.glob(".*")]


@pytest.fixture
def call(here, monkeypatch, capsys):
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["corpus-tasks", "shrink", *shlex.split(line)])
        return cli.main(), *capsys.readouterr()

    return call


def test_only_what_the_bug_needs_is_left(call, here):
    code, said, progress = call("film.mkv -o 'a bug.mkv' -- ./tool {file}")
    assert code == 0, progress
    assert "exit 4\n  error: bad cue in <FILE>\n" in progress
    small = (here / "a bug.mkv").read_bytes()
    assert len(small) < 400
    assert b"private" not in small
    assert b"hello" not in small
    assert [line.strip() for line in said.splitlines() if "Track:" in line] == [
        "Track:       subtitle (subrip), 0.50 s in 1 packet"
    ]
    assert (command := said.splitlines()[-1]) == "  ./tool 'a bug.mkv'"
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 4


def test_what_stays_is_named(call):
    script = 'grep -q "private title" $0 && grep -q "private font" $0 && echo odd one; true'
    code, said, _ = call(f"film.mkv -o a.mkv --errors 'odd.*' -- sh -c '{script}' {{file}}")
    assert code == 0
    assert "title=private title" in said
    assert "Attachments: font.ttf" in said
    assert "Chapters:    none" in said


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        ("-- cat {file}", "shows nothing wrong"),
        ("--errors 'no such words' -- ./tool {file}", "no line of the command's output matches"),
        ("-- ffprobe -v error -show_fromat x {file}", "does the same on healthy files (exit 1)"),
        ("-- sh -c 'test -e $1 && exit 7; touch $1; exit 1' {file} x.mkv", "{out}/x.mkv"),
        ("--hang-after 0.1 -- sh -c 'sleep 9' {file}", "healthy files (hang)"),
    ],
)
def test_a_command_that_shows_no_bug_of_the_file_is_refused(call, here, command, cure):
    code, _, complaint = call(f"film.mkv -o a.mkv {command}")
    assert (code, cure in complaint) == (2, True), complaint
    assert not (here / "a.mkv").exists()


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("", "Put it last, after --"),
        ("film.mkv -- ./tool {file}", "required: -o"),
        ("gone.mkv -o a.mkv -- ./tool {file}", "is not there"),
        (". -o a.mkv -- ./tool {file}", "not a regular file"),
        ("film.mkv -o ./film.mkv -- ./tool {file}", "never overwritten"),
        ("soft.mkv -o hard.mkv -- ./tool {file}", "never overwritten"),
        ("film.mkv -o dangling.mkv -- ./tool {file}", "is there already"),
        ("film.mkv -o no/a.mkv -- ./tool {file}", "is not a folder"),
        ("film.mkv -o a.mp4 -- ./tool {file}", "Name it a.mkv"),
        ("film.mkv -o a.mkv -- ./tool", "never gets the file"),
        ("film.mkv -o a.mkv -- ./tool film.mkv", "Write {file} in place of film.mkv"),
        ("film.mkv -o a.mkv -- ./tool --in=soft.mkv {file}", "only get copies"),
        ("film.mkv -o a.mkv -- sh -c './tool hard.mkv;' {file}", "only get copies"),
        ("film.mkv -o a.mkv -- cp {file} ./a.mkv", "where the result goes"),
        ("film.mkv -o a.mkv -- 'cat {file}'", "one by one"),
        ("film.mkv -o a.mkv --errors '[h264' -- ./tool {file}", "no regular expression"),
        ("film.mkv -o a.mkv --hang-after nan -- ./tool {file}", "seconds above 0"),
    ],
)
def test_a_bad_call_is_told_its_cure(call, line, cure):
    os.symlink("film.mkv", "soft.mkv")
    os.link("film.mkv", "hard.mkv")
    os.symlink("nowhere.mkv", "dangling.mkv")
    code, _, complaint = call(line)
    assert (code, cure in complaint) == (3, True), complaint


def test_ctrl_c_leaves_nothing(here):
    command = ["sh", "-c", "echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 60", "{file}"]
    argv = [*SHRINK, "film.mkv", "-o", "a.mkv", "--", *command]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as process:
        while not (here / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith("Interrupted. Nothing is left behind.\n")
    assert process.returncode == 130
    assert sorted(os.listdir()) == ["film.mkv", "pid", "tool"]
    assert not os.path.exists(f"/proc/{(here / 'pid').read_text().strip()}")


def test_a_file_that_nothing_can_parse_keeps_its_head(call, here):
    (here / "odd.dat").write_bytes(whole := b"head".ljust(900) + b"BUG".ljust(9000))
    code, said, _ = call("odd.dat -o a.dat -- ./tool {file}")
    assert (code, (here / "a.dat").read_bytes()) == (0, whole[:1024])
    assert "they may hold pictures" in said
