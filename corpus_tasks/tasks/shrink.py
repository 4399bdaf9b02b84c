"""`corpus-tasks shrink`, which makes a small file for a bug report and says what is in it."""

import re
from collections.abc import Iterator, Sequence

from corpus_tasks.engine.supervision import stop_everything
from corpus_tasks.errors import CorpusError, Exit, SlowPattern, TimedOut
from corpus_tasks.media.dropping.contents import Contents, HeldTrack
from corpus_tasks.model.methods import Method
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.report.words import ratio, size, spans
from corpus_tasks.shrinking.command import Shrunk, shrink_for_command, twin_for_command
from corpus_tasks.tasks.app import Signalled, end_on_signals
from corpus_tasks.tasks.shrink_call import USAGE, ShrinkCall, read_call
from corpus_tasks.twins.candidates import in_words
from corpus_tasks.twins.request import Twin

_HELP = f"""\
Usage: {USAGE}

Write a small file to OUT on which COMMAND shows the same bug as on FILE. FILE is never changed.
In COMMAND, {{file}} stands for a copy to read, and {{out}} for an empty folder to write to.

  -o, --output OUT    a new file, with the extension of FILE
  --twin              generate OUT, so that it holds nothing of FILE; or write nothing, and say why
  --errors PATTERN    a regular expression for the lines that are the bug; it may be repeated.
                      Without it, every line that looks like an error is kept.
  --hang-after S      count a run that takes longer than S seconds as a hang, which may be the bug

The exit status is always kept. For example:

  corpus-tasks shrink film.mkv -o small.mkv -- ffmpeg -v error -i {{file}} -f null -"""

_LONGEST_TAG = 200
# The engine's messages end with a cure for a workspace, which there is none of here.
_WORKSPACE_CURE = re.compile(r"(?:, or set `scratch`|\. If memory ran out,|, or skip the sample).*")


def shrink(words: Sequence[str], terminal: Terminal) -> int:
    """Follow the words after `shrink`, and return the exit code."""
    if {"-h", "--help"} & set(words[: words.index("--")] if "--" in words else words):
        terminal.say(_HELP)
        return Exit.FINE
    call = read_call(words)
    end_on_signals()
    try:
        shrunk = _shrink(call, terminal)
    except Signalled as interruption:
        stop_everything()
        terminal.warn("Interrupted. Nothing is left behind.")
        return 128 + interruption.number
    summary = _of_twin(call, shrunk) if isinstance(shrunk, Twin) else _of_clip(call, shrunk)
    for line in (*summary, *_how_to_see_it(call)):
        terminal.say(line)
    return Exit.FINE


def _shrink(call: ShrinkCall, terminal: Terminal) -> Shrunk | Twin:
    source, target = call.source.resolve(), call.target.absolute()
    write = twin_for_command if call.wants_twin else shrink_for_command
    try:
        return write(source, target, call.settings, terminal.warn)
    except TimedOut:
        cause = "the command did not finish. If it hangs, say after how long with --hang-after S."
    except SlowPattern as error:
        cause = str(error).removeprefix("corpus.toml: ")
    except CorpusError as error:
        cause = _WORKSPACE_CURE.sub(".", str(error))
    raise CorpusError(f"{call.source}: {cause}")


def _of_clip(call: ShrinkCall, shrunk: Shrunk) -> Iterator[str]:
    yield (
        f"{call.source} ({size(shrunk.source_bytes)}) -> {call.target} ({size(shrunk.size)}): "
        f"{ratio(shrunk.source_bytes, shrunk.size)} smaller, after {shrunk.runs} runs."
    )
    if shrunk.difference:
        yield f"It shows the same kinds of error, but {shrunk.difference}."
    yield from shrunk.notes
    yield f"\n{call.target} still holds this of the original. Look at it before you send it."
    yield from (f"  {label + ':':<13}{text}" for label, text in _held(shrunk))


def _of_twin(call: ShrinkCall, twin: Twin) -> Iterator[str]:
    made = f"{call.target} ({size(twin.file.size)})"
    yield f"{call.source} -> {made}: a twin, after {twin.runs} runs."
    if twin.difference:
        yield f"It shows the same kinds of error, but {in_words(twin.difference)}."
    yield f"\n{call.target} is safe to attach. It was generated from this recipe, and nothing else:"
    yield from (f"  {line}" for line in twin.recipe.decode().splitlines())


def _how_to_see_it(call: ShrinkCall) -> Iterator[str]:
    hang_after = call.settings.hang_after
    yield "\nThis shows the bug" + (
        f" (a hang is {hang_after:g} s or more):" if hang_after else ":"
    )
    yield f"  {call.command_on_target()}"


def _held(shrunk: Shrunk) -> Iterator[tuple[str, str]]:
    cut, contents = shrunk.cut, shrunk.contents
    if not contents.is_readable:
        yield "Bytes", f"{size(shrunk.size)}, which ffprobe cannot read."
        yield "Unknown", "they may hold pictures, sound, titles and tags."
        return
    if cut.method is not Method.BYTES and cut.windows:
        yield "From within", spans(cut.windows)
    yield from (("Track", _track(track)) for track in contents.tracks)
    yield from _descriptions(contents)


def _descriptions(contents: Contents) -> Iterator[tuple[str, str]]:
    for tag in contents.tags or ["none"]:
        more = f"... ({len(tag)} characters)" if len(tag) > _LONGEST_TAG else ""
        yield "Tags", " ".join(tag[:_LONGEST_TAG].splitlines()) + more
    if contents.metadata:
        yield "Metadata", f"{', '.join(contents.metadata)}; these may hold more than the tags above"
    yield "Chapters", ", ".join(contents.chapters) or "none"
    yield "Attachments", ", ".join(contents.attachments) or "none"
    if contents.filler_bytes:
        yield "Other bytes", f"{size(contents.filler_bytes)} of indexes, padding or unreadable data"


def _track(track: HeldTrack) -> str:
    seconds = f"{track.seconds:.2f} s in " if track.seconds else ""
    packets = f"{track.packets} packet{'s' * (track.packets != 1)}"
    return f"{track.kind} ({track.codec}), {seconds}{packets}"
