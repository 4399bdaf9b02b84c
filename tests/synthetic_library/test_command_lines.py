import subprocess
import sys

import pytest

from synthetic import FIXTURES, Options, Span, Video


@pytest.fixture
def python_m(tmp_path):
    def run(*argv, stdin=b""):
        argv = [sys.executable, "-m", *argv]
        return subprocess.run(argv, cwd=tmp_path, input=stdin, capture_output=True)

    return run


def test_the_list_names_every_fixture(python_m):
    lines = python_m("synthetic", "--list").stdout.decode().splitlines()
    assert [line.split()[0] for line in lines] == list(FIXTURES)


def test_a_fixture_is_written_at_the_size_and_length_asked_for(python_m, builder, tmp_path):
    done = python_m("synthetic", "mp4", "-o", "a: b.mp4", "--size", "128x96", "--seconds", "2")
    assert done.returncode == 0
    entries = ("-select_streams", "v", "-show_entries", "stream=width,height,nb_frames")
    shown = builder.tools.ffprobe(*entries, "-of", "csv=p=0", tmp_path / "a: b.mp4")
    assert shown.strip() == "128,96,48"


@pytest.mark.parametrize("name", ["name-long", "name-not-utf8"])
def test_the_default_name_is_the_fixtures_own(python_m, builder, cache, tmp_path, name):
    assert python_m("synthetic", name, "--cache", cache).returncode == 0
    assert [file.name for file in tmp_path.iterdir()] == [FIXTURES[name].file_name]


def test_an_existing_file_is_replaced_only_by_force(python_m, builder, tmp_path):
    sample = tmp_path / "empty.mkv"
    sample.write_bytes(b"precious")
    assert python_m("synthetic", "empty").returncode == 3
    assert sample.read_bytes() == b"precious"
    assert python_m("synthetic", "empty", "--force").returncode == 0
    assert sample.read_bytes() == b""


@pytest.mark.parametrize(
    ("call", "code", "message"),
    [
        ("synthetic hdr10-bse", 3, "did you mean hdr10-base?"),
        ("synthetic clean --size 65x65", 3, "even numbers"),
        ("synthetic clean --seconds 0", 3, "1 or more"),
        ("synthetic clean -o . --force", 3, "not a plain file"),
        ("synthetic.bitstream hevc - -o out", 3, "nothing to add"),
        ("synthetic.bitstream hevc absent -o out --hdr10plus", 2, "No such file"),
        ("synthetic.bitstream hevc - -o out --hdr10plus", 2, "cannot use - as hevc: it has no"),
    ],
)
def test_a_bad_call_gets_one_line_and_writes_nothing(python_m, tmp_path, call, code, message):
    done = python_m(*call.split())
    [line] = done.stderr.decode().splitlines()
    assert message in line
    assert done.returncode == code
    assert list(tmp_path.iterdir()) == []


def test_the_injectors_work_in_a_pipe(python_m, builder):
    options = Options(seconds=2)
    plain = builder.build(Video("hevc", "hdr10"), options)
    both = builder.build(Video("hevc", "hdr10+", captions=Span(1), caption_text="Hi"), options)
    call = "synthetic.bitstream hevc - -o - --hdr10plus --captions Hi --pictures 24 48"
    assert python_m(*call.split(), stdin=plain.read_bytes()).stdout == both.read_bytes()


def test_a_stream_too_short_for_its_caption_is_refused(python_m, builder, tmp_path):
    call = "synthetic.bitstream h264 - -o out --captions Hello --pictures 94 200"
    done = python_m(*call.split(), stdin=builder.build(Video()).read_bytes())
    assert b"needs 8 pictures, and has 2" in done.stderr
    assert list(tmp_path.iterdir()) == []
