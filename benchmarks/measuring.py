"""What the benchmarks share: a throw-away workspace, and the time and memory of one command."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident size of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


@contextmanager
def workspace(settings: str = "") -> Iterator[Path]:
    """Under $TMPDIR."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([BIN / "corpus-tasks", "init", folder], check=True, capture_output=True)
        Path(folder, "corpus.toml").write_text(settings)
        yield Path(folder)


def link_samples(folder: Path, root: Path) -> None:
    """Make each file of a folder a sample of the workspace, without copying it."""
    for sample in folder.resolve().rglob("*"):
        if sample.is_file() and sample.suffix not in (".json", ".tsv"):
            link = root / "full" / sample.relative_to(folder.resolve())
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(sample)


def doit(root: Path, *words: str) -> Cost:
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        process = subprocess.Popen([BIN / "doit", *words], cwd=root, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"doit {' '.join(words)} failed:\n{output.read()[-2000:].decode()}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def median_of(count: int, root: Path, *words: str) -> Cost:
    return sorted(doit(root, *words) for _ in range(count))[count // 2]


def clips(root: Path) -> list[dict[str, Any]]:
    return json.loads((root / "reduced/catalog.json").read_bytes())["files"]
