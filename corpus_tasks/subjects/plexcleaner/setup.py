"""What a build of PlexCleaner needs before its first file, and tells with it."""

from pathlib import Path

from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.memory import Memory
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.runner import Runner
from corpus_tasks.engine.sandbox import run_on_copy
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import BadFile
from corpus_tasks.subjects.plexcleaner.observing import BUCKETS
from corpus_tasks.subjects.plexcleaner.programs import DefaultSettings
from corpus_tasks.subjects.plexcleaner.settings import canonical_settings, regression_settings
from corpus_tasks.subjects.plexcleaner.subject import read_results

# What it can report, so that the audit can tell what no sample shows.
STATES = (
    "BitrateExceeded", "ClearedCaptions", "ClearedDefaultFlags", "ClearedTags", "DeInterlaced",
    "FileDeleted", "FileModified", "FileReNamed", "ReEncoded", "ReMuxed", "RemovedAttachments",
    "RemovedCoverArt", "RepairFailed", "Repaired", "SetFlags", "SetLanguage", "Verified",
    "VerifyFailed",
)  # fmt: skip
DETECTIONS = {sign for signs in BUCKETS.values() for sign in signs}.difference(STATES) | {
    "Metadata errors",
    "Non-Matroska container",
    "Verify detected non-monotonic DTS timestamps",
}


def users_settings(name: str, memory: Memory) -> bytes:
    content = memory.read(memory.root / name)
    if content is None:
        raise BadFile(f"corpus.toml: `settings` names {name}, which is not there. Correct it.")
    text = content.decode("utf-8-sig", errors="replace")
    return memory.remember(lambda: canonical_settings(text, name), "settings", hash_bytes(content))


def regression_defaults(executable: str, runner: Runner, scratch: Path) -> bytes:
    program = DefaultSettings(executable)
    with run_on_copy(
        program, runner, lambda _: None, name="none", scratch=scratch, limits=Limits(300)
    ) as raw:
        return regression_settings(program.read(raw))


def introduction(raw: RawOutput) -> tuple[str, dict[str, str]]:
    results = read_results(raw)
    return results.application, dict(results.tools)
