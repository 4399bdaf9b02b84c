"""Checks this machine's media tools, which make clips and fixtures wherever the subject runs."""

import re
import shutil
from functools import partial

from corpus_tasks.doctor.context import CheckResult, DoctorContext
from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.process import capture
from corpus_tasks.errors import CorpusError, Unavailable
from corpus_tasks.media.tools import PACKAGES, ffmpeg_input, run_for_builder
from synthetic import Builder, Options, Span, SyntheticError, Video

_SECONDS = 60
_OLDEST = {"ffmpeg": "5.1"}
_OLDEST_TESTED = {"mkvtoolnix": "74.0"}
_OPTIONAL = {"mediainfo": "`doit fixtures` and PlexCleaner on the host"}
_VERSION = re.compile(r"(?:version n?|\bv)(\d+\.\d+)")

_VIDEO_ENCODERS = ("libx264", "libx265")
_OTHER_ENCODERS = ("aac", "ac3", "eac3", "flac", "libmp3lame", "libopus", "mpeg4")
_TINY = Options((64, 64), seconds=1)


def tools(context: DoctorContext) -> CheckResult:
    faults, notes, versions = [], [], dict[str, str]()
    for name, package in PACKAGES.items():
        try:
            version = _version_of(name)
        except CorpusError as error:
            if name in _OPTIONAL:
                notes.append(f"{error} Only {_OPTIONAL[name]} need it.")
            else:
                faults.append(str(error))
            continue
        versions.setdefault(package, version or "of an unknown version")
        if _is_older(version, _OLDEST.get(package)):
            faults.append(f"{name} is {version}, and {_OLDEST[package]} is the oldest that works.")
        elif _is_older(version, _OLDEST_TESTED.get(package)):
            notes.append(f"{name} is {version}; the oldest tested is {_OLDEST_TESTED[package]}.")
    return CheckResult(", ".join(map(" ".join, versions.items())), faults, notes)


def encoders(context: DoctorContext) -> CheckResult:
    listed = capture(["ffmpeg", "-hide_banner", "-encoders"], seconds=_SECONDS).stdout
    present = set(re.findall(r"(?m)^ \S{6} (\S+)", listed))
    return CheckResult(
        ", ".join(name for name in (*_VIDEO_ENCODERS, *_OTHER_ENCODERS) if name in present),
        [f"ffmpeg has no {name} encoder" for name in _VIDEO_ENCODERS if name not in present],
        [f"a few fixtures need {name}" for name in _OTHER_ENCODERS if name not in present],
    )


def decoders(context: DoctorContext) -> CheckResult:
    """Check that ffmpeg and ffprobe read captioned HEVC, on which 6.1.2 crashes.

    They are really run, since a version number does not show which patches a build has.
    """
    with scratch_folder(context.scratch) as folder:
        builder = Builder(folder, partial(run_for_builder, seconds=_SECONDS))
        try:
            file = builder.build(Video("hevc", captions=Span()), _TINY)
        except SyntheticError as error:
            raise CorpusError(f"cannot build a file to try: {error}") from error
        commands = (
            ["ffmpeg", "-nostdin", "-v", "error", *ffmpeg_input(file), "-f", "null", "-"],
            ["ffprobe", "-v", "error", *ffmpeg_input(file)],
        )
        # In the folder, so that a core dump is removed with it.
        codes = {argv[0]: capture(argv, seconds=_SECONDS, cwd=folder).code for argv in commands}
    faults = [
        f"{name} itself {f'crashes (signal {-code})' if code < 0 else f'fails (exit code {code})'} "
        "on HEVC video with closed captions"
        for name, code in codes.items()
        if code
    ]
    return CheckResult("HEVC video with closed captions is decoded", faults)


def _version_of(name: str) -> str:
    """Run the tool, and return its version, or "" for a build from git, which states none."""
    if not shutil.which(name):
        raise Unavailable(f"{name} is not on PATH. It comes with {PACKAGES[name]}.")
    try:
        answer = capture([name, "-version" if name[:2] == "ff" else "--version"], seconds=_SECONDS)
    except CorpusError as error:
        raise Unavailable(f"{name} does not work: {str(error).partition('. ')[0]}.") from error
    if answer.code:
        raise Unavailable(f"{name} does not work: {answer.stderr[-300:].strip() or answer.code}.")
    found = _VERSION.search(answer.stdout)
    return found[1] if found else ""


def _is_older(version: str, least: str | None) -> bool:
    if not (version and least):
        return False
    return [*map(int, version.split("."))] < [*map(int, least.split("."))]
