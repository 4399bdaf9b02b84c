"""Writes shell commands for users to paste, such as those that repeat a run of the subject."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.launcher import View
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.workspace.samples import sidecar_names
from corpus_tasks.workspace.workspace import Workspace

_MOST_BYTES_SHOWN = 1200
# A terminal is not shown these as they are. A line break can stay inside quotes.
_UNPRINTABLE = re.compile("[\x01-\x09\x0b-\x1f\x7f-\x9f\udc80-\udcff]+")


def command_line(*words: str) -> str:
    return " ".join(map(_quoted, words))


def repeat_commands(
    workspace: Workspace, spec: BuildSpec, file: Path, view: View
) -> tuple[str, ...]:
    """Return the commands that run a build on a file, or a script if they would fill the screen."""
    commands = [*_commands(workspace, spec, file, view)]
    script = "\n".join(commands).encode() + b"\n"
    if len(script) <= _MOST_BYTES_SHOWN:
        return tuple(commands)
    path = _helpers_folder(workspace) / "scripts" / f"{hash_bytes(script)[:12]}.sh"
    write_atomically(path, script)
    return (f"sh {_quoted(str(path))}",)


def _commands(workspace: Workspace, spec: BuildSpec, file: Path, view: View) -> Iterator[str]:
    """Yield the commands that repeat the run, on a copy in a new folder as every run has."""
    image = spec.image
    # In a container these are mount points. On the host they were scratch, which is gone.
    places = {view.media: "media", view.out: "out", view.config: "config"}

    def word(text: str) -> str:
        for place, folder in () if image else places.items():
            before, found, after = text.partition(str(place))
            if found:
                return f'{before and _quoted(before)}"$d/{folder}"{after and _quoted(after)}'
        return _quoted(text)

    subject = workspace.builds.subject_of(spec)
    commands = [step.argv for step in subject.steps(view)]
    yield 'd=$(mktemp -d) && mkdir "$d/media" "$d/out" "$d/config"'
    beside = sidecar_names(
        map(attrgetter("name"), file.parent.glob("*")), workspace.settings.samples
    )
    copied = command_line(str(file), *(str(file.with_name(name)) for name in beside.of(file.name)))
    yield f'cp {copied} "$d/media/"'
    if subject.config:
        kept = _helpers_folder(workspace) / "config" / spec.build.id[:12]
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
    """Return the text quoted for sh, with printf for what cannot be printed."""

    def by_printf(found: re.Match[str]) -> str:
        escapes = "".join(f"\\{byte:o}" for byte in os.fsencode(found[0]))
        return f"'\"$(printf '{escapes}')\"'"

    return _UNPRINTABLE.sub(by_printf, shlex.quote(text))
