"""`corpus-tasks demo` shows the whole loop on a few long synthetic samples."""

import contextlib
import json
import re
import tempfile
from pathlib import Path

from corpus_tasks.engine.files import clone, replacing, write_atomically
from corpus_tasks.engine.hashing import hash_file
from corpus_tasks.engine.stat_index import Tree
from corpus_tasks.errors import CorpusError, Exit
from corpus_tasks.media.tools import PACKAGES, require_tools
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.tasks import app
from corpus_tasks.tasks.init import init
from corpus_tasks.workspace.samples import OUR_FILES
from synthetic import (
    Audio,
    BrokenAudio,
    BrokenSlice,
    Builder,
    Damaged,
    Matroska,
    Options,
    Recipe,
    Remux,
    Span,
    SyntheticError,
    Truncated,
    Video,
)

_MARKER = "demo.json"
_OPTIONS = Options(seconds=600)
_PLAIN = Matroska((Video(), Audio()))
_CAPTIONED = Matroska((Video(captions=Span(130, 140)), Audio()))

_SAMPLES: dict[str, Recipe] = {
    "Broken slice.mkv": Damaged(_PLAIN, (BrokenSlice(at=412),)),
    "Broken audio.mkv": Damaged(_PLAIN, (BrokenAudio(at=287),)),
    "Captions, then damage.mkv": Damaged(_CAPTIONED, (BrokenSlice(at=521),)),
    "Cut off.mkv": Damaged(_PLAIN, (Truncated(),)),
    "Recordings/Broadcast.ts": Remux(_PLAIN, "ts"),
    "Recordings/Camera.mp4": Remux(_PLAIN, "mp4"),
}

_STEPS = (
    (),
    ("synth:hdr10-cc",),
    ("accept",),
    ("snapshot",),
    ("regress", "--corpus", "reduced"),
    ("compare",),
    ("check",),
    ("report",),
)


def demo(layout: Layout, terminal: Terminal) -> int:
    _refuse_a_users_workspace(layout)
    require_tools(*PACKAGES)
    terminal.say(f"Making {len(_SAMPLES)} samples of ten minutes each in {layout.full}/")
    _fill(layout)
    for _ in init(layout):
        pass
    for words in _STEPS:
        terminal.say(f"\n$ {' '.join(('doit', *words))}")
        if code := app.main(layout.root, words, {}, layout.root):
            return code
    return Exit.FINE


def _refuse_a_users_workspace(layout: Layout) -> None:
    """Raise unless the folder is new, or every sample in it is the demo's own and unchanged."""
    if ours := _digests_marked(layout):
        names = set(Tree(layout.full).files) - OUR_FILES
        is_free = all(name in _SAMPLES and hash_file(layout.full / name) in ours for name in names)
    else:
        is_free = all(name.startswith(".corpus/") for name in Tree(layout.root).files)
    if not is_free or layout.full.is_symlink():
        raise CorpusError(
            f"{layout.root} holds files that the demo did not make, so it was left alone. "
            "Run `corpus-tasks demo` on a new folder, or set CORPUS_DIR to one."
        )


def _digests_marked(layout: Layout) -> list[str]:
    """Return the hashes that the demo's marker lists, or none if the marker is not its own."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        digests: list[str] = json.loads((layout.root / _MARKER).read_bytes())
        if all(re.fullmatch("[0-9a-f]{64}", digest) for digest in digests):
            return digests
    return []


def _fill(layout: Layout) -> None:
    with tempfile.TemporaryDirectory() as cache:
        builder = Builder(Path(cache))
        missing = [name for name in _SAMPLES if not (layout.full / name).exists()]
        try:
            built = {name: builder.build(_SAMPLES[name], _OPTIONS) for name in missing}
        except SyntheticError as error:
            raise CorpusError(str(error)) from error
        files = (built.get(name, layout.full / name) for name in _SAMPLES)
        write_atomically(layout.root / _MARKER, json.dumps([*map(hash_file, files)]).encode())
        for name, file in built.items():
            with replacing(layout.full / name) as partial:
                clone(file, partial)
