"""The paths of the files and folders in a workspace."""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.errors import WrongCall

CATALOG = "catalog.json"
RULES = "reduction-rules.json"
COVERAGE = "coverage.json"
BASELINE = "baseline.json"
# This folder in reduced/ holds accepted clips that were replaced, until the baseline moves on.
ACCEPTED = ".accepted"


@dataclass(frozen=True, slots=True)
class Layout:
    """The standard paths under one workspace's root."""

    root: Path

    @property
    def settings(self) -> Path:
        return self.root / "corpus.toml"

    @property
    def pin(self) -> Path:
        return self.root / "corpus.lock"

    @property
    def full(self) -> Path:
        return self.root / "full"

    @property
    def reduced(self) -> Path:
        return self.root / "reduced"

    @property
    def synthetic(self) -> Path:
        return self.root / "synthetic"

    @property
    def twins(self) -> Path:
        return self.root / "twins"

    @property
    def written_elsewhere(self) -> tuple[Path, ...]:
        """Return the folders that tasks write into, other than the three collections."""
        for_users = (self.snapshots, self.runs, self.fixtures, self.report, self.schemas)
        return (self.set_aside, self.twins, *for_users, self.private)

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def fixtures(self) -> Path:
        return self.root / "fixtures"

    @property
    def report(self) -> Path:
        return self.root / "report"

    @property
    def schemas(self) -> Path:
        return self.root / "schemas"

    @property
    def set_aside(self) -> Path:
        return self.root / "set-aside"

    @property
    def private(self) -> Path:
        """Return the folder for cache and scratch. Deleting it costs time, but never data."""
        return self.root / ".corpus"

    @property
    def raw_cache(self) -> Path:
        return self.private / "raw"

    @property
    def stamp(self) -> Path:
        """Return the path of the record that lets a run with nothing to do end at once."""
        return self.private / "stamp.json"

    def shown(self, path: Path) -> str:
        """Return the path as users see it: relative to the workspace, if it is inside."""
        return str(path).removeprefix(f"{self.root}/")


def require_workspace(layout: Layout) -> None:
    if not (layout.settings.exists() or layout.full.exists()):
        raise WrongCall(f"{layout.root.resolve()} is no workspace. `corpus-tasks init` makes one.")
