"""The public tasks. A task's module is imported only when it is called.

A module has `run(session, options)`, which may be a generator of batches, and an `Options`
dataclass if it takes any. It may have `clean(session)`, and `prepare(session, options)`, which is
called before any task runs.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Public:
    name: str
    module: str
    summary: str
    needs: tuple[str, ...] = ()
    forgets: tuple[str, ...] = ()  # the store's stages that `doit forget` drops
    # With no options and no file changed since it last ran, it has nothing to do or say.
    restful: bool = False
    locks: bool = True
    has_members: bool = False  # `TASK:NAME` means `TASK NAME`


_CATALOG = ("catalog:full",)
_REDUCE = ("reduce",)
_AUDIT = ("audit",)

_TABLE = (
    Public(
        "catalog",
        "catalog",
        "Catalog the samples and the clips",
        ("catalog:full", "catalog:reduced"),
        ("entry", "seen"),
        restful=True,
    ),
    Public(
        "catalog:full",
        "catalog_full",
        "Observe each sample, and write full/catalog.json",
        (),
        ("entry",),
        restful=True,
    ),
    Public(
        "catalog:reduced",
        "catalog_reduced",
        "Observe each clip as it is, and write reduced/catalog.json",
        (),
        ("seen",),
        restful=True,
    ),
    Public(
        "catalog:synthetic",
        "catalog_synthetic",
        "Observe each fixture, and write synthetic/catalog.json",
        (),
        ("fixture entry",),
    ),
    Public("locate", "locate", "Say where in time each sample's defects are", _CATALOG),
    Public(
        "reduce",
        "reduce",
        "Shrink each sample to a proven clip in reduced/",
        _CATALOG,
        ("clip",),
        restful=True,
    ),
    Public("audit", "audit", "Show what the clips cover, and what they miss", _REDUCE),
    Public(
        "synth",
        "synth",
        "Build and prove the synthetic fixtures; synth:NAME builds one",
        (),
        ("fixture",),
        has_members=True,
    ),
    Public(
        "fixtures", "fixtures", "Export what the media tools report, for unit tests without media"
    ),
    Public("snapshot", "snapshot", "Bring all up to date, then freeze the collections", _AUDIT),
    Public("snapshots", "snapshots", "List the snapshots, or verify them by hash"),
    Public("restore", "restore", "Write a snapshot into another folder"),
    Public("regress", "regress", "Run the build under test over a snapshot, into runs/"),
    Public(
        "compare", "compare", "Show how two runs differ; by default the baseline and the newest"
    ),
    Public("accept", "accept", "Pin what the build under test does as the baseline"),
    Public("anchor", "anchor", "Prove that a sample tells a broken build from its fix, for good"),
    Public("check", "check", "The CI gate: is all intact, and does the build match the baseline?"),
    Public("promote", "promote", "Make the build under test the reference build"),
    Public("import", "import_run", "Take a recorded PlexCleaner run as the catalog"),
    Public("status", "status", "Say what would be rebuilt and why, running nothing", locks=False),
    Public(
        "explain", "explain", "Show one sample's findings, sites, candidates and logs", locks=False
    ),
    Public("report", "report", "Write report/index.html", _AUDIT),
    Public("doctor", "doctor", "Check that this machine is fit, and say how to mend it"),
    Public("gc", "gc", "Free space: old snapshots, and cache that nothing needs"),
)
TASKS = {task.name: task for task in _TABLE}

DEFAULT_TASKS = ("catalog:full", "reduce", "audit")


def with_needs(names: tuple[str, ...]) -> list[str]:
    """These tasks and all that they need, each once, in the order in which they run."""
    chains = ([*with_needs(TASKS[name].needs), name] for name in names)
    return list(dict.fromkeys(name for chain in chains for name in chain))
