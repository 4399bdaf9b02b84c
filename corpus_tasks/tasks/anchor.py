"""`doit anchor` lists, adds and removes anchors, which tie a fixed bug to its sample."""

from dataclasses import dataclass

from corpus_tasks.check.anchors import Unproven, prove, twin_anchors_of
from corpus_tasks.check.claims import Claim
from corpus_tasks.check.corpus_files import TWIN, CorpusFiles
from corpus_tasks.check.observer import Observer
from corpus_tasks.check.parts import find_among
from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.model.baseline import Anchor
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    action: str = argument("add, list or remove.", "list")
    sample: str = argument("The sample or twin that shows the regression.", "")
    broken: str | None = option("A tag, an image, or another settings file.", value="BUILD")
    fixed: str | None = option("The same. By default the build under test.", value="BUILD")
    expect: tuple[str, ...] = option("It must be found; may be repeated.", (), value="FINDING")
    forbid: tuple[str, ...] = option("It must not be found; the same.", (), value="FINDING")
    note: str = option("Why the anchor is there.", "", value="TEXT")
    no_pull: bool = option("Use the copies of the images that are here.", False)

    @property
    def only_reads(self) -> bool:
        return self.action == "list"


def run(session: Session, options: Options) -> None:
    corpus_files = CorpusFiles(session.workspace)
    match options.action, bool(options.sample), bool(options.broken):
        case "add", True, True:
            _add(session, corpus_files, options)
        case "remove", True, False:
            _remove(session, corpus_files, options.sample)
        case "list", False, False:
            anchors = corpus_files.anchors
            session.note("\n".join(map(_described, anchors)) or "There are no anchors.")
        case _:
            raise WrongCall(
                "use `anchor add SAMPLE --broken BUILD`, `anchor list` or `anchor remove SAMPLE`."
            )


def _add(session: Session, corpus_files: CorpusFiles, options: Options) -> None:
    workspace, baselines = session.workspace, corpus_files.baselines
    others = corpus_files.anchors
    name = find_among(
        workspace, options.sample, [*workspace.samples.all_names, *corpus_files.twins]
    )
    claim = Claim(name, options.expect, options.forbid, options.note)
    broken, fixed = (
        Observer(workspace, workspace.builds.named(word, no_pull=options.no_pull))
        for word in (options.broken, options.fixed)
    )
    try:
        proved = prove(corpus_files, claim, broken, fixed)
    except Unproven as refusal:
        session.terminal.warn(f"{refusal}\nNo anchor was added.")
        session.verdict_failed = True
        return
    claims = {anchor.claim for anchor in proved}
    baselines.set_anchors([*(each for each in others if each.claim not in claims), *proved])
    session.note(
        "\n".join([*map(_described, proved), "Proved. `doit check` enforces it from now on."])
    )
    _remind(session, proved)


def _remove(session: Session, corpus_files: CorpusFiles, typed: str) -> None:
    anchors, workspace = corpus_files.anchors, session.workspace
    known = {*workspace.samples.all_names, *corpus_files.twins, *(each.file for each in anchors)}
    name = find_among(workspace, typed, known)
    if not (own := [anchor for anchor in anchors if anchor.file == name]):
        raise WrongCall(f"{name} has no anchor. `doit anchor list` shows them.")
    # Two samples may share a twin, and then its anchor goes with the last of theirs.
    shared = [
        twin for each in anchors if each not in own for twin in twin_anchors_of(each, anchors)
    ]
    gone = own + [t for each in own for t in twin_anchors_of(each, anchors) if t not in shared]
    corpus_files.baselines.set_anchors([anchor for anchor in anchors if anchor not in gone])
    also = ", and what rested on its twin" * (gone != own)
    session.note(f"Removed {counted(len(own), 'anchor')} of {name}{also}.")
    _remind(session, gone)


def _remind(session: Session, changed: list[Anchor]) -> None:
    if any(anchor.file.startswith(TWIN) for anchor in changed):
        session.note(
            "Commit twins/baseline.json. An anchor on a twin is public, with any note on it."
        )


def _described(anchor: Anchor) -> str:
    where = f"on its {'clip' if anchor.clip_blake3 else 'full sample'}"
    lines = [
        f"{anchor.file}, enforced {'in every clone' if anchor.file.startswith(TWIN) else where}",
        *(f"  expects {word}" for word in anchor.expect),
        *(f"  forbids {word}" for word in anchor.forbid),
        *(
            f"  forbids {words}"
            for words in (anchor.on_sample.forbidden if anchor.on_sample else ())
        ),
        f"  broken in {anchor.broken}, fixed in {anchor.fixed}",
    ]
    return "\n".join([*lines, f"  {anchor.note}"] if anchor.note else lines)
