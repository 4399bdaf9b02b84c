"""`doit anchor [list]`, `doit anchor add SAMPLE --broken BUILD`, `doit anchor remove SAMPLE`"""

from dataclasses import dataclass, replace

from corpus_tasks.corpus.builds import Choice
from corpus_tasks.corpus.jobs import Work
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.errors import WrongCall
from corpus_tasks.model.baseline import Anchor
from corpus_tasks.model.reading import read_toml
from corpus_tasks.model.settings import Settings
from corpus_tasks.report.words import counted
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.kinds import image_named
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session
from corpus_tasks.verdicts.anchors import Unproven, prove
from corpus_tasks.verdicts.claims import Claim
from corpus_tasks.verdicts.holdings import Holdings
from corpus_tasks.verdicts.witness import Witness


@dataclass(frozen=True, slots=True)
class Options:
    action: str = argument("add, list or remove.", "list")
    sample: str = argument("The sample that shows the regression.", "")
    broken: str | None = option("A tag, an image, or another settings file.", value="BUILD")
    fixed: str | None = option("The same. By default the build under test.", value="BUILD")
    expect: tuple[str, ...] = option("It must be found; may be repeated.", (), value="FINDING")
    forbid: tuple[str, ...] = option("It must not be found; the same.", (), value="FINDING")
    note: str = option("Why the anchor is there.", "", value="TEXT")
    no_pull: bool = option("Use the copies of the images that are here.", False)

    @property
    def only_reads(self) -> bool:
        return self.action == "list"


def run(session: Session, options: Options) -> Work:
    holdings = Holdings(session.workspace)
    match options.action, bool(options.sample), bool(options.broken):
        case "add", True, True:
            yield from _add(session, holdings, options)
        case "remove", True, False:
            _remove(session, holdings, options.sample)
        case "list", False, False:
            anchors = holdings.anchors
            session.note("\n".join(map(_described, anchors)) or "There are no anchors.")
        case _:
            raise WrongCall(
                "use `anchor add SAMPLE --broken BUILD`, `anchor list` or `anchor remove SAMPLE`."
            )


def _add(session: Session, holdings: Holdings, options: Options) -> Work:
    workspace, baselines = session.workspace, holdings.baselines
    others = holdings.anchors
    claim = Claim(workspace.find(options.sample), options.expect, options.forbid, options.note)
    broken, fixed = (
        Witness(workspace, _build(workspace, word, options.no_pull))
        for word in (options.broken, options.fixed)
    )
    try:
        anchor = yield from prove(holdings, claim, broken, fixed)
    except Unproven as refusal:
        session.terminal.warn(f"{refusal}\nNo anchor was added.")
        session.verdict_failed = True
        return
    baselines.set_anchors([*(each for each in others if each.claim != anchor.claim), anchor])
    session.note(f"{_described(anchor)}\nProved. `doit check` enforces it from now on.")


def _remove(session: Session, holdings: Holdings, typed: str) -> None:
    anchors = holdings.anchors
    name = session.workspace.find(
        typed, [*session.workspace.all_samples, *(a.file for a in anchors)]
    )
    kept = [anchor for anchor in anchors if anchor.file != name]
    if len(kept) == len(anchors):
        raise WrongCall(f"{name} has no anchor. `doit anchor list` shows them.")
    holdings.baselines.set_anchors(kept)
    session.note(f"Removed {counted(len(anchors) - len(kept), 'anchor')} of {name}.")


def _build(workspace: Workspace, word: str | None, no_pull: bool) -> Blueprint:
    builds = workspace.builds
    if word and word.endswith(".toml"):
        if (content := workspace.memory.read(workspace.layout.root / word)) is None:
            raise WrongCall(f"there is no {word} in the workspace.")
        subject = read_toml(Settings, content, word).subject
        return replace(builds, settings=subject).under_test(Choice(no_pull=no_pull))
    if word and {":", "/"} & {*word}:
        return builds.under_test(Choice(image=word, no_pull=no_pull))
    if word and not image_named(builds.settings):
        raise WrongCall(
            f"the subject runs on the host, so it has no tag '{word}'. Name a copy of corpus.toml "
            "that runs the other build, such as broken.toml, or an image as NAME:TAG."
        )
    return builds.under_test(Choice(tag=word, no_pull=no_pull))


def _described(anchor: Anchor) -> str:
    lines = [
        f"{anchor.file}, enforced on its {'clip' if anchor.clip_blake3 else 'full sample'}",
        *(f"  expects {word}" for word in anchor.expect),
        *(f"  forbids {word}" for word in anchor.forbid),
        *(
            f"  forbids {words}"
            for words in (anchor.on_sample.forbidden if anchor.on_sample else ())
        ),
        f"  broken in {anchor.broken}, fixed in {anchor.fixed}",
    ]
    return "\n".join([*lines, f"  {anchor.note}"] if anchor.note else lines)
