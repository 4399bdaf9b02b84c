import pytest

from corpus_tasks.engine.raw import RawCache
from corpus_tasks.engine.runner import HostRunner
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import Entry
from corpus_tasks.model.rules import NO_RULES
from corpus_tasks.model.settings import CommandSettings, ReduceSettings
from corpus_tasks.reduce.reduction import Request, reduce_sample
from corpus_tasks.subjects.command import Command
from corpus_tasks.subjects.lab import Lab, Specimen


def test_an_imported_entry_that_the_build_contradicts_is_not_called_flaky(tmp_path):
    (tmp_path / "a.mkv").write_text("x")
    sample = Specimen.of(tmp_path / "a.mkv", "a.mkv")
    subject = Command(CommandSettings(kind="command", command=("true", "{file}")))
    cache, scratch = RawCache(tmp_path / "raw"), tmp_path / "scratch"
    lab = Lab(Build(id="one", kind="command"), subject, HostRunner(tmp_path), cache, scratch)

    def reduce(*, imported):
        entry = Entry(file="a.mkv", blake3=sample.digest, bytes=1, result=False, imported=imported)
        request = Request(sample, entry, NO_RULES, ReduceSettings(), "", tmp_path / "clip")
        return reduce_sample(lab, request).entry

    assert reduce(imported=False).flaky
    with pytest.raises(CorpusError, match="its imported entry is not what the build does"):
        reduce(imported=True)
