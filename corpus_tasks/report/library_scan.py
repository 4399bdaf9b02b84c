"""Formats the outcome of a library's scan for the terminal."""

from collections.abc import Iterator, Sequence

from corpus_tasks.messages import counted
from corpus_tasks.model.library_scan import LibraryScan, NewFile
from corpus_tasks.report.words import size

_MOST_LINES = 10


def scan_lines(scan: LibraryScan) -> Iterator[str]:
    """Yield what was found, and then how much of the library that rests on."""
    if scan.new:
        yield "\nNew to the corpus:"
    for new in scan.new:
        yield f"  {new.file}  ({size(new.size)}{'' if new.was_run else ', not run'})"
        yield from _cut_short(_brought_by(new), "      ")
    sections = {
        "Damaged": [f"{each.file}: {each.reason}" for each in scan.damaged],
        "Left out": [f"{each.file}: {each.reason}" for each in scan.left_out],
    }
    for title, lines in sections.items():
        yield from [f"\n{title}:", *_cut_short(lines, "  ")] if lines else ()
    yield (
        f"\nThe library has {counted(scan.files, 'media file')} in "
        f"{counted(scan.groups, 'group')} of the same traits. This scan read "
        f"{counted(scan.headers_read, 'header')} and made {counted(scan.subject_runs, 'run')}."
    )
    yield f"So far {scan.observed:,} of them have been run, and {scan.decoded:,} decoded."
    if scan.headers_only:
        yield (
            f"Of {counted(scan.headers_only, 'file')} only the header is known. "
            "--deep finds damage and interlacing that no header shows."
        )
    if waiting := len(scan.over_budget):
        yield (
            f"{counted(waiting, 'promising file')} did not fit the budget, and may hold new "
            f"findings. --budget {waiting} runs them."
        )


def conclusion(scan: LibraryScan) -> str:
    """Return the sentence that says what the corpus has gained, or could."""
    if added := [new for new in scan.new if new.added_as]:
        return f"Added {_amount(added)} to full/. `doit` catalogs and reduces them."
    if scan.new:
        return f"Found {_amount(scan.new)} that the corpus lacks. --add copies them into full/."
    if not scan.files:
        return "Found no media file. Check the folder's name, and that its disk is mounted."
    return "Found nothing that the corpus lacks."


def _amount(files: Sequence[NewFile]) -> str:
    return f"{counted(len(files), 'file')} ({size(sum(file.size for file in files))})"


def _brought_by(new: NewFile) -> list[str]:
    """Return a line with the traits, and then one for each finding."""
    traits = [each.removeprefix("trait: ") for each in new.brings if each.startswith("trait: ")]
    findings = [each for each in new.brings if not each.startswith("trait: ")]
    return [f"traits: {', '.join(traits)}", *findings] if traits else findings


def _cut_short(lines: Sequence[str], indent: str) -> Iterator[str]:
    yield from (indent + line for line in lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield f"{indent}and {len(lines) - _MOST_LINES:,} more, which --json lists"
