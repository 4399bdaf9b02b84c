"""A workspace with the steps that the tests of verdicts share."""

import json
import shutil

from tests.workspaces import Workspace

SAMPLES = {
    "Family Trips/Lisbon 2019.mkv": "FAULT-tags ERROR-mmco",
    "holiday.mkv": "FAULT-tags FAULT-cues",
    "plain.mkv": "nothing wrong",
}


def on(name, action):
    """Shell code for the tool, to act on one file only."""
    return f'case "$1" in *{name}) {action};; esac'


class Gate(Workspace):
    def check(self, *words, expect=0):
        """The checks that failed. The whole verdict is in `self.verdict`."""
        file = self.root.parent / "verdict.json"
        self.ran = self.runs("check", "--json", str(file), *words, expect=expect)
        self.verdict = json.loads(file.read_bytes())
        assert self.verdict["verdict"] == ("fail" if expect else "pass")
        return self.verdict["checks_failed"]

    def checked(self, name):
        return next(check for check in self.verdict["checks"] if check["name"] == name)

    def findings(self, name):
        return "\n".join(self.checked(name)["findings"])

    def pinned(self):
        """The accepted detections of each clip."""
        files = json.loads((self / "baseline.json").read_bytes())["current"]["clips"]["files"]
        return {entry["file"]: entry["detections"] for entry in files}

    def edit(self, relative, change):
        document = json.loads((self / relative).read_bytes())
        change(document)
        (self / relative).write_text(json.dumps(document))

    def remove(self, *relatives):
        for path in (self / relative for relative in relatives):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
