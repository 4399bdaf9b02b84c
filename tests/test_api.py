"""The Python API returns values, prints nothing, and raises where the command would exit."""

import subprocess
import sys

import pytest

from corpus_tasks import CorpusError, open_corpus, shrink
from tests.films import add_film
from tests.gate import on


def test_from_samples_to_a_failed_check(empty, capfd):
    empty.use_tool(on("killed.mkv", "kill -9 $$"))
    for name in ("a.mkv", "b.mkv", "killed.mkv"):
        empty.add(name, "FAULT-x")
    corpus = open_corpus(empty.root, jobs=1)
    assert corpus.catalog("a.mkv").entries["a.mkv"].detections == ("x",)
    reduced = corpus.reduce()
    assert [*reduced.entries] == sorted(reduced.made) == ["a.mkv", "b.mkv"]
    assert "killed by signal 9" in reduced.problems["killed.mkv"]

    empty.remove("full/killed.mkv")
    assert not corpus.reduce().made
    with pytest.raises(CorpusError, match="no clip has been accepted"):
        corpus.accepted_clips()
    assert not corpus.check().passed
    assert corpus.accept().added == ("a.mkv", "b.mkv")
    assert corpus.check().passed

    empty.use_tool(on("b.mkv", "echo found: ghost"))
    checked = corpus.check()
    assert checked.verdict.checks_failed == ("behaviour",)
    assert checked.comparison.decisions[0].files == ("b.mkv",)
    changes = [str(corpus.check_clip(name)) for name in corpus.accepted_clips()]
    assert changes == ["", "gains detection: ghost"]
    assert capfd.readouterr() == ("", "")

    empty.doit("snapshot", "regress")
    assert str(corpus.compare("tool.sh").decisions[0].change) == "gains detection: ghost"


def test_what_cannot_be_told_raises(accepted, tmp_path):
    with pytest.raises(CorpusError, match="is no workspace"):
        open_corpus(tmp_path)
    corpus = open_corpus(accepted.root)
    with pytest.raises(CorpusError, match="Did you mean 'strict'"):
        corpus.check(policy="strikt")
    accepted.use_tool("kill -9 $$")
    with pytest.raises(CorpusError, match="not known whether it has changed"):
        corpus.check_clip("plain.mkv")
    accepted.remove("reduced/plain.mkv")
    with pytest.raises(CorpusError, match="is not here"):
        corpus.check_clip("plain.mkv")


def test_importing_the_package_imports_nothing_heavy():
    script = "import sys, corpus_tasks; sys.exit('pydantic' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def finds_the_fault(path):
    return b"FAULT-late" in path.read_bytes()


def crashes_and_destroys(path):
    content = path.read_bytes()
    path.write_bytes(b"")
    if b"FAULT-late" in content:
        raise ValueError(f"{path}: bad cue at byte {content.index(b'FAULT')}")


@pytest.mark.parametrize("function", [finds_the_fault, crashes_and_destroys])
def test_one_file_is_shrunk_against_a_function(empty, tmp_path, function):
    source, target = add_film(empty, "film.mkv", "late"), tmp_path / "out/clip.mkv"
    before = source.read_bytes()
    entry = shrink(source, target, function)
    assert (entry.gate, entry.clip_bytes) == ("exact", target.stat().st_size)
    assert finds_the_fault(target)
    assert entry.clip_bytes < len(before) / 2
    assert source.read_bytes() == before
    assert [*target.parent.iterdir()] == [target]


def test_shrink_overwrites_nothing_and_needs_a_bug(empty, tmp_path):
    source = empty.add("a.mkv", "text")
    with pytest.raises(CorpusError, match="is there already"):
        shrink(source, source, bool)
    with pytest.raises(CorpusError, match="nothing to keep"):
        shrink(source, tmp_path / "clip.mkv", finds_the_fault)
