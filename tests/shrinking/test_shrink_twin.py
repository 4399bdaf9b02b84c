"""`shrink` with a twin for its result, from the command line and from Python."""

import subprocess
import sys

import pytest

from corpus_tasks import shrink
from corpus_tasks.errors import CorpusError
from tests.needs import need_tools

DECODE = ["ffmpeg", "-v", "error", "-i", "{file}", "-f", "null", "-"]


@pytest.fixture
def song(tmp_path):
    """A file with a private title, whose end is missing."""
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    path = tmp_path / "Qzvlullaby.mka"
    options = "-v error -f lavfi -i sine=d=1:r=48000 -c:a ac3 -metadata title=Qzvlullaby"
    subprocess.run(["ffmpeg", *options.split(), path], check=True)
    path.write_bytes(path.read_bytes()[:9000])
    return path


def shrink_twin(song, *words):
    command = [sys.executable, "-m", "corpus_tasks", "shrink", song.name, "-o", "bug.mka", "--twin"]
    return subprocess.run([*command, *words], cwd=song.parent, capture_output=True, text=True)


def test_the_twin_shows_the_bug_and_holds_nothing_of_the_file(song):
    done = shrink_twin(song, "--", *DECODE)
    assert done.returncode == 0, done.stderr
    assert "bug.mka is safe to attach" in done.stdout
    assert b"Qzv" not in song.with_name("bug.mka").read_bytes()
    shown = done.stdout.splitlines()[-1].split()
    assert (
        b"ended prematurely" in subprocess.run(shown, cwd=song.parent, capture_output=True).stderr
    )


def test_a_bug_in_private_text_has_no_twin_and_nothing_is_written(song):
    done = shrink_twin(song, "--", "sh", "-c", "! grep -q Qzvlullaby $0", "{file}")
    assert done.returncode == 2
    assert "no twin was found, so nothing was written: " in done.stderr
    assert [*song.parent.iterdir()] == [song]


def test_a_function_gets_a_twin_unless_any_file_would_do(song):
    def is_cut_off(path):
        command = [word.format(file=path) for word in DECODE]
        return b"prematurely" in subprocess.run(command, capture_output=True).stderr

    target = song.with_name("bug.mka")
    with pytest.raises(CorpusError, match="the same on healthy files"):
        shrink(song, target, lambda _: True, twin=True)
    assert shrink(song, target, is_cut_off, twin=True).file.path == target
    assert is_cut_off(target)
