"""Refuses a subject that fails whatever it is given, as one with a misspelt flag does.

Every clip of every sample would match under it, and every later build that is broken would pass.
"""

import re
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath

from corpus_tasks.engine import process
from corpus_tasks.engine.files import replacing
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import BadFile, CorpusError, TimedOut
from corpus_tasks.media.tools import require_tools
from corpus_tasks.messages import Message, PrivateText, joined
from corpus_tasks.model.differences import findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.rewording import closeness
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.subjects.subject import NoAnswer
from corpus_tasks.workspace.jobs import Job
from corpus_tasks.workspace.workspace import Workspace

_SOURCES = ("testsrc=size=352x288:rate=25:duration=2", "sine=sample_rate=48000:duration=2")
_STEM = "healthy-control"
_LINES_SHOWN = 3
_LINE_LENGTH = 200


def refusal_of(
    workspace: Workspace,
    spec: BuildSpec,
    seen: Mapping[HashedFile, Observation],
    *,
    afresh: bool = False,
) -> Message | None:
    """Return why the subject is refused, if it fails alike on these files and on a healthy one.

    Without `afresh`, a subject that has once told these files from the healthy one is not run.
    """
    if not all_fail_alike(seen):
        return None
    folder = workspace.layout.private / "control"
    if not (control := healthy_file(workspace, spec, [*seen], folder)):
        return None
    about = ("control", spec.key_parts, control.digest, sorted(file.digest for file in seen))
    if not afresh and workspace.file_cache.recall(*about):
        return None
    runner, ended = workspace.builds.runner(spec), list[Message | None]()

    def run() -> None:
        ended.append(workspace.executor.call(refusal_after_trying, runner, dict(seen), control))

    workspace.jobs.run("try", [Job(Message("a healthy file"), control.size, run)])
    if not ended:
        raise CorpusError(Message("the run on a healthy file did not finish. Run again."))
    if not ended[0]:
        workspace.file_cache.keep(b"told apart", *about)
    return ended[0]


def refusal_after_trying(
    runner: SubjectRunner, seen: Mapping[HashedFile, Observation], control: HashedFile
) -> Message | None:
    """Run the subject on the healthy file, and return the refusal if it fails as on the others."""
    try:
        outcome = runner.observe(control, fresh=True)
    except (NoAnswer, TimedOut):  # That is not what it does on the others, whose runs ended.
        return None
    last_words = last_lines(raw) if (raw := runner.raw(control)) else []
    if not all_fail_alike({**seen, control: outcome}):
        return None
    if not all(_end_alike(runner, file, control, last_words) for file in seen):
        return None
    said = "".join(f"\n  {line}" for line in last_words) or " nothing."
    is_public = PurePath(control.name).stem == _STEM
    return Message(
        "the subject fails alike on every file, and on a healthy one too ({state}), so it proves "
        "nothing. Check its command and its installation. If it needs a special file, name a "
        "healthy one as `control` under [subject] in corpus.toml. It said:{said}",
        state=joined(", ", outcome.state or [Message("failed")]),
        said=Message(said) if is_public else PrivateText(said, instead=" (hidden)"),
    )


def all_fail_alike(seen: Mapping[HashedFile, Observation]) -> bool:
    """Return whether every run failed, wrote no media, and had the same findings."""
    for each in seen.values():
        if each.result or any(output.media for output in each.outputs or ()):
            return False
    findings = [{(f.kind, f.word) for f in findings_in(each)} for each in seen.values()]
    first = next(iter(seen), None)
    return first is not None and all(
        {(kind, _without_stems(word, first, file)) for kind, word in findings[0]}
        == {(kind, _without_stems(word, first, file)) for kind, word in own}
        for file, own in zip(seen, findings, strict=True)
    )


def _end_alike(
    runner: SubjectRunner, file: HashedFile, control: HashedFile, on_control: list[str]
) -> bool:
    """Return whether two runs ended on the same line, which patterns may not have caught."""
    if not (raw := runner.raw(file)):
        return True
    one, other = (
        _without_stems(shape_of("".join(lines[-1:])), file, control)
        for lines in (last_lines(raw), on_control)
    )
    return one == other or bool(closeness(one, other))


def _without_stems(text: str, *files: HashedFile) -> str:
    """Return the text without these files' stems, which a subject puts into its outputs' names."""
    stems = {form for file in files for form in _forms_of(PurePath(file.name).stem)}
    pattern = "|".join(map(re.escape, sorted(stems, key=len, reverse=True)))
    return re.sub(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", "", text)


def _forms_of(stem: str) -> set[str]:
    return {stem, shape_of(stem)}


def last_lines(raw: RawOutput) -> list[str]:
    """Return the last lines of a run's stderr, or of its stdout if it has none."""
    for stream in ("stderr", "stdout"):
        lines = (line for step in raw.exit_codes for line in raw.lines(f"{step}.{stream}"))
        if last := deque(filter(str.strip, lines), maxlen=_LINES_SHOWN):
            return [raw.masked(line)[:_LINE_LENGTH] for line in last]
    return []


def healthy_file(
    workspace: Workspace, spec: BuildSpec, files: list[HashedFile], folder: Path
) -> HashedFile | None:
    """Return the user's healthy file, or else a test pattern in the files' commonest format."""
    if named := spec.settings.control:
        if not (path := workspace.layout.root / named).is_file():
            raise BadFile(
                Message("corpus.toml: `control` names {file}, which is not there.", file=named)
            )
        return HashedFile.of(path, path.name)
    suffix = Counter(PurePath(file.name).suffix.lower() for file in files).most_common(1)[0][0]
    path = folder / f"{_STEM}{suffix}"
    with suppress(OSError):
        if not path.exists():
            write_test_pattern(path)
        return HashedFile.of(path, path.name)
    return None


def write_test_pattern(path: Path) -> None:
    """Write it with the format's default codecs. `OSError` means that ffmpeg has none for it."""
    require_tools("ffmpeg")
    inputs = (word for source in _SOURCES for word in ("-f", "lavfi", "-i", source))
    with replacing(path) as partial:
        draft = path.with_name(f"draft{path.suffix}")
        argv = ["ffmpeg", "-nostdin", "-y", *inputs, "-pix_fmt", "yuv420p", f"file:{draft}"]
        if not process.capture(argv, seconds=120).code:
            draft.rename(partial)
