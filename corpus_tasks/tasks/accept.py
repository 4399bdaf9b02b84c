"""`doit accept` pins what the build under test does as the baseline."""

from collections.abc import Collection
from dataclasses import dataclass

from corpus_tasks.check.accepting import Selection, adopt, compare_generations, everything, propose
from corpus_tasks.check.baseline import PUBLIC_FOLDERS
from corpus_tasks.check.corpus_files import FIXTURE, CorpusFiles
from corpus_tasks.check.observer import Observer
from corpus_tasks.check.parts import find_among, parts_of
from corpus_tasks.errors import WrongCall, did_you_mean
from corpus_tasks.messages import counted
from corpus_tasks.model.baseline import Generation, Part
from corpus_tasks.model.catalog import render
from corpus_tasks.report.comparison import in_short, show_comparison, show_leaving
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.tasks.options import BuildOptions, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True)
class Options(BuildOptions):
    sample: tuple[str, ...] = option("Only this clip or twin; may be repeated.", (), value="PATH")
    fixture: tuple[str, ...] = option("Accept this fixture only; the same.", (), value="NAME")
    drop_fixture: tuple[str, ...] = option("Take this fixture out; the same.", (), value="NAME")
    rollback: bool = option("Go back to the baseline before the last change.", False)


def run(session: Session, options: Options) -> None:
    corpus_files = CorpusFiles(session.workspace)
    session.summary = session.next_step = ""
    if options.rollback:
        if options != Options(rollback=True):
            raise WrongCall("accept --rollback goes back whole, and takes no other option.")
        roll_back(session, corpus_files)
        return
    chosen = _selection(corpus_files, options)
    spec = session.workspace.builds.under_test(options.choice())
    if not accept(session, corpus_files, spec, chosen):
        return
    if lacking := {*session.workspace.samples.names}.difference(corpus_files.clip_names):
        session.note(f"No clip yet for {counted(len(lacking), 'sample')}: run `doit`, then accept.")


def accept(session: Session, corpus_files: CorpusFiles, spec: BuildSpec, chosen: Selection) -> bool:
    """Pin the chosen files, and return False if an anchor stands in the way."""
    old = corpus_files.baselines.current
    proposal = propose(corpus_files, Observer(session.workspace, spec), chosen)
    if proposal.objections:
        for objection in proposal.objections:
            session.terminal.warn(f"anchor: {objection}")
        session.terminal.warn(
            "Nothing was changed: an anchor cannot be waived. Mend the build, or see `doit anchor`."
        )
        session.verdict_failed = True
        return False
    if render(proposal.generation) == render(old):
        session.note("The baseline says this already.")
        return True
    show_leaving(session.terminal, proposal.on_leaving)
    _show_difference(session, old, proposal.generation)
    adopt(corpus_files, proposal.generation)
    _conclude(session, old, proposal.generation, f"Accepted {spec.build.label}")
    return True


def roll_back(session: Session, corpus_files: CorpusFiles) -> None:
    old = corpus_files.baselines.current
    corpus_files.baselines.roll_back()
    _show_difference(session, old, corpus_files.baselines.current)
    _conclude(session, old, corpus_files.baselines.current, "Rolled the baseline back")


def _show_difference(session: Session, old: Generation, new: Generation) -> None:
    if not old.is_empty:
        comparison = compare_generations(old, new, session.workspace.settings.check.classes)
        show_comparison(session.terminal, comparison)
        session.note(f"\n{in_short(comparison)}")


def _conclude(session: Session, old: Generation, new: Generation, done: str) -> None:
    shown = {
        part: pinned for part, pinned in new.parts.items() if pinned.files or part != Part.TWINS
    }
    *counts, last = (counted(len(pinned.files), part.noun) for part, pinned in shown.items())
    session.note(f"{done}. It pins {', '.join(counts)} and {last}.")
    changed = (
        part for part in PUBLIC_FOLDERS if render(new.parts[part]) != render(old.parts[part])
    )
    if public := " and ".join(f"{PUBLIC_FOLDERS[part]}/baseline.json" for part in changed):
        session.note(f"Commit {public}. Keep baseline.json as private as the media.")


def _selection(corpus_files: CorpusFiles, options: Options) -> Selection:
    if not (options.sample or options.fixture or options.drop_fixture):
        return everything(corpus_files)
    known = {name for part in parts_of(corpus_files) for name in (*part.names(), *part.accepted)}
    accepted = [entry.file for entry in corpus_files.accepted.fixtures.files]
    dropped = {_among(typed, accepted, "in the baseline") for typed in options.drop_fixture}
    fixtures = {
        _among(typed, corpus_files.fixture_names, "in synthetic/") for typed in options.fixture
    }
    named = {find_among(corpus_files.workspace, typed, known) for typed in options.sample}
    return Selection(named | fixtures | dropped, dropped)


def _among(typed: str, names: Collection[str], where: str) -> str:
    if typed not in names:
        raise WrongCall(f"there is no fixture '{typed}' {where}. {did_you_mean(typed, names)}")
    return FIXTURE + typed
