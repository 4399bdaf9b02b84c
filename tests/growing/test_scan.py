import json
import os
import shutil
import signal

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.layout import Layout
from corpus_tasks.stages.growing import adding
from corpus_tasks.workspace import jobs, workspace
from synthetic import FIXTURES
from tests.gate import on
from tests.workspaces import Workspace


class Scanner(Workspace):
    """A workspace with one clean sample, and a library beside it with files like that one."""

    def __init__(self, folder, media):
        super().__init__(folder / "workspace")
        self.library, self.media = folder / "library", media
        self.use_tool().add("clean.mkv", media(FIXTURES["clean"].recipe))
        for number in range(3):
            self.shelve(f"plain/{number}.mkv", "clean", str(number))

    def shelve(self, name, fixture, tail=""):
        """`tail` makes the file distinct, and may hold words for the tool to find."""
        content = self.media(FIXTURES[fixture].recipe).read_bytes() + tail.encode()
        return self.add(name, content, collection="../library")

    def scan(self, *words, expect=0):
        """What each proposed file brings. The library must stay as it is."""
        before, file = self.state_of_library(), self.root.parent / "scan.json"
        self.ran = self.runs("scan", str(self.library), "--json", str(file), *words, expect=expect)
        self.ran.pop("clean.mkv", None)
        assert self.state_of_library() == before
        self.result = json.loads(file.read_bytes())
        return {new["file"]: new["brings"] for new in self.result["new"]}

    def state_of_library(self):
        places = (
            os.path.join(at, name)
            for at, _, names in os.walk(self.library)
            for name in (".", *names)
        )
        return {place: os.lstat(place).st_ctime_ns for place in places}


@pytest.fixture
def scanner(tmp_path, media):
    return Scanner(tmp_path, media)


def test_it_proposes_the_new_runs_little_twice_and_adds_without_harm(scanner):
    scanner.shelve("a/small.mkv", "flac")
    scanner.shelve("a/large.mkv", "flac", "padding" * 9000)
    odd = scanner.shelve("b/-odd\n\udcff %d.mkv", "implied-flag", "FAULT-title").name
    assert scanner.scan("--budget", "0").keys() == {"a/small.mkv", f"b/{odd}"}
    assert not scanner.ran
    assert "2 promising files did not fit the budget" in scanner.output

    first = scanner.scan()
    assert first["a/small.mkv"] == ["trait: flac"]
    assert "detection: title" in first[f"b/{odd}"]
    assert scanner.ran == {"small.mkv": 1, odd: 1}
    assert scanner.result["headers_read"] == 0

    (scanner / "full/notes").mkdir()
    (scanner / "full/notes/SMALL.txt").write_text("mine")
    before = scanner.contents("full")
    assert scanner.scan("--add") == first
    assert not scanner.ran
    assert scanner.contents("full") == before | {
        "full/small [2].mkv": (scanner.library / "a/small.mkv").read_bytes(),
        f"full/{odd}": (scanner.library / "b" / odd).read_bytes(),
    }

    scanner.shelve("plain/1.mkv", "font")
    assert scanner.scan().keys() == {"plain/1.mkv"}
    assert scanner.ran == {"1.mkv": 1, "small [2].mkv": 1}
    assert scanner.result["headers_read"] == 1

    scanner.use_tool(on("1.mkv", "echo found: ghost"))
    assert "detection: ghost" in scanner.scan()["plain/1.mkv"]


def test_damage_behind_an_ordinary_header_takes_a_deep_scan(scanner):
    scanner.shelve("broken.mkv", "broken-slice", "ERROR-slice")
    assert scanner.scan() == {}
    assert "Of 4 files only the header is known" in scanner.output
    assert scanner.scan("--deep") == {"broken.mkv": ["error: slice"]}
    assert scanner.result["damaged"] == [{"file": "broken.mkv", "reason": "decode error"}]
    assert scanner.scan("--deep").keys() == {"broken.mkv"}
    assert "decode 1/" not in scanner.output


def test_what_is_no_film_is_left_out_and_a_file_that_vanishes_stops_no_other(scanner):
    library = scanner.library
    os.mkfifo(library / "pipe.mkv")
    links = {"loop": ".", "up": "..", "corpus": scanner / "full", "self.mkv": "self.mkv"}
    for name, target in links.items():
        (library / name).symlink_to(target)
    (library / "list.mkv").write_text("ffconcat version 1.0\nfile pipe.mkv\n")
    (library / "list.ts").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfont.mkv\n")
    (library / "poster.jpg").write_text("FAULT-poster")
    scanner.shelve("font.mkv", "font")
    (library / "alias.mkv").symlink_to("font.mkv")
    going = scanner.shelve("going.mkv", "flac")
    scanner.use_tool(on("going.mkv", f"rm '{going}'"))
    scanner.state_of_library = dict
    assert scanner.scan("--add", expect=2).keys() == {"font.mkv"}
    assert scanner.result["files"] == 5
    left_out = [each["file"] for each in scanner.result["left_out"]]
    assert left_out == ["going.mkv", "list.mkv", "list.ts", "self.mkv"]
    assert (scanner / "full/font.mkv").exists()


def test_a_killed_scan_goes_on_and_sidecars_go_along(scanner):
    scanner.shelve("first.mkv", "font", "padding" * 9000)
    scanner.shelve("second.mkv", "flac")
    (scanner.library / "second.en.srt").write_text("words")
    settings = '[samples]\nsidecars = ["*.srt"]\n'
    flag = scanner.root.parent / "killed"
    kill = f"test -e '{flag}' || {{ touch '{flag}'; kill -9 $PPID; }}"
    beside = 'test -e "${1%.mkv}.en.srt" && echo found: sidecar'
    scanner.use_tool(on("second.mkv", f"{kill}; {beside}"), settings)
    scanner.doit("-n", "1", "scan", str(scanner.library), expect=-signal.SIGKILL)
    assert "detection: sidecar" in scanner.scan("--add")["second.mkv"]
    assert scanner.ran == {"second.mkv": 1}
    assert scanner.result["headers_read"] == 0
    assert (scanner / "full/second.en.srt").read_text() == "words"


def test_nothing_may_be_written_into_the_library(scanner, tmp_path):
    assert "holds the workspace" in scanner.doit("scan", "..", expect=3)
    assert "overlap" in scanner.doit("scan", "full", expect=3)
    assert "is not a folder" in scanner.doit("scan", "typo", expect=3)
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk/mine.json").write_text("mine")
    (scanner.library / "more").symlink_to(tmp_path / "disk")
    refusal = scanner.doit("scan", "../library", "--json", "../disk/mine.json", expect=3)
    assert "is in the library" in refusal
    assert (tmp_path / "disk/mine.json").read_text() == "mine"


def test_a_bad_copy_or_a_file_that_has_appeared_leaves_full_as_it_is(tmp_path, monkeypatch):
    (source := tmp_path / "source").write_text("film")
    (full := tmp_path / "full").mkdir()
    (full / "taken.mkv").write_text("mine")
    file = HashedFile.of(source, "film.mkv")
    with pytest.raises(CorpusError, match="has just appeared"):
        adding._copy(file, full / "taken.mkv")
    monkeypatch.setattr(shutil, "copyfile", lambda _, target: target.write_text("fi1m"))
    monkeypatch.setattr("fcntl.ioctl", lambda *_: open(tmp_path / "absent"))  # noqa: SIM115
    with pytest.raises(CorpusError, match="its copy differs"):
        adding._copy(file, full / "film.mkv")
    assert {path.name: path.read_text() for path in full.iterdir()} == {"taken.mkv": "mine"}


def test_nothing_is_added_unless_all_of_it_fits(tmp_path):
    view = workspace.Workspace.at(Layout(tmp_path), jobs.Journal())
    (source := tmp_path / "source").write_text("film")
    huge = HashedFile(source, "huge.mkv", "", f"{shutil.disk_usage(tmp_path).total}:")
    assert adding.add_samples(view, {"a": HashedFile.of(source, "a.mkv"), "huge": huge}) == {}
    assert "Free some space" in view.journal.problems[0][1]
    assert not [*(tmp_path / "full").iterdir()]
    view.store.close()
