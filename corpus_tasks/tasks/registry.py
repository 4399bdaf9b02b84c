"""The product's tasks. A task's module is imported only when it is needed.

A module has `run(session, options)`, and an `Options` dataclass if it takes any, whose `only_reads`
may waive the lock. It may have:

- `before_lock(session, options)`, which is called even if the lock is then refused;
- `prepare(session, options)`, which is called before any task runs;
- `clean(session, only)`, which deletes what can be made again, and names it;
- `exit_code_for(error, options)`, which may give an error another exit code than its own;
- `TIDIES_ITSELF`, to start even where the settings are broken.

A task with `has_items` has a doit task for each of its files. Its module also has these functions,
each of which takes the session: `items`, `find(typed)`, `target(name)`, `due(options)` and
`build(names)`.
"""

from dataclasses import dataclass
from importlib import import_module
from keyword import iskeyword
from types import ModuleType


@dataclass(frozen=True, slots=True)
class TaskSpec:
    """What is known of a task without importing it."""

    name: str
    summary: str
    needs: tuple[str, ...] = ()
    forgets: tuple[str, ...] = ()  # the stages that `doit forget` drops
    is_skippable: bool = False  # with no options and no file changed, it has nothing to do or say
    locks: bool = True
    reads_samples: bool = True
    has_items: bool = False
    target: str = ""  # the file that it writes, by default
    item_folder: str = ""  # where its items' files are

    @property
    def module(self) -> ModuleType:
        name = self.name.replace(":", "_") + "_" * iskeyword(self.name)
        return import_module(f"corpus_tasks.tasks.{name}")


_TABLE = (
    TaskSpec(
        "catalog",
        "Catalog the samples and the clips",
        needs=("catalog:full", "catalog:reduced"),
        forgets=("entry", "seen"),
        is_skippable=True,
    ),
    TaskSpec(
        "catalog:full",
        "Observe each sample, and write full/catalog.json",
        forgets=("entry",),
        has_items=True,
        target="full/catalog.json",
        is_skippable=True,
    ),
    TaskSpec(
        "catalog:reduced",
        "Observe each clip as it is, and write reduced/catalog.json",
        forgets=("seen",),
        is_skippable=True,
    ),
    TaskSpec(
        "catalog:synthetic",
        "Observe each fixture, and write synthetic/catalog.json",
        forgets=("fixture entry",),
        target="synthetic/catalog.json",
        reads_samples=False,
    ),
    TaskSpec("locate", "Say where in time each sample's defects are", needs=("catalog:full",)),
    TaskSpec(
        "reduce",
        "Shrink each sample to a proven clip in reduced/",
        needs=("catalog:full",),
        forgets=("clip", "suspects"),
        has_items=True,
        target="reduced/catalog.json",
        item_folder="reduced",
        is_skippable=True,
    ),
    TaskSpec(
        "twin",
        "Generate a public twin of each sample in twins/",
        needs=("catalog:full",),  # It reduces only the samples that it works on.
        forgets=("twin",),
        has_items=True,
        item_folder="twins",
        is_skippable=True,
    ),
    TaskSpec(
        "audit",
        "Show what the clips cover, and what they miss",
        needs=("reduce",),
        target="reduced/coverage.json",
    ),
    TaskSpec(
        "synth",
        "Build and prove the fixtures; synth:NAME builds one",
        forgets=("fixture",),
        reads_samples=False,
        has_items=True,
        item_folder="synthetic",
    ),
    TaskSpec(
        "fixtures",
        "Export what the media tools report, for tests without media",
        forgets=("export",),
        reads_samples=False,
    ),
    TaskSpec("snapshot", "Bring all up to date, then freeze the collections", needs=("audit",)),
    TaskSpec("snapshots", "List the snapshots, or verify them by hash", locks=False),
    TaskSpec("restore", "Write a snapshot into another folder", locks=False),
    TaskSpec("regress", "Run the build under test over a snapshot, into runs/"),
    TaskSpec("compare", "Show how two runs differ; by default baseline and newest", locks=False),
    TaskSpec("accept", "Pin what the build under test does as the baseline"),
    TaskSpec("anchor", "Keep a sample that tells a broken build from its fix"),
    TaskSpec(
        "check", "The CI gate: all is intact, and the baseline is met", forgets=("witnessed",)
    ),
    TaskSpec("bisect", "Name the first build that changed a sample's behaviour"),
    TaskSpec("promote", "Make the build under test the reference build"),
    TaskSpec("import", "Take a recorded PlexCleaner run as the catalog"),
    TaskSpec("status", "Say what would be rebuilt and why, running nothing", locks=False),
    TaskSpec("explain", "Show one sample's findings, sites, candidates and logs"),
    TaskSpec("report", "Write report/index.html", needs=("audit",), target="report/index.html"),
    TaskSpec(
        "scan",
        "Find the files in a media library that are new to the corpus",
        needs=("catalog:full",),
        forgets=("header", "library entry", "library decode"),
    ),
    TaskSpec("find", "List the samples with these findings and traits", locks=False),
    TaskSpec("doctor", "Check that this machine is fit, and say how to mend it"),
    TaskSpec("schemas", "Write JSON Schemas into schemas/, for your editor", reads_samples=False),
    TaskSpec("gc", "Free space: old snapshots, and cache that nothing needs"),
)
TASKS = {task.name: task for task in _TABLE}

DEFAULT_TASKS = ("catalog:full", "reduce", "audit")


def with_needs(names: tuple[str, ...]) -> list[str]:
    """Return these tasks and all that they need, each once, in the order in which they run."""
    chains = ([*with_needs(TASKS[name].needs), name] for name in names)
    return list(dict.fromkeys(name for chain in chains for name in chain))
