"""The manifest, snapshots/NAME.json. It is written last, so it never lists half a snapshot."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.model.catalog import parse
from corpus_tasks.model.value import Value

# The seal comes before the list of files.
_HEAD_BYTES = 4096


def _stays_inside(path: str) -> str:
    if {"", ".", ".."} & set(path.split("/")) or "\0" in path:
        raise ValueError("it is not a plain relative path")
    return path


def _is_a_time(text: str) -> str:
    if not datetime.fromisoformat(text).tzinfo:
        raise ValueError("it has no time zone")
    return text


RelativePath = Annotated[str, AfterValidator(_stays_inside)]


class SnapshotFile(Value):
    """One file of a snapshot."""

    file: RelativePath  # from the workspace, as in full/a.mkv
    blake3: str = Field(pattern="^[0-9a-f]{64}$")
    size: int = Field(alias="bytes")
    in_dataset: RelativePath | None = None  # its path in the ZFS snapshot, if it is no object


class Owner(Value):
    """The workspace that made a snapshot."""

    host: str
    path: str
    inode: int  # of its folder
    linked: bool  # its snapshots/ was a link or a mount, so others may use that folder too


class Snapshot(Value):
    """The content of a manifest: a snapshot's name, time, owner and files."""

    version: Literal[1] = Field(default=1, alias="schema")
    name: RelativePath
    created: Annotated[str, AfterValidator(_is_a_time)]  # in UTC; it orders the snapshots
    zfs: str | None = None  # DATASET@NAME
    seal: str
    owner: Owner | None = None  # older manifests name none
    files: tuple[SnapshotFile, ...] = ()
    # This marks a ZFS snapshot with no manifest, such as the user's own. It lists no files.
    foreign: bool = Field(default=False, exclude=True)

    @property
    def size(self) -> int:
        return sum(frozen.size for frozen in self.files)

    @model_validator(mode="after")
    def _check_seal(self) -> Self:
        if self.seal != seal_of(self.files):
            raise ValueError("its list of files does not match its seal")
        return self


def seal_of(files: Iterable[SnapshotFile]) -> str:
    """Return a hash of the files' names and contents, which is equal for equal snapshots."""
    return key_of([(frozen.file, frozen.blake3) for frozen in files])


def read_manifest(path: Path) -> Snapshot:
    """Return the snapshot that a manifest describes, named after the file, which may be renamed."""
    snapshot = parse(Snapshot, path.read_bytes(), f"{path.parent.name}/{path.name}")
    return snapshot.model_copy(update={"name": path.stem})


def looks_like_manifest(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return b'"seal":' in stream.read(_HEAD_BYTES)


def time_after(earlier: Iterable[Snapshot], moment: datetime) -> str:
    """Return `moment`, or a later time if it would not come after all of these snapshots.

    Clocks are coarse, and can go back.
    """
    after = (datetime.fromisoformat(each.created) + timedelta(microseconds=1) for each in earlier)
    return max([moment, *after]).isoformat(timespec="microseconds")
