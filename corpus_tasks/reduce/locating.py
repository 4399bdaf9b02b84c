"""Finds a sample's sites, with one scan by the host's ffmpeg that every build shares."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.launcher import HostLauncher, Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.sandbox import Program
from corpus_tasks.errors import NoSuchProgram
from corpus_tasks.media.scan.codec_headers import HEADER_SCAN, HeaderScan
from corpus_tasks.media.scan.joins import joins_in
from corpus_tasks.media.scan.locators import Found, seconds_in, sites_in
from corpus_tasks.media.scan.parts import whole_decode
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.steps import DECODE, decode_step, packet_step
from corpus_tasks.model.windows import Topic
from corpus_tasks.reduce.aiming import Aim, Depth
from corpus_tasks.reduce.trial import Located
from corpus_tasks.subjects.probe.subject import Probe
from corpus_tasks.subjects.runner import SubjectRunner, exclusively, raw_key

_ANY_FILE = View(Path(), Path(), Path(), "")


@dataclass(frozen=True, slots=True)
class Scanning:
    """A program that scans a file to some depth."""

    depth: Depth
    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> list[Step]:
        decode = (
            whole_decode(view) if self.depth is Depth.COMBING else decode_step(view.alias, None)
        )
        return [packet_step(view.alias), *([decode] if self.depth else [])]


def located_by_subject(runner: SubjectRunner) -> bool:
    """Return whether the subject runs the scans itself, so that its raw output holds the sites."""
    return isinstance(runner.subject, Probe)


def faults_of(runner: SubjectRunner, file: HashedFile) -> Located:
    """Return the length and all the sites of a whole file, whatever the subject says of it."""
    return _located(runner, file, whole_scan(runner, file), trusts_idet=False)


def whole_scan(runner: SubjectRunner, file: HashedFile) -> RawOutput:
    """Return the host's scan of a whole file. It is made once for each content."""
    return _scanned_on_host(runner, file, Scanning(Depth.COMBING))


def scan_like(other: Scan, runner: SubjectRunner, file: HashedFile) -> Scan:
    """Return a whole scan of this file by the release of ffmpeg that made `other`.

    An older release's scan still finds the sites. But its errors cannot be compared with a newer
    one's, since they might excuse damage that a cut has made.
    """
    scan, release = Scan(whole_scan(runner, file), runs_on=True), other.table.libavformat
    if scan.table.libavformat == release:
        return scan
    scanning = Scanning(Depth.COMBING)
    key = key_of(_key(file.digest, scanning), release)
    return replace(scan, raw=_run_once(runner, scanning, file, key))


def scan_keys(file: HashedFile) -> list[str]:
    """Return the cache keys of this content's scans, which are worth keeping while it is."""
    return [_key(file.digest, Scanning(Depth.COMBING)), key_of(file.digest, HEADER_SCAN)]


def timeline_of(
    runner: SubjectRunner, sample: HashedFile, depth: Depth, until: Aim | None = None
) -> Located:
    """Return a sample's length and sites. An image may help to find those for `until`."""
    if raw := _scanned_by_subject(runner, sample):
        return _located(runner, sample, raw, trusts_idet=False)
    # Any decode is the shared one, so that it need not be made again for `faults_of`.
    scanning = Scanning(Depth.COMBING if depth else depth)
    # A subject that reports combing may be misled by idet, so the checks on it do not count.
    found = _located(runner, sample, _scanned_on_host(runner, sample, scanning))
    if until and _needs_image(runner, until, found):
        with suppress(NoSuchProgram):  # The image has no ffmpeg.
            return _located(runner, sample, _scanned_in_image(runner, sample, Scanning(depth)))
    return found


@contextmanager
def run_on_host(runner: SubjectRunner, program: Program, file: HashedFile) -> Iterator[RawOutput]:
    """Yield the output of the host's ffmpeg, which only reads the file. Nothing is cached."""
    on_host = replace(_untimed(runner), launcher=HostLauncher(runner.scratch))
    with on_host.run(program, replace(file, timeout=None), file.link_at) as raw:
        file.require_unchanged()
        yield raw


def _located(
    runner: SubjectRunner, file: HashedFile, raw: RawOutput, *, trusts_idet: bool = True
) -> Located:
    scan = Scan(raw, trusts_idet, runs_on=True)
    joins = joins_in(file.path, scan)
    changes = [*_codec_changes(runner, file, HeaderScan(scan)), *joins.changes]
    seconds = max(seconds_in(scan), joins.seconds)
    return Located(seconds, sites_in(scan, more_changes=changes), scan.keyframes)


def _codec_changes(runner: SubjectRunner, file: HashedFile, headers: HeaderScan) -> Iterator[Found]:
    if headers.steps(_ANY_FILE):
        key = key_of(file.digest, HEADER_SCAN)
        yield from headers.changes(_run_once(runner, headers, file, key))


def _run_once(runner: SubjectRunner, program: Program, file: HashedFile, key: str) -> RawOutput:
    """Return the output of the host's ffmpeg that is cached under this key, made if need be."""
    with exclusively(key):
        if cached := runner.cache.get(key):
            return cached
        with run_on_host(runner, program, file) as raw:
            return runner.cache.put(key, raw)


def _needs_image(runner: SubjectRunner, aim: Aim, on_host: Located) -> bool:
    """Return whether a subject in an image quotes a decoder, though the host's has no complaint."""
    return (
        not isinstance(runner.launcher, HostLauncher)
        and Topic.DECODE_ERROR in aim.topics
        and not any(site.topic is Topic.DECODE_ERROR for site in on_host.sites)
        and any("[" in shape for shape in aim.shapes)
    )


def _scanned_by_subject(runner: SubjectRunner, file: HashedFile) -> RawOutput | None:
    raw = runner.raw(file) if located_by_subject(runner) else None
    return raw if raw and DECODE in raw.exit_codes and not raw.has_hung else None


def _scanned_on_host(runner: SubjectRunner, file: HashedFile, scanning: Scanning) -> RawOutput:
    """Return the whole scan if there is one, or else this scan, from the cache or a new run."""
    if isinstance(runner.launcher, HostLauncher) and (raw := _scanned_by_subject(runner, file)):
        return raw
    whole = None if scanning.depth else runner.cache.get(_key(file.digest, Scanning(Depth.COMBING)))
    return whole or _run_once(runner, scanning, file, _key(file.digest, scanning))


def _scanned_in_image(runner: SubjectRunner, file: HashedFile, scanning: Scanning) -> RawOutput:
    key = _key(raw_key(file, runner.build), scanning)
    with exclusively(key):
        if cached := runner.cache.get(key):
            return cached
        with _untimed(runner).run(scanning, replace(file, timeout=None)) as raw:
            return runner.cache.put(key, raw)


def _untimed(runner: SubjectRunner) -> SubjectRunner:
    """Return a runner that gives a scan as long as the file needs, whatever the subject gets."""
    return replace(runner, timeout=None, copies_needed=1)


def _key(owner: str, program: Program) -> str:
    return key_of(owner, [step.argv for step in program.steps(_ANY_FILE)])
