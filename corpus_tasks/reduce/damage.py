"""Finds the damage that a cut has made: what a clip has, and its sample lacks in those windows.

The host's ffmpeg judges both files, so the answer does not depend on the subject. One defect often
draws other messages from a decoder in a clip than in its sample, so errors are compared by their
decoder and their window, not by their words.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.media.scan.claims import (
    claimed_seconds,
    claims_more_bytes,
    missing_seconds,
    seconds_past_the_end,
)
from corpus_tasks.media.scan.dating import NEARBY, dated_errors, last_packets
from corpus_tasks.media.scan.logs import Tick
from corpus_tasks.media.scan.packets import Kind
from corpus_tasks.media.scan.scan import CUT_OFF_MESSAGE, Scan
from corpus_tasks.media.scan.steps import DECODE
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.model.windows import Window
from corpus_tasks.reduce.aiming import Depth
from corpus_tasks.reduce.locating import Scanning, run_on_host, scan_like
from corpus_tasks.subjects.runner import SubjectRunner

# Cutters and ffmpeg may differ by this many seconds on where a packet is, or where a file ends.
_SLACK = 1.0
_EVERYWHERE = Window(-math.inf, math.inf)

# An error that names no decoder is the container's, or else only repeats one that does.
_UNNAMED = "errors in reading its packets"
_SOURCE = re.compile(r"\[(\w+)\]")
_SOURCES = re.compile(r"^(?:\[[^\]]*\] )+")
_NO_PARAMETER_SET = re.compile(
    r"non-existing [SP]PS|[VSP]PS (?:id out of range|\S+ does not exist)|[sp]ps_id \S+ out of range"
    r"|missing sequence header|no sequence header|extradata missing|missing extradata",
    re.IGNORECASE,
)
# ffprobe reads the header, prints the first of these, opens the decoders, and prints the second.
_OPENED, _READING = "Input #0", "Processing read interval"


def added_damage(
    runner: SubjectRunner, clip: HashedFile, sample: HashedFile, kept: Sequence[Window]
) -> list[str]:
    """Return a phrase, such as "a cut-off end", for each kind of damage that the cut has made.

    `kept` is what the clip holds of the sample. If that is empty, all of the sample counts.
    """
    if clip.digest == sample.digest:
        return []
    with run_on_host(runner, Scanning(Depth.DECODE), clip) as raw:
        ours = _File(Scan(raw, runs_on=True), clip.path)
        if ours.is_sound:
            return []
        theirs = _File(scan_like(ours.scan, runner, sample), sample.path)
        if not ours.opens:
            return ["a header that ffmpeg cannot read"] if theirs.opens else []
        return [*_Comparison(ours, theirs, kept or [_EVERYWHERE]).added()]


@dataclass(frozen=True)
class _File:
    """A scanned file, and the damage that it has."""

    scan: Scan
    path: Path

    @property
    def opens(self) -> bool:
        return bool(self.scan.table.container)

    @property
    def crashes(self) -> bool:
        return self.scan.raw.exit_codes[DECODE] < 0

    @property
    def claims_too_much(self) -> bool:
        return missing_seconds(self.scan) > _SLACK or claims_more_bytes(self.path)

    @property
    def is_sound(self) -> bool:
        has_errors = any(self.scan.decode_errors()) or any(self.scan.packet_errors())
        is_damaged = has_errors or self.crashes or self.scan.is_cut_off or self.claims_too_much
        return self.opens and not is_damaged

    def decoder_in(self, shape: str) -> str:
        """Return the decoder that logged this error, or "" if it names none."""
        sources = _SOURCE.findall(shape)
        streams = (each for each in self.scan.table.streams.values() if each.kind in tuple(Kind))
        named = (each.decoder for each in streams if any(each.decoder in name for name in sources))
        return next(named, "")

    def lasting_errors(self) -> Iterator[str]:
        """Yield the errors that belong to no window: the header's, and any that end the decode."""
        is_open = False
        for message in self.scan.packet_log():
            if message.text.startswith(_READING):
                break
            is_open = is_open or message.text.startswith(_OPENED)
            shape = shape_of(self.scan.raw.masked(message.text))
            # Until the file is open, decoders and parsers speak of its first packets.
            of_packets = self.decoder_in(shape) or _NO_PARAMETER_SET.search(shape)
            if message.is_error and (is_open or not of_packets):
                yield shape
        last_words: set[str] = set()
        for event in self.scan.decode_events() if self.scan.raw.exit_codes[DECODE] else ():
            if isinstance(event, Tick):
                last_words.clear()
            else:
                last_words.add(shape_of(event))
        yield from last_words


@dataclass(frozen=True)
class _Comparison:
    """A damaged clip, beside the windows of its sample from which it was cut."""

    clip: _File
    sample: _File
    kept: Sequence[Window]

    def added(self) -> Iterator[str]:
        errors = {*self._new_errors()}
        yield from sorted(errors - {_UNNAMED} or errors)
        if self.clip.crashes and not self.sample.crashes:
            yield "data that crashes ffmpeg"
        if self.clip.scan.is_cut_off and not self._keeps_a_cut_off_end:
            yield "a cut-off end"
        if self.clip.claims_too_much and not self._explains_the_claim():
            claimed, missing = claimed_seconds(self.clip.scan), missing_seconds(self.clip.scan)
            figures = f" ({claimed:.1f} s for {claimed - missing:.1f} s)" * (missing > _SLACK)
            yield f"a header that claims more than the file holds{figures}"

    @cached_property
    def _keeps_a_cut_off_end(self) -> bool:
        scan = self.sample.scan
        return scan.is_cut_off and _touches(last_packets(scan) or _EVERYWHERE, self.kept)

    def _explains_the_claim(self) -> bool:
        """Return whether the sample's header is wrong too, or its damage has cost as much time."""
        scan = self.sample.scan
        if seconds_past_the_end(scan) > _SLACK or claims_more_bytes(self.sample.path):
            return True
        is_as_short = missing_seconds(self.clip.scan) <= max(missing_seconds(scan), 0) + _SLACK
        return self._keeps_a_cut_off_end or (is_as_short and not claims_more_bytes(self.clip.path))

    def _new_errors(self) -> Iterator[str]:
        lasting = {*map(_words_of, self.sample.lasting_errors())}
        for shape, when in dated_errors(self.clip.scan, every=True):
            if _words_of(shape) in lasting or CUT_OFF_MESSAGE.search(shape):
                continue
            decoder = self.clip.decoder_in(shape)
            # An error before the first frame may be one that ffmpeg met as it read ahead.
            windows = self._origins(when) if when.start > 0 else self.kept
            known = {each for window in windows for each in self._errors_by_window[window]}
            if _NO_PARAMETER_SET.search(shape):
                if not any(map(_NO_PARAMETER_SET.search, known)):
                    yield "a missing parameter set"
            elif decoder:
                if decoder not in map(self.sample.decoder_in, known):
                    yield f"decode errors in {decoder}"
            elif not known:
                yield _UNNAMED

    @cached_property
    def _errors_by_window(self) -> dict[Window, set[str]]:
        """The shapes of the sample's errors in each window that was kept."""
        found: dict[Window, set[str]] = {window: set() for window in self.kept}
        for shape, when in dated_errors(self.sample.scan, every=True):
            for window, shapes in found.items():
                if _touches(Window(when.start, when.end + NEARBY), [window]):
                    shapes.add(shape)
        return found

    def _origins(self, when: Window) -> Sequence[Window]:
        """Return the windows that this time of the clip may come from: all, if that is unclear."""
        return [kept for kept, place in self._places if _touches(when, [place])] or self.kept

    @cached_property
    def _places(self) -> list[tuple[Window, Window]]:
        """Each window and its place in the clip, whether the cutter closed the gaps or not."""
        ends = (each.end for kind in Kind for each in self.clip.scan.timelines_of(kind))
        length, first = max(ends, default=0.0), self.kept[0].start
        joined, apart, at = [], [], 0.0
        for window in self.kept:
            joined.append((window, Window(at, at := at + window.seconds)))
            apart.append((window, Window(window.start - first, window.end - first)))
        fitting = (each for each in (joined, apart) if abs(each[-1][1].end - length) <= _SLACK)
        return [place for places in fitting for place in places]


def _words_of(shape: str) -> str:
    """Return an error without its source, which ffprobe and ffmpeg name differently."""
    return _SOURCES.sub("", shape)


def _touches(when: Window, windows: Sequence[Window]) -> bool:
    return any(when.start <= end + _SLACK and start - _SLACK <= when.end for start, end in windows)
