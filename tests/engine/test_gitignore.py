import os

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corpus_tasks.engine.gitignore import keep_out_of_git
from corpus_tasks.errors import CorpusError
from tests.git import staged_by_git


@settings(max_examples=25)
@given(st.text("a*?[]!#\\ \n\r-é", min_size=1, max_size=6))
@example(os.fsdecode(b"caf\xe9 "))
def test_git_takes_all_but_the_named_file(tmp_path_factory, name):
    top = tmp_path_factory.mktemp("repository")
    (top / ".gitignore").write_text("!*")
    keep_out_of_git(top / name)
    for each in (name, "public name"):
        (top / each).touch()
    assert staged_by_git(top) == {".gitignore", "public name"}


def test_a_link_is_followed_into_a_repository(tmp_path):
    (top := tmp_path / "repository").mkdir()
    staged_by_git(top)
    (tmp_path / "link").symlink_to(top / "deep/media")
    keep_out_of_git(tmp_path / "link")
    (top / "deep/media").mkdir()
    (top / "deep/media/a.mkv").touch()
    assert staged_by_git(top) == {"deep/.gitignore"}


def test_nothing_is_written_outside_git_or_where_a_line_covers_the_path(tmp_path):
    keep_out_of_git(tmp_path / "verdict.json")
    assert not any(tmp_path.iterdir())
    (tmp_path / ".gitignore").write_text("/full\n")
    keep_out_of_git(tmp_path / "full/deep/catalog.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["/full\n"]


def test_a_line_outside_the_repository_does_not_count(tmp_path):
    (tmp_path / ".gitignore").write_text("/inner\n")
    (top := tmp_path / "inner").mkdir()
    staged_by_git(top)
    keep_out_of_git(top / "verdict.json")
    (top / "verdict.json").touch()
    assert staged_by_git(top) == {".gitignore"}


@pytest.mark.parametrize("linked", [False, True])
def test_a_global_list_of_patterns_is_left_alone(tmp_path, monkeypatch, linked):
    monkeypatch.setenv("HOME", str(tmp_path))
    (patterns := tmp_path / ("patterns" if linked else ".gitignore")).write_text("*~\n")
    if linked:
        (tmp_path / ".gitignore").symlink_to(patterns)
    keep_out_of_git(tmp_path / "snapshots")
    assert patterns.read_text() == "*~\n"


def test_a_linked_gitignore_is_refused(tmp_path):
    (tmp_path / "patterns").write_text("/verdict.json\n")
    (tmp_path / ".gitignore").symlink_to("patterns")
    with pytest.raises(CorpusError, match="git does not follow"):
        keep_out_of_git(tmp_path / "verdict.json")
