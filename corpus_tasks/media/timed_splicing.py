"""This module lists the splicers that leave every frame at the time that it has in the sample.

They are for bugs that rest on timestamps, and their clips have a gap between two windows. Each clip
also keeps the sample's first frame, because most tools count time from there.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from corpus_tasks.media.frame_choice import moment_at
from corpus_tasks.media.matroska import splice as matroska
from corpus_tasks.media.mp4 import splice as mp4
from corpus_tasks.media.remux.remux_input import MATROSKA, MP4
from corpus_tasks.media.sequential import flac
from corpus_tasks.media.transport import splice as transport
from corpus_tasks.model.windows import Window, merged

Splicer = Callable[[Path, Sequence[Window], Path], tuple[Window, ...]]


def _with_first_frame(splice: Splicer) -> Splicer:
    return lambda source, windows, target: splice(source, merged([moment_at(0), *windows]), target)


TIMED_SPLICERS: dict[str, Splicer] = {
    MATROSKA: partial(matroska.splice, keep_times=True),
    "mpegts": _with_first_frame(partial(transport.splice, keep_times=True)),
    MP4: _with_first_frame(partial(mp4.splice, keep_times=True)),
    "flac": partial(flac.splice, keep_times=True),
}
