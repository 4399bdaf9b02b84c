"""Finds a sample's sites with the subject's own ffmpeg, since messages differ by version.

Decoding a film takes long, and the first fault is often all that is needed. So a scan can be given
an aim, and ends soon after that is met. The exact moment varies, so only the sites up to the aim's
horizon count, which makes the result the same each time.
"""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.launcher import HostLauncher, Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import NoSuchProgram
from corpus_tasks.media.scan.combing import IDET
from corpus_tasks.media.scan.locators import decoded_seconds, locate, scanned_seconds
from corpus_tasks.media.scan.steps import DECODE, PACKETS, decode_step, packet_step
from corpus_tasks.model.windows import Site, Window
from corpus_tasks.reduce.aiming import Aim, Depth
from corpus_tasks.reduce.trial import Located
from corpus_tasks.subjects.probe.subject import Probe
from corpus_tasks.subjects.runner import SubjectRunner, raw_key

# A track may be decoded this far behind another, and an error is dated by what follows it.
_SETTLING_SECONDS = 3.0
# Looking at the logs takes at most this share of the time that the decode gets.
_LOOKING_SHARE = 0.1


@dataclass
class Scan:
    """A program that scans a file to some depth, and may stop once it has met an aim."""

    depth: Depth
    until: Aim | None = None
    config: Mapping[str, bytes] = field(default_factory=dict)
    ended_early: bool = False
    _next_look: float = 0.0

    def steps(self, view: View) -> list[Step]:
        # idet's verdict is not checked, since a subject that reports combing may be misled by it
        # too.
        decode = decode_step(view.alias, IDET if self.depth is Depth.COMBING else None)
        if self.until:
            decode = replace(decode, enough=partial(self._has_met, self.until, view))
        return [packet_step(view.alias), *([decode] if self.depth else [])]

    def _has_met(self, aim: Aim, view: View, logs: Path) -> bool:
        if time.monotonic() >= self._next_look:
            began, so_far = time.thread_time(), RawOutput(logs, view, {PACKETS: 0, DECODE: 0}, 0)
            horizon = aim.horizon(locate(so_far, aim.in_frames))
            if horizon is not None:
                self.ended_early = decoded_seconds(so_far) > horizon + _SETTLING_SECONDS
            self._next_look = time.monotonic() + (time.thread_time() - began) / _LOOKING_SHARE
        return self.ended_early


def located_by_subject(runner: SubjectRunner) -> bool:
    """Return whether the subject runs the scans itself, so that its raw output holds the sites."""
    return isinstance(runner.subject, Probe)


def timeline_of(
    runner: SubjectRunner, sample: HashedFile, depth: Depth, until: Aim | None = None
) -> Located:
    """Return a sample's length and sites. With `until`, the decode may stop at its horizon."""
    scan = Scan(depth, until)
    raw = (located_by_subject(runner) and runner.raw(sample)) or _scanned(runner, sample, scan)
    sites = locate(raw)
    if until and (horizon := until.horizon(sites)) is not None:
        sites = [*_up_to(horizon, sites)]
    return Located(scanned_seconds(raw), sites)


def _up_to(horizon: float, sites: list[Site]) -> Iterator[Site]:
    for site in sites:
        start, end = site.window
        if not Depth.to_find(site.topic):
            yield site
        elif start <= horizon:
            yield replace(site, window=Window(start, round(min(end, horizon), 3)))


def _scanned(runner: SubjectRunner, sample: HashedFile, scan: Scan) -> RawOutput:
    """Return the scan's raw output, from the cache or else from a new run."""
    steps = scan.steps(View(Path(), Path(), Path(), sample.name))
    whole = key_of(raw_key(sample, runner.build), [step.argv for step in steps])
    aim = scan.until
    early = key_of(whole, sorted(aim.topics), aim.shapes) if aim else whole
    if cached := runner.cache.get(whole) or runner.cache.get(early):
        return cached
    # A scan takes as long as the file needs, whatever the user allows the subject.
    runner, sample = replace(runner, timeout=None, copies_needed=1), replace(sample, timeout=None)
    if not isinstance(runner.launcher, HostLauncher):
        try:
            with runner.run(scan, sample) as raw:
                return runner.cache.put(early if scan.ended_early else whole, raw)
        except NoSuchProgram:  # The image has no ffmpeg.
            runner = replace(runner, launcher=HostLauncher(runner.scratch))
    with runner.run(scan, sample, sample.link_at) as raw:
        sample.require_unchanged()
        return runner.cache.put(early if scan.ended_early else whole, raw)
