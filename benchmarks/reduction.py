"""Catalog and reduce any folder of samples, and report the gain and its cost.

python -m benchmarks.reduction FOLDER [--settings corpus.toml] [--keep DIR]
"""

import argparse
import json
import shutil
from pathlib import Path

from benchmarks.measuring import clips, doit, link_samples, workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the samples, which are only read")
    parser.add_argument("--settings", type=Path, help="a corpus.toml; by default, probe")
    parser.add_argument("--keep", type=Path, help="a new folder to copy the clips to")
    arguments = parser.parse_args()
    with workspace(arguments.settings.read_text() if arguments.settings else "") as root:
        link_samples(arguments.folder, root)
        catalog, reduce = doit(root, "catalog:full"), doit(root, "reduce")
        doit(root, "audit")
        entries = clips(root)
        coverage = json.loads((root / "reduced/coverage.json").read_bytes())
        if arguments.keep:
            shutil.copytree(root / "reduced", arguments.keep)
    for entry in entries:
        gain = entry["source_bytes"] / max(entry["clip_bytes"], 1)
        outcome = f"{entry['method']}, {entry['gate']}, {entry['subject_runs']} runs"
        print(f"{gain:7.1f}x  {entry['file']!a}: {outcome}")
    before, after = (sum(entry[key] for entry in entries) for key in ("source_bytes", "clip_bytes"))
    print(f"bytes: {before:,} to {after:,}, {before / after:.0f}x")
    print(f"kept whole: {sum(entry['decision'] == 'kept-full' for entry in entries)}")
    print(f"shapes: {coverage['shapes_covered']} of {coverage['shapes']}")
    print(f"runs a sample: {sum(entry['subject_runs'] for entry in entries) / len(entries):.2f}")
    print(f"catalog:full: {catalog}\nreduce: {reduce}")
    print(f"reduce over catalog:full: {reduce.seconds / catalog.seconds:.2f}")


if __name__ == "__main__":
    main()
