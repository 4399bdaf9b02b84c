"""The form in which ffmpeg's errors on a sample and on a damaged draft are compared."""

import re
from collections.abc import Iterable
from itertools import chain

from corpus_tasks.media.scan.packets import Kind
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.model.codes import coded
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.subjects.probe.content import timestamp_errors

# The shapes of some errors, and the codes of those that have any: all that the gate tells apart.
Errors = frozenset[str]

CORRUPT_FRAME = "corrupt decoded frame"


def errors_in(messages: Iterable[str]) -> Errors:
    return Errors(form for each in set(messages) for form in (shape_of(each), coded(each)) if form)


def errors_of(scan: Scan) -> Errors:
    # With nothing to decode, ffmpeg complains of its command line.
    is_decoded = any(stream.kind in tuple(Kind) for stream in scan.table.streams.values())
    decoded = scan.decode_errors() if is_decoded else ()
    return errors_in(chain(scan.packet_errors(), decoded, timestamp_errors(scan)))


def quoted(errors: Errors, seen: Observation) -> Errors:
    """Return those of ffmpeg's errors that the subject repeats, in whole or in part."""
    said = [_words(each) for each in (*seen.error_shapes, *seen.warnings, *seen.codes)]
    return Errors(
        error
        for error in errors
        if any(_words(error) in each or ("{" not in error and each in error) for each in said)
    )


def concealed_in(codec: str) -> str:
    """Return what stands for damage that a decoder hides, with no error but a flag on the frame."""
    return f"[{codec}] {CORRUPT_FRAME}"


def concealed(seen: Observation) -> Errors:
    """Return the hidden damage that the subject complains of, as it does with `-xerror`."""
    said = "\n".join(seen.error_shapes)
    return Errors(map(concealed_in, re.findall(rf"\[(\w+)\] {CORRUPT_FRAME}", said)))


def _words(shape: str) -> str:
    """Return a shape without the names of its sources, which each version of ffmpeg has its own."""
    return shape.rpartition("] ")[2] if shape.startswith("[") else shape
