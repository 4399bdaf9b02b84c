"""The table of checks, in the order in which they run, and the loop that runs them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from corpus_tasks.doctor import cloning, inputs, storage, subject, tools
from corpus_tasks.doctor.context import CheckResult, DoctorContext, within
from corpus_tasks.errors import CorpusError, explained
from corpus_tasks.messages import Message
from corpus_tasks.model.verdict import Check, Outcome, Verdict


@dataclass(frozen=True, slots=True)
class DoctorCheck:
    """One check in the table: its name, its function, and the cure if it fails."""

    name: str
    run: Callable[[DoctorContext], CheckResult]
    cure: str
    needs: tuple[str, ...] = ()  # it is skipped if one of these failed, or was skipped for that
    under_deadline: bool = True  # False if it enforces its own time limits


_TOUCHING_SAMPLES = ("samples", "rules", "storage-separate", "round-trip", "storage-room")
_ANSWERS, _SEPARATE, _WRITABLE = ("storage-answers",), ("storage-separate",), ("storage-writable",)

_TABLE = (
    DoctorCheck("settings", inputs.settings, "Correct corpus.toml."),
    DoctorCheck(
        "tools",
        tools.tools,
        "Install ffmpeg 5.1 or newer and MKVToolNix, and put them first on PATH.",
        under_deadline=False,
    ),
    DoctorCheck(
        "encoders",
        tools.encoders,
        "Put an ffmpeg with libx264 and libx265 first on PATH: the fixtures need both.",
        ("tools",),
        under_deadline=False,
    ),
    DoctorCheck(
        "storage-answers",
        storage.answers,
        "Check its server and its mount. If the disk is only slow to wake, raise --deadline.",
        under_deadline=False,
    ),
    DoctorCheck("samples", inputs.samples, "Mount their disk, and make them readable.", _ANSWERS),
    DoctorCheck("rules", inputs.rules, "Correct the rules file.", _ANSWERS),
    DoctorCheck(
        "storage-separate",
        storage.separate,
        "Keep full/, reduced/, synthetic/ and scratch apart, with no link between them.",
        _ANSWERS,
    ),
    DoctorCheck(
        "storage-writable",
        storage.writable,
        "Mount it for writing, or correct its permissions. full/ may stay read-only, with "
        'catalog = "catalog.json" under [paths] in corpus.toml.',
        _SEPARATE,
    ),
    DoctorCheck(
        "storage-owned",
        storage.owned,
        "Run as that user, or hand the folder to this one with `chown -R`.",
        _WRITABLE,
    ),
    DoctorCheck(
        "storage-clock",
        storage.clock,
        "Set both clocks by NTP: a file's times tell whether it has changed.",
        _WRITABLE,
    ),
    DoctorCheck("reflink", storage.reflink, "Check the scratch folder's disk.", _WRITABLE),
    DoctorCheck(
        "decoders",
        tools.decoders,
        "Put another ffmpeg first on PATH. 6.1.2 has this fault; 5.1 and 8.1 do not.",
        ("encoders", *_WRITABLE),
        under_deadline=False,
    ),
    DoctorCheck(
        "zfs",
        cloning.clones,
        "Name the dataset that holds full/ under [snapshots], and run as root: on Linux, "
        "`zfs allow` cannot grant mounting. Without `dataset`, snapshots need no right.",
        ("settings", *_WRITABLE),
        under_deadline=False,
    ),
    DoctorCheck(
        "engine",
        subject.engine,
        "Start Docker or Podman, and see that this user may use its socket.",
        ("settings",),
    ),
    DoctorCheck(
        "image",
        subject.image,
        "Pull or build the image. `doit promote` pins today's in place of one that is gone.",
        ("engine",),
    ),
    DoctorCheck(
        "round-trip",
        subject.round_trip,
        "Run the subject by hand, and see that it has its tools. If its output has changed, "
        "correct your patterns or update corpus-tasks.",
        ("tools", "image", *_WRITABLE),
        under_deadline=False,
    ),
    DoctorCheck(
        "storage-room",
        storage.room,
        "Free some space, or set `scratch` under [paths] in corpus.toml to a roomier folder.",
        ("rules", *_SEPARATE),
    ),
)


def examine(context: DoctorContext) -> Verdict:
    checks = []
    causes: dict[str, str] = {}  # for a check that did not pass, the failure behind that
    for each in _TABLE:
        if cause := next((causes[name] for name in each.needs if name in causes), None):
            causes[each.name] = cause
            checks.append(
                Check(name=each.name, outcome=Outcome.SKIPPED, summary=Message(f"needs {cause}"))
            )
            continue
        checks.append(_check(each, context))
        if checks[-1].failed:
            causes[each.name] = each.name
    return Verdict.of("doctor", checks)


def _check(examination: DoctorCheck, context: DoctorContext) -> Check:
    run = partial(examination.run, context)
    try:
        result = within(context.deadline, run) if examination.under_deadline else run()
    except (CorpusError, OSError) as error:
        result = CheckResult.failing(explained(error))
    unless_failed = Outcome.SKIPPED if result.skipped else Outcome.PASS
    # The others never touch a sample, so nothing that they say is private.
    marked = str if examination.name in _TOUCHING_SAMPLES else _wholly_public
    return Check(
        name=examination.name,
        outcome=Outcome.FAIL if result.faults else unless_failed,
        summary=Message("" if result.faults else result.summary),
        findings=tuple(map(marked, result.faults)),
        notes=tuple(map(marked, result.notes)),
        cure=Message(examination.cure if result.faults else ""),
    )


def _wholly_public(text: str) -> str:
    return Message(text[:])
