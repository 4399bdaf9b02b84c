"""`doit anchor` lists, adds and removes anchors, which tie a fixed bug to its sample."""

from dataclasses import dataclass, replace

from corpus_tasks.check.anchors import Unproven, prove
from corpus_tasks.check.claims import Claim
from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.observer import Observer
from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.model.baseline import Anchor
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session
from corpus_tasks.workspace.builds import Choice
from corpus_tasks.workspace.settings import read_settings
from corpus_tasks.workspace.workspace import Workspace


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
    claim = Claim(
        workspace.samples.find(options.sample), options.expect, options.forbid, options.note
    )
    broken, fixed = (
        Observer(workspace, _build(workspace, word, options.no_pull))
        for word in (options.broken, options.fixed)
    )
    try:
        anchor = prove(corpus_files, claim, broken, fixed)
    except Unproven as refusal:
        session.terminal.warn(f"{refusal}\nNo anchor was added.")
        session.verdict_failed = True
        return
    baselines.set_anchors([*(each for each in others if each.claim != anchor.claim), anchor])
    session.note(f"{_described(anchor)}\nProved. `doit check` enforces it from now on.")


def _remove(session: Session, corpus_files: CorpusFiles, typed: str) -> None:
    anchors = corpus_files.anchors
    name = session.workspace.samples.find(
        typed, [*session.workspace.samples.all_names, *(a.file for a in anchors)]
    )
    kept = [anchor for anchor in anchors if anchor.file != name]
    if len(kept) == len(anchors):
        raise WrongCall(f"{name} has no anchor. `doit anchor list` shows them.")
    corpus_files.baselines.set_anchors(kept)
    session.note(f"Removed {counted(len(anchors) - len(kept), 'anchor')} of {name}.")


def _build(workspace: Workspace, word: str | None, no_pull: bool) -> BuildSpec:
    builds = workspace.builds
    if word and word.endswith(".toml"):
        if not (workspace.layout.root / word).exists():
            raise WrongCall(f"there is no {word} in the workspace.")
        subject = read_settings(workspace.layout.root / word, workspace.file_cache).subject
        return replace(builds, settings=subject).under_test(Choice(no_pull=no_pull))
    if word and {":", "/"} & {*word}:
        return builds.under_test(Choice(image=word, no_pull=no_pull))
    if word and not builds.settings.image_name:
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
