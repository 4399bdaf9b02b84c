import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import Entry
from corpus_tasks.model.rules import NO_RULES
from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.reduce.reduction import Request, reduce_sample
from corpus_tasks.subjects.command import Command, CommandSettings
from corpus_tasks.subjects.runner import SubjectRunner


def test_an_imported_entry_that_the_build_contradicts_is_not_called_flaky(tmp_path):
    (tmp_path / "a.mkv").write_text("x")
    sample = HashedFile.of(tmp_path / "a.mkv", "a.mkv")
    subject = Command(CommandSettings(kind="command", command=("true", "{file}")))
    cache, scratch = RawCache(tmp_path / "raw"), tmp_path / "scratch"
    runner = SubjectRunner(
        Build(id="one", kind="command"), subject, HostLauncher(tmp_path), cache, scratch
    )

    def reduce(*, imported):
        entry = Entry(file="a.mkv", blake3=sample.digest, bytes=1, result=False, imported=imported)
        request = Request(sample, entry, NO_RULES, ReduceSettings(), "", tmp_path / "clip")
        return reduce_sample(runner, request).entry

    assert reduce(imported=False).flaky
    with pytest.raises(CorpusError, match="its imported entry is not what the build does"):
        reduce(imported=True)
