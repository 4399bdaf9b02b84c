"""Writes a folder in runs/. It is filled under another name, and never replaces another."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from corpus_tasks.engine.files import (
    PARTIAL_PREFIX,
    clone,
    remove_tree,
    scratch_folder,
    write_atomically,
)
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.model.build import ImageRecord
from corpus_tasks.model.catalog import render
from corpus_tasks.model.runs import BUILD_INFO_NAME, OBSERVATIONS, Run

_MAX_VERSION_CHARACTERS = 60


@dataclass(frozen=True, slots=True)
class DraftRunFolder:
    """A run folder that is still being filled, under a hidden name."""

    runs: Path
    folder: Path

    def write(self, name: str, content: bytes) -> None:
        write_atomically(self.folder / name, content)

    def keep_logs(self, raw: RawOutput, under: Path) -> None:
        """Copy what the programs printed and the files that they wrote into the folder `under`."""
        printed = ((path.name, path) for path in raw.folder.glob("*.std*"))
        out = raw.folder / "out"
        written = ((str(at.relative_to(out)), at) for at in out.rglob("*") if at.is_file())
        for name, path in (dict(written) | dict(printed)).items():
            target = self.folder / under / name
            target.parent.mkdir(parents=True, exist_ok=True)
            clone(path, target)

    def publish(self, run: Run, image: ImageRecord | None, *, is_part: bool) -> Path:
        """Give the folder its name. That of a part never passes for its version's whole run."""
        self.write(BUILD_INFO_NAME, _build_info(run, image))
        self.write(OBSERVATIONS, render(run))
        names = (_name_of(run, is_part) + (f"-{n}" if n > 1 else "") for n in count(1))
        target = next(self.runs / name for name in names if not (self.runs / name).exists())
        return self.folder.rename(target)


@contextmanager
def drafting(runs: Path) -> Iterator[DraftRunFolder]:
    """Yield a new draft. The caller must hold the lock, as this clears what a killed run left."""
    drafts = runs / f"{PARTIAL_PREFIX}runs"
    remove_tree(drafts)
    try:
        with scratch_folder(drafts) as private:
            (private / "run").mkdir()
            yield DraftRunFolder(runs, private / "run")
    finally:
        remove_tree(drafts)


def _name_of(run: Run, is_part: bool) -> str:
    build = run.build
    version = re.sub(r"[^A-Za-z0-9._]+", "-", build.version)[:_MAX_VERSION_CHARACTERS].strip("-.")
    name = version or build.kind.rpartition(":")[2]  # Some file systems refuse a colon.
    parts = (
        name,
        "part" * is_part,
        run.corpus,
        build.mode,
        "together" * run.together,
        build.id[:8],
    )
    return "-".join(filter(None, parts))


def _build_info(run: Run, image: ImageRecord | None) -> bytes:
    """Return buildinfo.json, in the format of PlexCleaner's own regression scripts."""
    reference = image.reference if image else ""
    tag = reference.partition("@")[0].rpartition("/")[2].partition(":")[2]
    info = {
        "Channel": tag,
        "Version": run.build.version,
        "Image": reference,
        "ImageId": image.id if image else "",
        "RepoDigest": image.repo_digest if image else "",
        "ImageCreated": image.created.replace("+00:00", "Z") if image else "",
        "RunTimestamp": f"{run.started[:19]}Z",
        "Mode": run.build.mode or "",
        "Corpus": run.corpus,
    }
    return json.dumps(info, indent=2).encode() + b"\n"
