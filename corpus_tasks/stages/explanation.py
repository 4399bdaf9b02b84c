"""Gathers all that is known of one sample. It runs nothing."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import CorpusError
from corpus_tasks.media.scan.locators import locate
from corpus_tasks.model.catalog import ClipEntry, Entry, parse
from corpus_tasks.model.windows import Site
from corpus_tasks.reduce.aiming import Aim
from corpus_tasks.reduce.trial import TrialRecord
from corpus_tasks.stages.clip_job import TRIALS, Trials
from corpus_tasks.stages.clips import Clips
from corpus_tasks.subjects.runner import raw_key
from corpus_tasks.workspace.workspace import Workspace

_MOST_BYTES_SHOWN = 1200
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Explanation:
    entry: Entry
    build: str
    clip: ClipEntry | None
    sites: tuple[Site, ...]
    trials: tuple[TrialRecord, ...]
    logs: Path | None
    commands: tuple[str, ...]  # for a shell, to run the subject as it was run


def explain(clips: Clips, name: str) -> Explanation:
    workspace, catalog = clips.workspace, clips.catalog
    if skip := workspace.samples.rules.of(name).skip:
        raise CorpusError(f"{name} is skipped by a rule: {skip.reason}")
    if not (workspace.builds.reference_is_known and catalog.is_current(name)):
        raise CorpusError(f"{name} has no current entry. Run `doit` first.")
    entry, build = catalog.entry(name), workspace.builds.reference.build
    raw = workspace.builds.cache.get(raw_key(workspace.samples.file(name), build))
    clip = clips.previous(name)
    clip = clip if clip and clip.source_blake3 == entry.blake3 else None
    sites = clip.sites if clip else ()
    if raw and not sites and build.kind == "probe":
        sites = tuple(Aim.of(entry).choose(locate(raw)))
    trials = clip and workspace.store.latest(TRIALS, name)
    return Explanation(
        entry,
        build.described(),
        clip,
        sites,
        parse(Trials, trials.value, name).root if trials else (),
        raw.folder if raw else None,
        _shortened(workspace, [*_commands(workspace, name, raw)]) if raw else (),
    )


def _shortened(workspace: Workspace, commands: list[str]) -> tuple[str, ...]:
    """Return the commands, or a script of them if they would fill the screen."""
    script = "\n".join(commands).encode() + b"\n"
    if len(script) <= _MOST_BYTES_SHOWN:
        return tuple(commands)
    path = _helpers_folder(workspace) / "scripts" / f"{hash_bytes(script)[:12]}.sh"
    write_atomically(path, script)
    return (f"sh {_quoted(str(path))}",)


def _commands(workspace: Workspace, name: str, raw: RawOutput) -> Iterator[str]:
    """Yield the commands that repeat the run, on a copy in a new folder as every run has."""
    view, image = raw.view, workspace.builds.reference.image
    # In a container these are mount points. On the host they were scratch, which is gone.
    places = {view.media: "media", view.out: "out", view.config: "config"}

    def word(text: str) -> str:
        for place, folder in () if image else places.items():
            before, found, after = text.partition(str(place))
            if found:
                return f'{before and _quoted(before)}"$d/{folder}"{after and _quoted(after)}'
        return _quoted(text)

    subject = workspace.builds.subject_of(workspace.builds.reference)
    commands = [step.argv for step in subject.steps(view)]
    yield 'd=$(mktemp -d) && mkdir "$d/media" "$d/out" "$d/config"'
    yield f'cp {_quoted(str(workspace.layout.full / name))} "$d/media/"'
    if subject.config:
        kept = _helpers_folder(workspace) / "config" / workspace.builds.reference.build.id[:12]
        for relative, content in subject.config.items():
            write_atomically(kept / relative, content)
            (kept / relative).chmod(0o755)
        yield f'cp -R {_quoted(str(kept))}/. "$d/config/"'
    if any(str(view.alias) in text for argv in commands for text in argv):
        yield f'ln -s {word(str(view.file))} "$d/config/{view.alias.name}"'
    if not image:
        yield f"cd {_quoted(str(workspace.layout.root))}"
    mounts = " ".join(f'-v "$d/{folder}:{place}"' for place, folder in places.items())
    for program, *arguments in commands:
        start = word(program)
        if image:
            start = (
                f'docker run --rm --init --network none -u "$(id -u):$(id -g)" {mounts} '
                f"-e LC_ALL=C.UTF-8 -e HOME=/tmp -w {view.config} --entrypoint {start} {image.id}"
            )
        yield " ".join([start, *map(word, arguments)])


def _helpers_folder(workspace: Workspace) -> Path:
    """Return where to leave the files that the commands need, since .corpus/ may be read-only."""
    private = workspace.layout.private
    return private if os.access(private, os.W_OK) else Path(tempfile.mkdtemp(prefix="corpus-"))


def _quoted(text: str) -> str:
    """Return the text quoted for sh, with printf for each byte that is not UTF-8."""
    return _STRAY_BYTE.sub(
        lambda stray: f"'\"$(printf '\\{os.fsencode(stray[0])[0]:o}')\"'", shlex.quote(text)
    )
