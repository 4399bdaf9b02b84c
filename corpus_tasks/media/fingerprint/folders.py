"""This module walks the folders that a subject could write to, and fingerprints their files."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from operator import call
from pathlib import Path

from corpus_tasks.media.fingerprint.measuring import (
    KeepFrames,
    Measurer,
    ThroughCache,
    may_be_media,
)
from corpus_tasks.media.fingerprint.names import copy_name, in_counting_order, output_name
from corpus_tasks.model.outputs import SHORT_SERIES, Form, Output, Outputs, State

_OUT = "{out}/"
_PIECE = 1 << 20


def fingerprint_outputs(
    source: Path,
    name: str,
    *,
    copy_folder: Path,
    out_folder: Path | None,
    untouched: bool,
    keep_frames: KeepFrames | None = None,
    through_cache: ThroughCache = call,
    sidecars: Mapping[str, Path] | None = None,
) -> Outputs:
    """Return the fingerprints of what a subject left: its copy first, then the rest by name.

    `source` is the pristine input, and `name` is what the subject's copy of it was called.
    `untouched` says that the copy is known to be as it was, so it is not read.
    `sidecars` has the originals of the files beside the copy, which count only if they changed.
    """
    measurer = Measurer(source, keep_frames, through_cache)
    copy = copy_folder / name
    state: State = "unchanged" if untouched else "gone"
    series = defaultdict(list)
    given = {copy_folder / at: original for at, original in (sidecars or {}).items()}
    changed = [at for at in given if not _has_same_bytes(at, given[at])]
    for path in _files_below(copy_folder, skipped=out_folder):
        if path in given and path not in changed:
            continue
        if path != copy:
            series[output_name(path.relative_to(copy_folder), name)].append(path)
        elif not untouched:
            state = "unchanged" if _has_same_bytes(copy, source) else "rewritten"
    if out_folder:
        for path in _files_below(out_folder):
            series[_OUT + output_name(path.relative_to(out_folder), name)].append(path)

    of_copy = Output(name=copy_name(name), state=state)
    if state == "rewritten":
        of_copy = _fingerprint(of_copy, [copy], measurer)
    # The measurer opens only so many files, and a tool's clutter tends to lie in subfolders.
    by_depth = sorted(series, key=lambda key: (key.removeprefix(_OUT).count("/"), key))
    others = {key: _fingerprint(Output(name=key), series[key], measurer) for key in by_depth}
    for path in changed:
        key = output_name(path.relative_to(copy_folder), name)
        left = others.get(key, Output(name=key))
        others[key] = left.model_copy(update={"state": "rewritten" if key in series else "gone"})
    return (of_copy, *(others[key] for key in sorted(others)))


def _fingerprint(output: Output, paths: list[Path], measurer: Measurer) -> Output:
    forms = [(path, _form(path)) for path in sorted(paths, key=in_counting_order)]
    files = [path for path, form in forms if form == "file"]
    without_content = len(paths) - len(files) if files else 0
    if len(files) > SHORT_SERIES:
        files = [files[0], files[len(files) // 2], files[-1]]
    files = [path for path in files if may_be_media(path)]
    measured = measurer.admits(len(files))
    return Output(
        name=output.name,
        state=output.state,
        form="file" if any(form == "file" for _, form in forms) else forms[0][1],
        count=len(paths),
        without_content=without_content,
        measured=measured,
        media=tuple(filter(None, map(measurer.measure, files))) if measured else (),
    )


def _files_below(folder: Path, skipped: Path | None = None) -> Iterator[Path]:
    """Yield everything but folders. A link to a folder is yielded, as is an unreadable folder."""
    waiting = [folder] if folder.is_dir() and not folder.is_symlink() else []
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if not (
                    entry.is_dir(follow_symlinks=False) and os.access(entry, os.R_OK | os.X_OK)
                ):
                    yield Path(entry)
                elif Path(entry) != skipped:
                    waiting.append(Path(entry))


def _form(path: Path) -> Form:
    if os.path.islink(path):
        return "link"
    if not os.access(path, os.R_OK):  # for its permissions, or because its path is too long
        return "unreadable file"
    if not path.is_file():
        return "special file"
    return "file" if path.stat().st_size else "empty file"


def _has_same_bytes(copy: Path, source: Path) -> bool:
    if _form(copy) not in ("file", "empty file") or copy.stat().st_size != source.stat().st_size:
        return False
    # `filecmp` remembers its answers by size and time, which a subject can leave as they were.
    with copy.open("rb") as one, source.open("rb") as other:
        return all(piece == other.read(_PIECE) for piece in iter(lambda: one.read(_PIECE), b""))
