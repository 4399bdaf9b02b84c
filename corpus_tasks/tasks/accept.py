"""`doit accept`"""

from collections.abc import Collection, Generator
from dataclasses import dataclass

from corpus_tasks.corpus.jobs import Batch, Work
from corpus_tasks.corpus.old_clips import OldClips
from corpus_tasks.errors import CorpusError, WrongCall, did_you_mean
from corpus_tasks.model.baseline import Generation
from corpus_tasks.model.catalog import render
from corpus_tasks.report.comparison import in_short, show_comparison, show_leaving
from corpus_tasks.report.words import counted
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.tasks.choice import BuildOptions
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session
from corpus_tasks.verdicts.accepting import Selection, difference, everything, propose
from corpus_tasks.verdicts.holdings import Holdings
from corpus_tasks.verdicts.witness import Witness


@dataclass(frozen=True)
class Options(BuildOptions):
    sample: tuple[str, ...] = option("Accept this clip only; may be repeated.", (), value="PATH")
    fixture: tuple[str, ...] = option("Accept this fixture only; the same.", (), value="NAME")
    drop_fixture: tuple[str, ...] = option("Take this fixture out; the same.", (), value="NAME")
    rollback: bool = option("Go back to the baseline before the last change.", False)


def run(session: Session, options: Options) -> Work:
    holdings = Holdings(session.workspace)
    session.summary = session.next_step = ""
    if options.rollback:
        if options != Options(rollback=True):
            raise WrongCall("accept --rollback goes back whole, and takes no other option.")
        roll_back(session, holdings)
        return
    chosen = _selection(holdings, options)
    if not (chosen.clips or chosen.fixtures):
        raise CorpusError(
            "there is nothing to accept. `doit` makes the clips, and `doit synth` the fixtures."
        )
    blueprint = session.workspace.builds.under_test(options.choice())
    if not (yield from accept(session, holdings, blueprint, chosen)):
        return
    if lacking := {*session.workspace.samples}.difference(holdings.clip_names):
        session.note(f"No clip yet for {counted(len(lacking), 'sample')}: run `doit`, then accept.")


def accept(
    session: Session, holdings: Holdings, blueprint: Blueprint, chosen: Selection
) -> Generator[Batch, None, bool]:
    """False if an anchor stands in the way, which fails the run."""
    old = holdings.baselines.current
    proposal = yield from propose(holdings, Witness(session.workspace, blueprint), chosen)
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
    if (anchors := holdings.anchors) != [*holdings.baselines.private.anchors]:
        holdings.baselines.set_anchors(anchors)
    holdings.baselines.move_to(proposal.generation)
    _conclude(session, old, proposal.generation, f"Accepted {blueprint.build.label}")
    OldClips(session.workspace).release()
    return True


def roll_back(session: Session, holdings: Holdings) -> None:
    old = holdings.baselines.current
    holdings.baselines.roll_back()
    _show_difference(session, old, holdings.baselines.current)
    _conclude(session, old, holdings.baselines.current, "Rolled the baseline back")


def _show_difference(session: Session, old: Generation, new: Generation) -> None:
    if old.clips.files or old.fixtures.files:
        comparison = difference(old, new, session.workspace.settings.check.classes)
        show_comparison(session.terminal, comparison)
        session.note(f"\n{in_short(comparison)}")


def _conclude(session: Session, old: Generation, new: Generation, done: str) -> None:
    clips, fixtures = len(new.clips.files), len(new.fixtures.files)
    session.note(f"{done}. It pins {counted(clips, 'clip')} and {counted(fixtures, 'fixture')}.")
    if render(new.fixtures) != render(old.fixtures):
        session.note("Commit synthetic/baseline.json. Keep baseline.json as private as the media.")


def _selection(holdings: Holdings, options: Options) -> Selection:
    if not (options.sample or options.fixture or options.drop_fixture):
        return everything(holdings)
    pinned = holdings.accepted
    clips = [*{*holdings.clip_names, *(entry.file for entry in pinned.clips.files)}]
    accepted = [entry.file for entry in pinned.fixtures.files]
    dropped = {_among(typed, accepted, "in the baseline") for typed in options.drop_fixture}
    fixtures = {_among(typed, holdings.fixture_names, "in synthetic/") for typed in options.fixture}
    return Selection(
        clips={holdings.workspace.find(typed, clips) for typed in options.sample},
        fixtures=fixtures | dropped,
        dropped=dropped,
    )


def _among(typed: str, names: Collection[str], where: str) -> str:
    if typed not in names:
        raise WrongCall(f"there is no fixture '{typed}' {where}. {did_you_mean(typed, names)}")
    return typed
