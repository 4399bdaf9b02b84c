"""The walk over the folders that a subject could write to."""

import filecmp
import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from corpus_tasks.media.fingerprint.measuring import Measurer
from corpus_tasks.media.fingerprint.names import copy_name, in_counting_order, output_name
from corpus_tasks.model.outputs import SHORT_SERIES, Form, Output, Outputs, State


def fingerprint_outputs(
    source: Path, name: str, *, copy_folder: Path, out_folder: Path | None, untouched: bool
) -> Outputs:
    """The fingerprints of all that a subject left: its copy first, and then the rest by name.

    `source` is the pristine input, and `name` is what the subject's copy of it was called.
    `untouched` says that the copy is known to be as it was, so it is not read.
    """
    measurer = Measurer(source)
    copy = copy_folder / name
    state: State = "unchanged" if untouched else "gone"
    series = defaultdict(list)
    for path in _files_below(copy_folder, skipped=out_folder):
        if path != copy:
            series[output_name(path.relative_to(copy_folder), name)].append(path)
        elif not untouched:
            state = "unchanged" if _has_same_bytes(copy, source) else "rewritten"
    if out_folder:
        for path in _files_below(out_folder):
            series["{out}/" + output_name(path.relative_to(out_folder), name)].append(path)

    of_copy = Output(name=copy_name(name), state=state)
    if state == "rewritten":
        of_copy = _fingerprint(of_copy, [copy], measurer)
    others = (_fingerprint(Output(name=key), series[key], measurer) for key in sorted(series))
    return (of_copy, *others)


def _fingerprint(output: Output, paths: list[Path], measurer: Measurer) -> Output:
    chosen = sorted(paths, key=in_counting_order)
    if len(chosen) > SHORT_SERIES:
        chosen = [chosen[0], chosen[len(chosen) // 2], chosen[-1]]
    forms = {path: _form(path) for path in chosen}
    files = [path for path, form in forms.items() if form == "file"]
    return Output(
        name=output.name,
        state=output.state,
        form="file" if files else forms[chosen[0]],
        count=len(paths),
        media=tuple(filter(None, map(measurer.measure, files))),
    )


def _files_below(folder: Path, skipped: Path | None = None) -> Iterator[Path]:
    """Everything but folders. A link to a folder is listed, and not entered."""
    waiting = [folder] if folder.is_dir() and not folder.is_symlink() else []
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield Path(entry)
                elif Path(entry) != skipped:
                    waiting.append(Path(entry))


def _form(path: Path) -> Form:
    status = path.lstat()
    if stat.S_ISREG(status.st_mode):
        return "file" if status.st_size else "empty file"
    return "link" if stat.S_ISLNK(status.st_mode) else "special file"


def _has_same_bytes(copy: Path, source: Path) -> bool:
    return stat.S_ISREG(copy.lstat().st_mode) and filecmp.cmp(copy, source, shallow=False)
