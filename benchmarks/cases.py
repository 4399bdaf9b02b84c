"""Reduces files that were rebuilt from bug reports, and prints the gain and the runs for each.

    python -m benchmarks.cases SCRIPT...

Each script is given an empty folder, and leaves a sample in full/ and a corpus.toml there. A
`timeout` in that file is taken as `hang_after`, since such a case's bug is a hang.
"""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import clips, doit, workspace


def main() -> None:
    for script in map(Path, sys.argv[1:]):
        with workspace() as root:
            subprocess.run(["bash", script, root], check=True, capture_output=True)
            settings = root / "corpus.toml"
            settings.write_text(re.sub(r"(?m)^timeout\b", "hang_after", settings.read_text()))
            doit(root, "reduce")
            for clip in clips(root):
                sizes = f"{clip['source_bytes']:,} to {clip['clip_bytes']:,} bytes"
                gain = clip["source_bytes"] / clip["clip_bytes"]
                outcome = f"{clip['method']}, {clip['gate']}, {clip['subject_runs']} runs"
                print(f"{script.stem}: {sizes}, {gain:.0f}x, {outcome}", flush=True)


if __name__ == "__main__":
    main()
