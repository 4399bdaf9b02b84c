"""The table of kinds of subject. Each says what identifies a build, without running the subject."""

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.memory import Memory
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.runner import Runner, View
from corpus_tasks.errors import BadFile
from corpus_tasks.media.tools import require_tools
from corpus_tasks.model.settings import (
    FILE_WORD,
    OUT_WORD,
    CommandSettings,
    PlexCleanerSettings,
    ProbeSettings,
    SubjectSettings,
)
from corpus_tasks.subjects.command import Command
from corpus_tasks.subjects.host import (
    changed_meanwhile,
    describe_tool,
    find_program,
    require_program,
)
from corpus_tasks.subjects.outputs import OutputRecorder
from corpus_tasks.subjects.subject import Subject

# A command line as it would be for any file, for keys.
_ANYWHERE = View(Path("/media"), Path("/out"), Path("/config"), "sample.ext")
_PLEXCLEANER_HELPERS = ("ffmpeg", "ffprobe", "mkvmerge", "mkvpropedit", "mediainfo", "HandBrakeCLI")


@dataclass(frozen=True, slots=True)
class Setup:
    identity: object  # all that decides the raw output, the image aside
    subject: Callable[[Runner, Path], Subject]  # given where to run, and a scratch folder
    reading_code: tuple[str, ...]  # the kind's own modules that read that output
    reading: object = None  # the settings that decide only how that output is read
    version: str = ""
    mode: str | None = None
    tools: dict[str, str] = field(default_factory=dict)
    programs: Collection[Path] = ()  # the host's files behind `identity`
    recorder: OutputRecorder | None = None  # for a subject that writes
    copies_needed: int = 1
    states: Collection[str] = ()
    detections: Collection[str] = ()
    # For a subject whose output names its own version and its tools'.
    introduction: Callable[[RawOutput], tuple[str, dict[str, str]]] | None = None


def image_named(settings: SubjectSettings) -> str | None:
    if isinstance(settings, PlexCleanerSettings) and not settings.executable:
        from corpus_tasks.subjects.plexcleaner.subject import DEFAULT_IMAGE

        return settings.image or DEFAULT_IMAGE
    return settings.image


def vocabulary_of(kind: str) -> set[str]:
    """Return the states and detections that are this kind's own words, whatever its build."""
    if kind == "probe":
        from corpus_tasks.subjects.probe.detections import Detection
        from corpus_tasks.subjects.probe.subject import State

        return {*State, *Detection}
    if kind == "plexcleaner":
        from corpus_tasks.subjects.plexcleaner import setup

        return {*setup.STATES, *setup.DETECTIONS}
    return set()


def _probe(settings: ProbeSettings, image_id: str | None, memory: Memory) -> Setup:
    from corpus_tasks.subjects.probe.detections import NAMING, Detection
    from corpus_tasks.subjects.probe.subject import Probe

    probe = Probe(settings.max_bitrate)
    commands = probe.identifying_commands(_ANYWHERE)
    names = [] if image_id else sorted({argv[0] for argv in commands})
    require_tools(*names)
    paths = {name: require_program(name, memory) for name in names}
    tools = {name: describe_tool(path, memory) for name, path in paths.items()}
    return Setup(
        identity=(commands, [tool.identity for tool in tools.values()]),
        subject=lambda *_: probe,
        reading_code=("subjects/probe", "media/scan", "media/matroska/ebml.py", "model/windows.py"),
        reading=settings.max_bitrate,
        programs=[*paths.values()],
        detections=set(Detection) - NAMING,
        version=f"ffmpeg {tools['ffmpeg'].version}" if tools else "",
        tools={name: tool.version for name, tool in tools.items()},
    )


def _command(settings: CommandSettings, image_id: str | None, memory: Memory) -> Setup:
    files = dict(_command_files(settings, memory, on_host=not image_id))
    digests = {name: memory.digest(path) for name, path in files.items()}

    def subject(*_: object) -> Subject:
        """A container sees no workspace, so it gets copies of these files where it starts."""
        copies = {name: path.read_bytes() for name, path in files.items()} if image_id else {}
        for name, content in copies.items():
            if hash_bytes(content) != digests[name]:
                raise changed_meanwhile(files[name])
        return Command(settings, copies)

    has_out = any(OUT_WORD in word for word in settings.command)
    return Setup(
        identity=(settings.command, digests),
        subject=subject,
        reading_code=("subjects/command.py", "subjects/patterns.py", "model/reading.py"),
        programs=[] if image_id else [*files.values()],
        recorder=OutputRecorder(settings.ignore_outputs, measures_out=True, clears_out=has_out),
        copies_needed=1 + has_out,
        reading=(settings.detections, settings.warnings, settings.errors, settings.output),
        version="" if image_id else Path(settings.command[0]).name,
    )


def _command_files(
    settings: CommandSettings, memory: Memory, *, on_host: bool
) -> Iterator[tuple[str, Path]]:
    def reaches(name: str) -> bool:
        return on_host or not (name.startswith("/") or ".." in Path(name).parts)

    if on_host:
        yield settings.command[0], require_program(settings.command[0], memory)
    for word in settings.command:
        for name in {word, word.partition("=")[2]} if FILE_WORD not in word else ():
            path = memory.root / name
            if reaches(name) and _is_file(path, memory):
                yield name, path
    for name in settings.inputs:
        path = memory.root / name
        if not reaches(name):
            raise BadFile(f"corpus.toml: a container cannot see {name}. Put it in the workspace.")
        if path.is_dir():
            inside = (file for file in memory.survey.tree(path).files if "__pycache__/" not in file)
            yield from ((f"{name}/{file}", path / file) for file in inside)
        elif found := path if path.is_file() else on_host and find_program(name, memory):
            yield name, found
        else:
            raise BadFile(f"corpus.toml: `inputs` names {name}, which is not there. Correct it.")


def _is_file(path: Path, memory: Memory) -> bool:
    """Any argument may be a path. One that is absent is noted too, since it may appear."""
    if os.path.isfile(path) or not os.path.exists(path):
        return bool(memory.survey.note(path))
    return False


def _plexcleaner(settings: PlexCleanerSettings, image_id: str | None, memory: Memory) -> Setup:
    from corpus_tasks.subjects.plexcleaner import setup
    from corpus_tasks.subjects.plexcleaner.subject import IMAGE_EXECUTABLE, PlexCleaner

    executable, quick = settings.executable or IMAGE_EXECUTABLE, settings.mode == "quick"
    parts: dict[str, str | None] = {"image": image_id}
    programs: list[Path] = []
    if not image_id:
        program = require_program(executable, memory).resolve()
        # The executable only starts .NET. The program is in the libraries beside it.
        for file in (program, *sorted(program.parent.glob("*.dll"))):
            parts[file.name] = memory.digest(file)
            programs.append(file)
        for name in _PLEXCLEANER_HELPERS:
            if helper := find_program(name, memory):
                parts[name] = describe_tool(helper, memory).identity
                programs.append(helper)
    own = setup.users_settings(settings.settings, memory) if settings.settings else None

    def subject(runner: Runner, scratch: Path) -> Subject:
        text = own or memory.remember(
            lambda: setup.regression_defaults(executable, runner, scratch), "defaults", parts
        )
        return PlexCleaner(executable, text, quick)

    command = PlexCleaner("", b"", quick).process_argv(_ANYWHERE)
    return Setup(
        identity=(parts, executable if image_id else "", command, own and own.decode()),
        subject=subject,
        reading_code=("subjects/plexcleaner",),
        programs=programs,
        recorder=OutputRecorder(settings.ignore_outputs),
        mode=settings.mode,
        copies_needed=3,  # The file, its remux and its re-encode may exist at once.
        states=setup.STATES,
        detections=setup.DETECTIONS,
        introduction=setup.introduction,
    )


KINDS: dict[str, Callable[[Any, str | None, Memory], Setup]] = {
    "probe": _probe,
    "command": _command,
    "plexcleaner": _plexcleaner,
}
