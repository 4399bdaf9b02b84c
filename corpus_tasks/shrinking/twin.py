"""Writes a twin in place of a clip, for a reporter who cannot give any of the file away."""

from dataclasses import replace
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.reduce.gate import Grade, gate
from corpus_tasks.reduce.reduction import Reduction, Request
from corpus_tasks.shrinking.target import deliver
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.making import make_twin
from corpus_tasks.twins.request import NoTwin, Twin, TwinRequest


def write_twin(runner: SubjectRunner, cut: Request, reduction: Reduction, target: Path) -> Twin:
    """Write a twin of the file that was cut, proved under the target's name, or raise.

    The cut is much quicker to scan than a film, and has few errors but those of the bug.
    """
    is_exact = gate(cut.entry, reduction.entry).grade is Grade.EXACT
    request = TwinRequest(
        cut.sample,
        cut.entry,
        cut.outbox.with_name("twin"),
        cut.settings,
        private_name=str(cut.sample.path),
        clip=reduction.clip if is_exact else None,
        name=target.name,
        suspects=reduction.suspects,
        tell=cut.tell,
    )
    if isinstance(twin := make_twin(runner, request), NoTwin):
        raise CorpusError(f"no twin was found, so nothing was written: {twin.reason}.")
    deliver(twin.file, target)
    return replace(twin, file=HashedFile.of(target, target.name))
