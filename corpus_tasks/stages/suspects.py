"""Remembers the findings that come and go under the reference build.

A sample's entry is of one run, which may have missed such a finding. So one that shows on any
sample puts every clip in doubt, until its sample has been run often enough.
"""

import json
import threading
from collections.abc import Mapping

from corpus_tasks.engine.store import Result
from corpus_tasks.model.catalog import ClipEntry
from corpus_tasks.model.stability import unstable_names
from corpus_tasks.workspace.workspace import Workspace

_STAGE = "suspects"


class Suspects:
    """The findings that come and go, each with the share of runs that show it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._build = workspace, workspace.builds.reference.build.id
        known = workspace.store.latest(_STAGE, self._build)
        self.shares: Mapping[str, float] = json.loads(known.value) if known else {}
        self._guard = threading.Lock()

    def for_sample(self, previous: ClipEntry | None) -> dict[str, float]:
        """Return these, and those that came and went on this sample under an earlier build."""
        return {**dict.fromkeys(unstable_names(previous) if previous else (), 0.5), **self.shares}

    def add(self, entry: ClipEntry, shares: Mapping[str, float]) -> None:
        """Take in those of a reduction's suspects that it really saw come and go."""
        with self._guard:
            if new := unstable_names(entry).intersection(shares).difference(self.shares):
                self.shares = {**self.shares, **{name: shares[name] for name in new}}
                if not self._workspace.dry:
                    value = json.dumps(self.shares).encode()
                    self._workspace.store.commit(_STAGE, self._build, Result("", value))
