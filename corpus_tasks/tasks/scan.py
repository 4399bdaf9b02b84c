"""`doit scan DIR` finds the files in a media library that are new to the corpus."""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.model.catalog import render
from corpus_tasks.model.library_scan import LibraryScan
from corpus_tasks.report.library_scan import conclusion, scan_lines
from corpus_tasks.stages.growing.adding import add_samples
from corpus_tasks.stages.growing.library import Library, require_apart
from corpus_tasks.stages.growing.scanning import scan_library
from corpus_tasks.tasks.announcing import clear_result_files, write_result
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    dir: Path = argument("The folder of a media library. Nothing is written into it.")
    add: bool = option("Copy the new files into full/.", False)
    deep: bool = option("Decode every file, to find damage.", False)
    budget: int | None = option(
        "Run the subject on at most N more files. By default it runs on under 2%.", value="N"
    )
    json: Path | None = option("Also write the result as JSON.", value="FILE")


def before_lock(session: Session, options: Options) -> None:
    require_apart(session.workspace, options.dir)


def run(session: Session, options: Options) -> None:
    session.summary = session.next_step = ""
    library = Library(session.workspace, options.dir)
    if options.json:
        library.require_outside(options.json)
        clear_result_files(session, [options.json])
    if session.catalog.is_refused:
        return
    scan = scan_library(session.catalog, library, options.budget, options.deep)
    for line in scan_lines(scan):
        session.note(line)
    if options.add and scan.new:
        scan = _added(session, library, scan)
    if options.json:
        write_result(options.json, render(scan), is_private=True)
    session.note(conclusion(scan))


def _added(session: Session, library: Library, scan: LibraryScan) -> LibraryScan:
    names = add_samples(session.workspace, {new.file: library.media[new.file] for new in scan.new})
    for name, added_as in sorted(names.items()):
        if added_as != library.media[name].name:
            session.note(f"{name} became full/{added_as}, since its name was taken.")
    new = (each.model_copy(update={"added_as": names.get(each.file)}) for each in scan.new)
    return scan.model_copy(update={"new": tuple(new)})
