"""Finds a sample's sites with the subject's own ffmpeg, since messages differ by version."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.runner import HostRunner, Step, View
from corpus_tasks.errors import NoSuchProgram
from corpus_tasks.media.scan.locators import locate, scanned_seconds
from corpus_tasks.media.scan.steps import decode_step, packet_step
from corpus_tasks.reduce.aiming import Depth
from corpus_tasks.reduce.trial import Timeline
from corpus_tasks.subjects.lab import Lab, Specimen, raw_key
from corpus_tasks.subjects.probe.subject import Probe


@dataclass(frozen=True, slots=True)
class Scan:
    depth: Depth
    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> list[Step]:
        decode = decode_step(view.alias, combing=self.depth is Depth.COMBING)
        return [packet_step(view.alias), *([decode] if self.depth else [])]


def located_by_subject(lab: Lab) -> bool:
    """`probe` runs the scans itself, so its raw output holds the times."""
    return isinstance(lab.subject, Probe)


def timeline_of(lab: Lab, sample: Specimen, depth: Depth) -> Timeline:
    raw = (located_by_subject(lab) and lab.raw(sample)) or _scanned(lab, sample, Scan(depth))
    return Timeline(scanned_seconds(raw), locate(raw))


def _scanned(lab: Lab, sample: Specimen, scan: Scan) -> RawOutput:
    steps = scan.steps(View(Path(), Path(), Path(), sample.name))
    key = key_of(raw_key(sample, lab.build), [step.argv for step in steps])
    if cached := lab.cache.get(key):
        return cached
    # A scan takes as long as the file needs, whatever the user allows the subject.
    lab, sample = replace(lab, timeout=None, copies_needed=1), replace(sample, timeout=None)
    if not isinstance(lab.runner, HostRunner):
        try:
            with lab.run(scan, sample) as raw:
                return lab.cache.put(key, raw)
        except NoSuchProgram:  # The image has no ffmpeg.
            lab = replace(lab, runner=HostRunner(lab.scratch))
    # ffmpeg only reads, so a link will do where no container needs a copy.
    with lab.run(scan, sample, lambda link: link.symlink_to(sample.path)) as raw:
        sample.require_unchanged()
        return lab.cache.put(key, raw)
