"""The unparsed output of a run, and the cache of such outputs.

Reading an output is separate from making it, so better parsing never reruns a subject. An output
enters the cache by one rename, with the hash of each of its files: whole, or not at all.
"""

import contextlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from signal import SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV

from corpus_tasks.engine.files import remove_tree, scratch_folder
from corpus_tasks.engine.hashing import hash_file, key_of
from corpus_tasks.engine.launcher import View
from corpus_tasks.model.shapes import FILE

# This stands for the exit code of a step that was ended because it hung. No signal has it.
HUNG = -256
# A shell exits with these when the program that it started crashes.
_SHELL_CRASHES = {128 + number for number in (SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV)}
_RECORD = "run.json"
# Longer lines are read in pieces, so that memory stays flat.
_MAX_LINE = 1 << 20


def lines_of(log: Path) -> Iterator[str]:
    with log.open(encoding="utf-8-sig", errors="replace") as stream:
        while line := stream.readline(_MAX_LINE):
            yield line.rstrip("\n")


@dataclass(frozen=True)
class RawOutput:
    """The folder that a run left: `STEP.stdout`, `STEP.stderr`, and the subject's `out/`."""

    folder: Path
    view: View  # the paths that the programs saw
    exit_codes: Mapping[str, int]  # by step; minus the signal for a crash
    seconds: float
    is_from_batch: bool = False  # whether it is this file's part of a run on several

    def lines(self, name: str) -> Iterator[str]:
        """Yield a file's lines. A file that was never written has none."""
        if (path := self.folder / name).exists():
            yield from lines_of(path)

    def text(self, name: str) -> str:
        return "\n".join(self.lines(name))

    def masked(self, message: str) -> str:
        """Return the message without the sample's name or the run's folders."""
        return self._paths.sub(lambda path: FILE if path["file"] else "<DIR>", message)

    @property
    def crash(self) -> str | None:
        """Return the state that stands for a crash, or None if no step crashed."""
        return next((f"signal {-code}" for code in self.exit_codes.values() if code < 0), None)

    @property
    def crashed_step(self) -> str | None:
        """Return the first step that crashed, or whose shell saw its program crash."""
        codes = self.exit_codes.items()
        return next((step for step, code in codes if code < 0 or code in _SHELL_CRASHES), None)

    @property
    def has_hung(self) -> bool:
        return HUNG in self.exit_codes.values()

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        view = self.view
        file, alias, name, media, out, config = (
            re.escape(str(path).encode(errors="surrogateescape").decode(errors="replace"))
            for path in (view.file, view.alias, view.name, view.media, view.out, view.config)
        )
        return re.compile(
            rf"(?P<file>(?:file:)?(?:{file}|{alias})|(?<!\w){name}(?!\w))|(?:{media}|{out}|{config})\b"
        )


@dataclass(frozen=True, slots=True)
class RawCache:
    """A folder of raw outputs by key, each with a checksum of its files."""

    folder: Path

    def get(self, key: str) -> RawOutput | None:
        """Return the output, or None if it is absent or damaged."""
        folder = self.place(key)
        try:
            checksum, record = json.loads((folder / _RECORD).read_bytes())
            if checksum != key_of(key, record, _hashes(folder)):
                return None
        except (OSError, ValueError, TypeError):
            return None
        media, out, config, name = record["view"]
        view = View(Path(media), Path(out), Path(config), name)
        return RawOutput(folder, view, record["exit_codes"], record["seconds"], "batch" in record)

    def put(self, key: str, raw: RawOutput) -> RawOutput:
        """Move an output into the cache, in place of any other, and return it at its new place."""
        view, folder = raw.view, self.place(key)
        record = {
            "view": [str(view.media), str(view.out), str(view.config), view.name],
            "exit_codes": raw.exit_codes,
            "seconds": raw.seconds,
        } | ({"batch": True} if raw.is_from_batch else {})
        checksum = key_of(key, record, _hashes(raw.folder))
        (raw.folder / _RECORD).write_text(json.dumps([checksum, record]))
        # Scratch may be on another file system, from which a move is a slow copy.
        with scratch_folder(self.arriving) as arriving:
            self._enter(key, Path(shutil.move(raw.folder, arriving)))
        return replace(raw, folder=folder)

    def keep_files(self, key: str, files: Mapping[str, bytes]) -> None:
        """Cache files that come from no run, unless they are there. A failure only loses them."""
        if self.get(key):
            return
        # Two runs may bring the same files at once.
        with contextlib.suppress(OSError), scratch_folder(self.arriving) as folder:
            for name, content in files.items():
                (folder / name).write_bytes(content)
            self.put(key, RawOutput(folder, View(Path(), Path(), Path(), ""), {}, 0))

    def small_file(self, key: str, name: str) -> bytes | None:
        """Return a file that `keep_files` cached, if it is still there."""
        with contextlib.suppress(OSError):
            return (kept.folder / name).read_bytes() if (kept := self.get(key)) else None
        return None

    def copy_from(self, other: "RawCache", key: str) -> None:
        with scratch_folder(self.arriving) as arriving:
            self._enter(key, shutil.copytree(other.place(key), arriving / key))

    def take_over(self, other: "RawCache") -> None:
        """Move in every output of a cache on the same file system. One that fails is run again."""
        for folder in other.places():
            with contextlib.suppress(OSError):
                self._enter(folder.name, folder)

    @property
    def arriving(self) -> Path:
        return self.folder / "arriving"

    def place(self, key: str) -> Path:
        return self.folder / key[:2] / key

    def places(self) -> Iterator[Path]:
        return self.folder.glob("??/*")

    def _enter(self, key: str, arrived: Path) -> None:
        folder = self.place(key)
        folder.parent.mkdir(parents=True, exist_ok=True)
        remove_tree(folder)
        folder.unlink(missing_ok=True)  # Damage may have left a file in its place.
        arrived.rename(folder)


class Handover(RawCache):
    """A cache of outputs on their way from workers. It is flat, as it is listed after each call."""

    def place(self, key: str) -> Path:
        return self.folder / "ready" / key

    def places(self) -> Iterator[Path]:
        return self.folder.glob("ready/*")


@dataclass(frozen=True, slots=True)
class WorkersCache(RawCache):
    """A cluster worker's cache for one call. It reads the workspace's, and never writes there.

    It works on copies of its own, since the coordinator may move or replace an output at any time.
    """

    handover: RawCache  # where the coordinator takes outputs over
    shared: RawCache

    def get(self, key: str) -> RawOutput | None:
        for other in (self.handover, self.shared):
            if found := RawCache.get(self, key):
                return found
            with contextlib.suppress(OSError):
                self.copy_from(other, key)
        return RawCache.get(self, key)

    def put(self, key: str, raw: RawOutput) -> RawOutput:
        kept = RawCache.put(self, key, raw)
        self.handover.copy_from(self, key)
        return kept


def _hashes(folder: Path) -> dict[str, str]:
    return {
        str(path.relative_to(folder)): hash_file(path)
        for path in folder.rglob("*")
        if path.is_file() and path != folder / _RECORD
    }
