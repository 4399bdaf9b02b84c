"""Make the twins of any folder of samples, and report how many are exact, their cost, and leaks.

python -m benchmarks.twins FOLDER [--settings corpus.toml] [--planted planted.json]

FOLDER may also be a workspace, in which `doit twin` then runs. The exit code is 1 if twins/ holds
the private word of planted.json, or if a twin's packets hold 64 varied bytes of any sample.
"""

import argparse
import json
import mmap
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from benchmarks.measuring import doit, link_samples, workspace
from corpus_tasks.model.layout import Layout
from corpus_tasks.stages.twin_records import STAGE, TwinRecord
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.workspace import Workspace
from synthetic.described.packets import packets_of
from synthetic.errors import SyntheticError
from synthetic.tools import Tools, run_on_host

SHARED = 64
# Any SHARED bytes of a sample hold a block of half as many that starts at a multiple of that.
BLOCK = SHARED // 2
WORD = 8
CHUNK = 1 << 16
FEW_VALUES = 4
MOST_PLACES = 50  # Only padding is in more.
PAYLOAD = "varied bytes in a packet"


def records_in(root: Path) -> dict[str, TwinRecord]:
    opened = Workspace.at(Layout(root), Journal(), dry=True)
    with closing(opened.store), closing(opened):
        return {name: TwinRecord.of(each) for name, each in opened.store.current(STAGE).items()}


def is_padding(data: bytes) -> bool:
    return sum(count for _, count in Counter(data).most_common(FEW_VALUES)) > len(data) - WORD


class SharedBytes:
    """Finds where the twins hold SHARED bytes of a sample."""

    def __init__(self, twins: list[Path]) -> None:
        self.contents = {twin: twin.read_bytes() for twin in twins}
        self.offsets = defaultdict[Path, set[int]](set)
        self.places = defaultdict[bytes, list[tuple[Path, int]]](list)
        for twin, content in self.contents.items():
            for at in range(len(content) - BLOCK + 1):
                self.places[content[at : at + BLOCK]].append((twin, at))
        self.words = {int.from_bytes(block[:WORD], sys.byteorder) for block in self.places}

    def find_in(self, sample: Path) -> None:
        if sample.stat().st_size >= SHARED:
            with (
                sample.open("rb") as file,
                mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data,
            ):
                for block, near in self._suspects(data):
                    self._compare(block, near)

    def _suspects(self, data: mmap.mmap) -> Iterator[tuple[bytes, bytes]]:
        """Yield each block that a twin has too, with its surroundings. Padding is yielded once."""
        seen, end = set(), len(data) // BLOCK * BLOCK
        for begin in range(0, end, CHUNK):
            words = memoryview(data[begin : min(begin + CHUNK, end)]).cast("Q")[:: BLOCK // WORD]
            for number, word in enumerate(() if self.words.isdisjoint(words) else words):
                at = begin + number * BLOCK
                if word in self.words and (block := data[at : at + BLOCK]) in self.places:
                    near = data[max(at - BLOCK, 0) : at + SHARED]
                    if block not in seen and near not in seen:
                        is_plain = is_padding(block) and len(self.places[block]) > MOST_PLACES
                        seen.add(block if is_plain else near)
                        yield block, near

    def _compare(self, block: bytes, near: bytes) -> None:
        for twin, at in self.places[block][:MOST_PLACES]:
            content = self.contents[twin]
            starts = range(max(at - BLOCK, 0), min(at, len(content) - SHARED) + 1)
            self.offsets[twin].update(n for n in starts if content[n : n + SHARED] in near)


def kinds_of(twin: Path, offsets: set[int]) -> set[str]:
    """Return what the shared bytes at these offsets of a twin are."""
    content, places = twin.read_bytes(), []
    with suppress(SyntheticError):  # It is no media.
        tracks = packets_of(twin, Tools(run_on_host)).tracks
        places = [place for track in tracks for packet in track for place in packet.places]
    kinds = set()
    for at in offsets:
        if not any(min(at + SHARED, each.stop) - max(at, each.start) > BLOCK for each in places):
            kinds.add("the container's own structure, as the same muxer writes it")
        elif is_padding(content[at : at + SHARED]):
            kinds.add("padding in a packet, of hardly more than four different bytes")
        else:
            kinds.add(PAYLOAD)
    return kinds


def report(root: Path, private: str) -> bool:
    """Print the figures, and return whether anything leaked."""
    doit(root, "reduce")
    cost, records = doit(root, "twin"), records_in(root)
    for name, record in sorted(records.items()):
        outcome = f"{record.grade}, {record.twin}" if record.twin else f"none: {record.reason}"
        print(f"{name!a}: {record.runs} runs, {outcome}")
    samples = [root / "full" / name for name in records]
    twins = sorted({root / "twins" / record.twin for record in records.values() if record.twin})
    before = sum((root / "full" / n).stat().st_size for n, each in records.items() if each.twin)
    after = sum(twin.stat().st_size for twin in twins)
    exact = sum(record.grade == "exact" for record in records.values())
    print(f"exact: {exact} of {len(records)}, {exact / len(records):.0%}")
    print(f"bytes: {before:,} to {after:,} in {len(twins)} twins, {before / max(after, 1):,.0f}x")
    print(f"runs a sample: {sum(each.runs for each in records.values()) / len(records):.2f}")
    print(f"twin: {cost}")

    forms = [private.lower().encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be")]
    public = [p.name.encode() + p.read_bytes() for p in (root / "twins").iterdir()]
    named = sum(any(form in each.lower() for form in forms) for each in public) if private else 0
    if private:
        print(f"files under twins/ with the private word: {named} of {len(public)}")
    shared = SharedBytes(twins)
    for sample in samples:
        shared.find_in(sample)
    kinds = {twin: kinds_of(twin, offsets) for twin, offsets in shared.offsets.items() if offsets}
    for kind in sorted({PAYLOAD}.union(*kinds.values())):
        names = [twin.name for twin in kinds if kind in kinds[twin]]
        print(f"{SHARED} bytes of a sample that are {kind}: {', '.join(names) or 'in no twin'}")
    return bool(named) or any(PAYLOAD in each for each in kinds.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the samples, or a workspace")
    parser.add_argument("--settings", type=Path, help="a corpus.toml; by default, probe")
    parser.add_argument("--planted", type=Path, help="by default, the one beside the samples")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    planted = arguments.planted or folder.with_name("planted.json")
    is_planted = arguments.planted or planted.exists()
    private = json.loads(planted.read_bytes()).get("private", "") if is_planted else ""
    if (folder / "corpus.toml").exists():
        sys.exit(report(folder, private))
    with workspace(arguments.settings.read_text() if arguments.settings else "") as root:
        link_samples(folder, root)
        sys.exit(report(root, private))


if __name__ == "__main__":
    main()
