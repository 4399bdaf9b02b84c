"""Drives a workspace as a user does: through `doit`, in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from corpus_tasks.tasks.init import DODO

DOIT = Path(sys.executable).with_name("doit")

# A quick subject: it logs each run, and reports every `FAULT-word` in the file's bytes.
TOOL = """#!/bin/sh
printf '%s\\0' "${{1##*/}}" >> '{log}'
{before}
grep -ao 'FAULT-[a-z]*' "$1" | sed 's/FAULT-/found: /'
grep -ao 'ERROR-[a-z]*' "$1" | sed 's/ERROR-/error: /'
exit 0
"""
SETTINGS = """
[subject]
kind = "command"
command = ["./tool.sh", "{file}"]
detections = ['^found: (.+)']
errors = ['^error: (.+)']
"""


class Workspace:
    def __init__(self, root):
        self.root = root
        self.log = root.parent / f"{root.name}-runs.log"
        self.env = {}
        self.prefix = []  # a program that starts doit
        (root / "full").mkdir(parents=True, exist_ok=True)
        (root / "dodo.py").write_text(DODO)

    def __truediv__(self, relative):
        return self.root / relative

    def use_tool(self, before="", settings=""):
        """Make the logging tool the subject. `before` is shell code, which sees the file as $1."""
        (self / "tool.sh").write_text(TOOL.format(log=self.log, before=before))
        (self / "tool.sh").chmod(0o755)
        self.configure(SETTINGS + settings)
        return self

    def configure(self, settings):
        (self / "corpus.toml").write_text(settings)

    def add(self, name, content, collection="full"):
        """`content` is text, bytes, or a file to copy."""
        path = self.root / collection / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def rules(self, **sections):
        (self / "full/reduction-rules.json").write_text(json.dumps(sections))

    def start(self, *words, **options):
        unset = ("CI", "CORPUS_DIR")
        env = {key: value for key, value in os.environ.items() if key not in unset} | self.env
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
        return subprocess.Popen(
            [*self.prefix, DOIT, *words], cwd=self.root, env=env, **pipes | options
        )

    def doit(self, *words, expect=0):
        """All that it printed."""
        with self.start(*words) as process:
            output = process.communicate(timeout=600)[0]
        assert process.returncode == expect, output
        assert "Traceback" not in output, output
        assert "a bug in" not in output, output + (self / ".corpus/bug.txt").read_text()
        return output

    def runs(self, *words, expect=0):
        """How often the logging tool ran on each base name during this call."""
        self.log.write_bytes(b"")
        self.output = self.doit(*words, expect=expect)
        return self.logged()

    def logged(self):
        content = self.log.read_bytes() if self.log.exists() else b""
        return Counter(map(os.fsdecode, content.split(b"\0")[:-1]))

    def catalog(self, collection="full"):
        return json.loads((self / collection / "catalog.json").read_bytes())

    def entries(self, collection="full"):
        return {entry["file"]: entry for entry in self.catalog(collection)["files"]}

    def contents(self, *folders):
        """Every file's bytes under these folders, to compare before and after."""
        paths = (path for folder in folders for path in (self / folder).rglob("*"))
        return {str(p.relative_to(self.root)): p.read_bytes() for p in paths if p.is_file()}
