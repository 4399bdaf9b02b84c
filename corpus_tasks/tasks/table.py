"""The public tasks. A task's module is imported only when it is called.

A module has `run(session, options)`, which may be a generator of batches, and an `Options`
dataclass if it takes any, whose `only_reads` may waive the lock. It may have `clean(session)`, and
`prepare(session, options)`, which is called before any task runs. `before_lock` is like `prepare`,
but is called even if the lock is then refused. With `TIDIES_ITSELF`, it starts even where the
settings are broken.
"""

from dataclasses import dataclass
from keyword import iskeyword


@dataclass(frozen=True, slots=True)
class Public:
    name: str
    summary: str
    needs: tuple[str, ...] = ()
    forgets: tuple[str, ...] = ()  # the store's stages that `doit forget` drops
    # With no options and no file changed since it last ran, it has nothing to do or say.
    restful: bool = False
    locks: bool = True
    reads_samples: bool = True
    has_members: bool = False  # `TASK:NAME` means `TASK NAME`

    @property
    def module(self) -> str:
        return self.name.replace(":", "_") + "_" * iskeyword(self.name)


_TABLE = (
    Public(
        "catalog",
        "Catalog the samples and the clips",
        needs=("catalog:full", "catalog:reduced"),
        forgets=("entry", "seen"),
        restful=True,
    ),
    Public(
        "catalog:full",
        "Observe each sample, and write full/catalog.json",
        forgets=("entry",),
        restful=True,
    ),
    Public(
        "catalog:reduced",
        "Observe each clip as it is, and write reduced/catalog.json",
        forgets=("seen",),
        restful=True,
    ),
    Public(
        "catalog:synthetic",
        "Observe each fixture, and write synthetic/catalog.json",
        forgets=("fixture entry",),
        reads_samples=False,
    ),
    Public("locate", "Say where in time each sample's defects are", needs=("catalog:full",)),
    Public(
        "reduce",
        "Shrink each sample to a proven clip in reduced/",
        needs=("catalog:full",),
        forgets=("clip",),
        restful=True,
    ),
    Public("audit", "Show what the clips cover, and what they miss", needs=("reduce",)),
    Public(
        "synth",
        "Build and prove the fixtures; synth:NAME builds one",
        forgets=("fixture",),
        reads_samples=False,
        has_members=True,
    ),
    Public(
        "fixtures",
        "Export what the media tools report, for tests without media",
        forgets=("export",),
        reads_samples=False,
    ),
    Public("snapshot", "Bring all up to date, then freeze the collections", needs=("audit",)),
    Public("snapshots", "List the snapshots, or verify them by hash", locks=False),
    Public("restore", "Write a snapshot into another folder", locks=False),
    Public("regress", "Run the build under test over a snapshot, into runs/"),
    Public("compare", "Show how two runs differ; by default baseline and newest", locks=False),
    Public("accept", "Pin what the build under test does as the baseline"),
    Public("anchor", "Keep a sample that tells a broken build from its fix"),
    Public("check", "The CI gate: all is intact, and the baseline is met", forgets=("witnessed",)),
    Public("promote", "Make the build under test the reference build"),
    Public("import", "Take a recorded PlexCleaner run as the catalog"),
    Public("status", "Say what would be rebuilt and why, running nothing", locks=False),
    Public("explain", "Show one sample's findings, sites, candidates and logs", locks=False),
    Public("report", "Write report/index.html", needs=("audit",)),
    Public("doctor", "Check that this machine is fit, and say how to mend it"),
    Public("schemas", "Write JSON Schemas into schemas/, for your editor", reads_samples=False),
    Public("gc", "Free space: old snapshots, and cache that nothing needs"),
)
TASKS = {task.name: task for task in _TABLE}

DEFAULT_TASKS = ("catalog:full", "reduce", "audit")


def with_needs(names: tuple[str, ...]) -> list[str]:
    """These tasks and all that they need, each once, in the order in which they run."""
    chains = ([*with_needs(TASKS[name].needs), name] for name in names)
    return list(dict.fromkeys(name for chain in chains for name in chain))
