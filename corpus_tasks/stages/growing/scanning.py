"""Finds what in a library is new to the corpus: by headers first, then by a few runs.

Only looks at single files are stored. What is new is worked out from them on each call, so a
corpus that has grown or shrunk since the last scan needs no care.
"""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.media.traits.describing import Description
from corpus_tasks.media.traits.structure import TRUNCATED
from corpus_tasks.model.catalog import Absent, Entry
from corpus_tasks.model.library_scan import LibraryScan, NewFile
from corpus_tasks.model.traits import UNREADABLE
from corpus_tasks.reduce.audit import findings_of
from corpus_tasks.stages.entries import Entries
from corpus_tasks.stages.growing.choosing import (
    fewest_with,
    promising,
    telling,
    within_default_budget,
)
from corpus_tasks.stages.growing.library import Library, media_in
from corpus_tasks.stages.growing.looks import Decode, LibraryDecodes, LibraryRuns
from corpus_tasks.stages.traits import Traits

_REFUSED = "it is a playlist, or of another format that may lead to other files."


def scan_library(catalog: Entries, library: Library, budget: int | None, deep: bool) -> LibraryScan:
    """Return what is new in this library. `budget` is the most runs that this call may make."""
    workspace, traits = catalog.workspace, Traits(catalog.workspace)
    in_corpus, known = _known_in(catalog)
    headers = traits.headers(library.media)
    refused = {name: _REFUSED for name, header in headers.items() if header.is_refused}
    files = {n: file for n, file in library.media.items() if n in headers and n not in refused}
    sizes = {name: file.size for name, file in files.items()}

    decodes = LibraryDecodes(workspace, files)
    readable = [name for name in files if UNREADABLE not in headers[name].traits]
    decodes.update(readable if deep else ())
    decoded = decodes.seen()
    signs = {name: _signs(files[name], headers[name], decoded.get(name)) for name in files}

    runs = LibraryRuns(workspace, files)
    done = runs.seen()
    ranked = promising(signs, known.union(*(signs[name] for name in done)), sizes)
    newcomers = traits.just_read | decodes.just_made()
    by_default = within_default_budget(
        ranked, files=len(files), already_run=len(done), newcomers=newcomers
    )
    runs.update(chosen := by_default if budget is None else ranked[:budget])
    seen = runs.seen()

    holds = {name: telling(headers[name].traits) for name in files}
    groups = len({*map(frozenset, holds.values())})
    whole = traits.of({n: replace(files[n], digest=seen[n].blake3) for n in seen}, seen)
    copies = {*workspace.samples.digests.of.values()}
    for name, entry in seen.items():
        holds[name] |= findings_of(entry) | telling(whole.get(name, ()))
        if entry.blake3 in copies:  # Anything new in it is due to its name, or to chance.
            del holds[name]
    failed = {name: why for name, why in workspace.journal.problems if name in files}
    gone = {name for name in failed if not files[name].path.exists()}
    brings = {name: held - in_corpus for name, held in holds.items() if name not in gone}
    return LibraryScan(
        library=str(library.folder),
        files=len(files),
        groups=groups,
        headers_read=len(traits.just_read - refused.keys()),
        subject_runs=len(runs.made),
        observed=len(seen),
        decoded=len(decoded),
        headers_only=len({*readable}.difference(seen, decoded)),
        new=tuple(_new_files(brings, sizes, seen)),
        damaged=_listed({name: _damage(headers[name], decoded.get(name)) for name in files}),
        over_budget=tuple(name for name in ranked if name not in chosen),
        left_out=_listed(library.left_out | traits.failed | refused | failed),
    )


def _known_in(catalog: Entries) -> tuple[set[str], set[str]]:
    """Return the samples' findings and traits, and then those with their clues.

    The header of a skipped sample counts too, or its like would be proposed on every scan.
    """
    workspace, held, clues = catalog.workspace, set[str](), set[str]()
    samples = media_in(
        workspace.file_cache.stats.tree(workspace.layout.full), workspace.settings.samples
    )
    for entry in map(catalog.entry, catalog.current()):
        held |= findings_of(entry) | telling(entry.traits)
    for name, header in Traits(workspace).headers(samples).items():
        held |= telling(header.traits)
        clues |= _signs(samples[name], header, None)
    return held, held | clues


def _signs(file: HashedFile, header: Description, decode: Decode | None) -> set[str]:
    """Return the traits and clues of a file on which the subject may not have run."""
    signs = {*telling(header.traits), *header.clues}
    signs.update(f"sidecar {sidecar.path.suffix.lower()}" for sidecar in file.sidecars)
    if decode:
        signs.update(decode.topics, telling(filter(None, [decode.interlacing])))
        signs.update(f"error: {shape}" for shape in decode.error_shapes)
    return signs


def _new_files(
    brings: Mapping[str, Set[str]], sizes: Mapping[str, int], seen: Mapping[str, Entry]
) -> Iterator[NewFile]:
    for name in sorted(fewest_with(brings, sizes)):
        yield NewFile(
            file=name, bytes=sizes[name], brings=tuple(brings[name]), was_run=name in seen
        )


def _damage(header: Description, decode: Decode | None) -> str:
    in_header = (trait for trait in (UNREADABLE, TRUNCATED) if trait in header.traits)
    return ", ".join((*in_header, *(decode.damage if decode else ())))


def _listed(reasons: Mapping[str, str]) -> tuple[Absent, ...]:
    return tuple(Absent(file=name, reason=why) for name, why in sorted(reasons.items()) if why)
