"""Joins a file's log and its result into an observation, or raises `Incomplete` if in doubt."""

from corpus_tasks.errors import Incomplete
from corpus_tasks.model.observation import Observation
from corpus_tasks.plexcleaner.file_log import FileLog
from corpus_tasks.plexcleaner.results import FileResult

# These states and detections put a file into each bucket. Catalogs store the buckets' names.
BUCKETS: dict[str, set[str]] = {
    "Attachments": {"RemovedAttachments", "Attachments"},
    "Bitrate": {"BitrateExceeded"},
    "ClosedCaption": {"ClearedCaptions", "Closed Captions"},
    "CoverArt": {"RemovedCoverArt", "Cover Art"},
    "DuplicateTracks": {"Duplicate tracks"},
    "ExtensionNormalize": {"FileReNamed", "ReMux extension", "Uppercase file extension"},
    "ExtraTracks": {"Extra video tracks"},
    "FileDeleted": {"FileDeleted"},
    "Flags": {
        "SetFlags",
        "ClearedDefaultFlags",
        "Redundant Default flags",
        "Track flags to be set",
    },
    "Interlaced": {"DeInterlaced", "Interlaced video"},
    "Language": {
        "SetLanguage",
        "Invalid language tags",
        "Unknown language tracks",
        "Unwanted language tracks",
    },
    "ReEncode": {"ReEncoded", "Tracks requiring re-encode"},
    "Tags": {"ClearedTags", "Tags"},
    "VerifyFailed": {"VerifyFailed"},
    "VerifyRepair": {"Repaired", "RepairFailed"},
}

# These list what PlexCleaner can report, so that the audit can tell what no sample shows.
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


def observation_of(path: str, log: FileLog, result: FileResult | None) -> Observation:
    if log.killed_tool:
        raise Incomplete(
            f"PlexCleaner's {log.killed_tool} was killed. If memory ran out, "
            "run fewer files at once with `doit -n 1`."
        )
    if log.seconds is None:
        raise Incomplete("PlexCleaner's log ends before the file was finished. Run it again.")
    if result:
        return _observation(
            log,
            result.states,
            result=result.result,
            failed_operation=result.failed_operation,
            modified=result.modified,
            in_verifyfailed="VerifyFailed" in result.states,
        )
    # PlexCleaner skips a sidecar without logging that it did.
    if log.skipped or path.lower().endswith(".plexcleaner"):
        return _observation(log, set(), result=True, ignored=True)
    raise Incomplete("PlexCleaner neither ignored the file nor gave a result for it. Run it again.")


def observation_of_crash(log: FileLog, state: str) -> Observation:
    return _observation(log, {state}, result=False)


def _observation(log: FileLog, states: set[str], *, result: bool, **more: object) -> Observation:
    shown = states | log.findings.detections
    buckets = [bucket for bucket, signs in BUCKETS.items() if signs & shown]
    return log.findings.observation(
        result=result, buckets=buckets, state=states, tracks=log.tracks, **more
    )
