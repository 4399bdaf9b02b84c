"""`corpus-tasks init`: makes a folder a workspace, and keeps whatever is there."""

import json
import os
from collections.abc import Iterator

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.zfs import dataset_of
from corpus_tasks.model.layout import Layout
from corpus_tasks.plexcleaner.run_folder import has_scripts_catalog
from corpus_tasks.workspace.schemas import write_schemas

DODO = '''\
"""Makes `doit` work in this folder. `doit list` shows the tasks."""

from pathlib import Path

from corpus_tasks.tasks.app import take_over

take_over(Path(__file__).parent, globals())
'''

_SETTINGS = """\
#:schema ./schemas/corpus.schema.json
# Every key is optional.

[subject]
kind = "{kind}"  # "probe", "plexcleaner" or "command"
# image = "docker.io/ptr727/plexcleaner:develop"  # run in this image, not on the host
# timeout = 7200  # seconds for one file; by default it grows with the file

# With kind = "plexcleaner":
# settings = "PlexCleaner.json"
# mode = "quick"

# With kind = "command":
# command = ["mytool", "--verify", "{{file}}"]
# detections = ['^found: (.+)']
# errors = ['^error: (.+)']

[reduce]
# min_seconds = 1
# max_runs = 40
"""

_IGNORE_HEADING = "# corpus-tasks: private media, and files that list their names"
_IGNORED = """
/full
/reduced
/set-aside
/snapshots
/runs
/schemas
/report
/.corpus
/.corpus-partial-*
/baseline*.json
/catalog.json
/reduction-rules.json
/verdict.json
/junit.xml
/summary.md
# Of the fixtures, only their baseline
/synthetic/*
!/synthetic/baseline.json
__pycache__/
"""


def init(layout: Layout) -> Iterator[str]:
    """Make the folder a workspace, and yield what there is to tell."""
    if not layout.full.is_symlink():
        layout.full.mkdir(parents=True, exist_ok=True)
    from_the_scripts = has_scripts_catalog(layout)
    settings = _SETTINGS.format(kind="plexcleaner" if from_the_scripts else "probe")
    if dataset := dataset_of(layout.full):
        settings += f"\n[snapshots]\ndataset = {json.dumps(dataset)}\n"
    dodo = layout.root / "dodo.py"
    for path, text in ((layout.settings, settings), (dodo, DODO)):
        if not (is_there := os.path.lexists(path)):
            write_atomically(path, text.encode())
        yield f"{'kept' if is_there else 'wrote'} {path.name}"
    if dodo.exists() and b"corpus_tasks" not in dodo.read_bytes():
        yield f"That dodo.py is your own. Use `corpus-tasks TASK` here, or end it with:\n\n{DODO}"
    write_schemas(layout.schemas)
    yield from _ignore_private_files(layout)
    if from_the_scripts:
        yield "full/ holds a catalog of PlexCleaner's. Next: `doit import RUN_FOLDER`, then `doit`."
    else:
        yield f"Next: put media files into {layout.full}/, and run `doit` in {layout.root}."


def _ignore_private_files(layout: Layout) -> Iterator[str]:
    path = layout.root / ".gitignore"
    if path.is_symlink():
        yield ".gitignore is a link, which git does not follow. Remove it, and run init again."
        return
    before = path.read_bytes() if path.exists() else b""
    if _IGNORE_HEADING.encode() not in before:
        ours = (_IGNORE_HEADING + _IGNORED).encode()
        write_atomically(path, before + b"\n" + ours if before else ours)
        yield "added to .gitignore" if before else "wrote .gitignore"
