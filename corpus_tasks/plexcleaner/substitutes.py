"""Checks that another image may stand for the one that made a recorded run of PlexCleaner."""

from collections.abc import Mapping
from functools import partial

from corpus_tasks.errors import CorpusError
from corpus_tasks.model.differences import difference
from corpus_tasks.model.observation import Observation
from corpus_tasks.plexcleaner.run_folder import RecordedRun
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.workspace.jobs import Job
from corpus_tasks.workspace.workspace import Workspace

# The trial takes samples that behaved differently, but only from among the smallest.
_SMALLEST, _TRIED = 12, 4


def try_substitute(
    workspace: Workspace, build: BuildSpec, run: RecordedRun, recorded: Mapping[str, Observation]
) -> None:
    """Raise unless `build` is of the run's version, and treats a few samples as `recorded` says."""
    runner, seen = workspace.builds.runner(build), dict[str, Observation]()
    samples = {name: workspace.samples.file(name) for name in _few_small(workspace, recorded)}

    def observe(name: str) -> None:
        seen[name] = runner.observe(samples[name])

    def refusal(cause: str) -> CorpusError:
        return CorpusError(
            f"{build.build.image} cannot stand for the run's image: {cause}. Nothing was imported. "
            "Try another image, or let `doit` make the catalog."
        )

    workspace.jobs.run(
        "try", [Job(name, at.size, partial(observe, name)) for name, at in samples.items()]
    )
    if not seen or seen.keys() != samples.keys():
        raise refusal("it could not be tried on a few samples")
    for raw in filter(None, map(runner.raw, samples.values())):
        build.learn_introduction(raw)
    application, tools = build.introduction()
    if application != run.application:
        raise refusal(f"it is {application}, and the run was made with {run.application}")
    for name in samples:
        if changes := difference(recorded[name], seen[name]):
            raise refusal(f"it treats {name} differently: it {changes}")
    note = workspace.journal.note
    note(f"{build.build.image} treats {len(samples)} of the smallest samples as the run did.")
    for tool, version in sorted(run.tools.items() - tools.items()):
        note(f"It has {tool} {tools.get(tool, 'missing')}, where the run had {version}.")


def _few_small(workspace: Workspace, recorded: Mapping[str, Observation]) -> list[str]:
    """Return the samples to try. An ignored one would match under any build, so none is taken."""
    processed = (name for name, seen in recorded.items() if not seen.ignored)
    smallest = sorted(processed, key=lambda name: workspace.samples.file(name).size)[:_SMALLEST]
    chosen: list[str] = []
    for name in smallest:
        if all(difference(recorded[name], recorded[other]) for other in chosen):
            chosen.append(name)
    return [*dict.fromkeys(chosen + smallest)][:_TRIED]
