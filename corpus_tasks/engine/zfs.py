"""The ZFS commands in use, in the form that OpenZFS and zfs-fuse have in common.

Whatever is made here carries a user property from its first moment. `destroy` refuses anything
without it, and is never recursive, so it cannot reach what someone else made.
"""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.process import capture
from corpus_tasks.errors import CorpusError

MARK = "corpus-tasks:made-for"

_MOUNT_TABLE = Path("/proc/self/mountinfo")
_KINDS = ("zfs", "fuse.zfs")
_PAUSES = (0.02, 0.1, 0.4)


class ZfsRefused(CorpusError):
    """A zfs command failed."""


@dataclass(frozen=True, slots=True)
class Place:
    """The dataset that holds a file, and the file's path in it."""

    dataset: str
    path: str  # from the top of the dataset


class Mounts:
    """The kernel's mount table, read once. Reading it needs no zfs command and no privilege."""

    def place_of(self, path: Path) -> Place | None:
        """Return the path's place, or None off ZFS. Links are followed, and it need not exist."""
        real = Path(os.path.realpath(path))
        point = self.point_of(real)
        top = self._table.get(point)
        return top and Place(top.dataset, str(top.path / real.relative_to(point)))

    def point_of(self, real: Path) -> Path:
        """Return the mount point that holds this resolved path, on any file system."""
        return next((at for at in (real, *real.parents) if at in self._table), Path("/"))

    def is_mounted_twice(self, dataset: str) -> bool:
        """Return whether the dataset shows in two places, as it does after a bind mount."""
        return sum(top.dataset == dataset for top in self._table.values() if top) > 1

    @cached_property
    def _table(self) -> dict[Path, Place | None]:
        table: dict[Path, Place | None] = {}
        for line in _MOUNT_TABLE.read_bytes().splitlines() if _MOUNT_TABLE.exists() else ():
            own, _, shared = line.partition(b" - ")
            top, point = map(_unescaped, own.split(b" ")[3:5])
            kind, source = map(_unescaped, shared.split(b" ")[:2])
            table[Path(point)] = Place(source, top.lstrip("/")) if kind in _KINDS else None
        return table


def dataset_of(path: Path) -> str | None:
    place = Mounts().place_of(path)
    return place.dataset if place else None


def zfs(*words: str) -> list[list[str]]:
    """Run a zfs command, and return the rows that it printed."""
    done = capture(["zfs", *words])
    if done.code:
        cause = (done.stderr.strip().splitlines() or [f"exit {done.code}"])[0].rstrip(".")
        raise ZfsRefused(
            f"`zfs {words[0]}` failed: {cause}. Check `dataset` under [snapshots] in corpus.toml, "
            "and your rights with `doit doctor`."
        )
    return [line.split("\t") for line in done.stdout.splitlines()]


def snapshots_of(dataset: str) -> dict[str, int]:
    """Return each snapshot's creation time in Unix seconds, by full name, oldest first."""
    rows = zfs("get", "-Hp", "-r", "-o", "name,property,value", "createtxg,creation", dataset)
    found = {(name, key): int(value) for name, key, value in rows if name.startswith(f"{dataset}@")}
    names = sorted({name for name, _ in found}, key=lambda name: found[name, "createtxg"])
    return {name: found[name, "creation"] for name in names}


def marks(dataset: str) -> dict[str, str]:
    """Return the purpose of each thing that this program made in or under `dataset`, by name.

    A mark that came through `zfs receive` counts. An inherited one does not.
    """
    rows = zfs("get", "-H", "-r", "-o", "name,value,source", MARK, dataset)
    return {row[0]: row[1] for row in rows if row[-1] in ("local", "received")}


def property_of(name: str, key: str) -> str:
    return zfs("get", "-H", "-o", "value", key, name)[0][0]


def take_snapshot(name: str, purpose: str) -> None:
    zfs("snapshot", *_options([f"{MARK}={purpose}"]), name)


def make_clone(snapshot: str, name: str, purpose: str, at: Path, *, writable: bool) -> None:
    # A clone would inherit its parent's shares, and its schedule of automatic snapshots.
    private = ("sharenfs=off", "sharesmb=off", "com.sun:auto-snapshot=false")
    own = (f"{MARK}={purpose}", f"mountpoint={at}", f"readonly={'off' if writable else 'on'}")
    zfs("clone", *_options(own + private), snapshot, name)


def destroy(name: str) -> None:
    if name not in marks(name):
        raise ZfsRefused(f"corpus-tasks did not make {name}, so it leaves it alone.")
    # ZFS lets go of a file system a moment after it is unmounted.
    for pause in _PAUSES:
        with suppress(ZfsRefused):
            zfs("destroy", name)
            return
        time.sleep(pause)
    zfs("destroy", name)


def _options(properties: Iterable[str]) -> list[str]:
    return [word for each in properties for word in ("-o", each)]


def _unescaped(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field))
