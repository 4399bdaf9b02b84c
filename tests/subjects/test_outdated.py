"""A cached output of an earlier version is completed, and the subject is not run again."""

from dataclasses import dataclass, field, replace

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher, Step
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.model.build import Build
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.subjects.subject import Outdated


@dataclass
class Printing:
    """A subject whose one step prints the file, and whose state is all that its steps printed."""

    name: str
    needs: "Printing | None" = None
    runs: int = 0
    config: dict = field(default_factory=dict)
    only_reads = False

    def steps(self, view):
        self.runs += 1
        return [Step(self.name, ("sed", f"s/^/{self.name} /", str(view.alias)))]

    def read(self, raw):
        if self.needs and self.needs.name not in raw.exit_codes:
            raise Outdated(self.needs)
        return Observation(result=True, state=[raw.text(f"{s}.stdout") for s in raw.exit_codes])


def test_the_addition_runs_once_and_the_subject_not_again(tmp_path):
    (tmp_path / "a.mkv").write_text("bytes")
    file = HashedFile.of(tmp_path / "a.mkv", "a.mkv")
    earlier, addition = Printing("first"), Printing("second")
    later = Printing("first", needs=addition)
    build, cache = Build(id="1", kind="command"), RawCache(tmp_path / "cache")
    runner = SubjectRunner(
        build, earlier, HostLauncher(tmp_path / "scratch"), cache, tmp_path / "scratch"
    )
    runner.observe(file)
    for _ in range(2):
        assert {*replace(runner, subject=later).observe(file).state} == {
            "first bytes",
            "second bytes",
        }
    assert (earlier.runs, later.runs, addition.runs) == (1, 0, 1)
