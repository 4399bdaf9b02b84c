"""corpus-tasks keeps a corpus of troublesome media files small, and checks builds against it.

These names are the Python API. Each is imported on first use, so that the command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from corpus_tasks.api import Checked, Corpus, Updated, open_corpus
    from corpus_tasks.engine.launcher import Step, View
    from corpus_tasks.engine.raw import RawOutput
    from corpus_tasks.errors import CorpusError, Incomplete
    from corpus_tasks.model.observation import Findings, Observation
    from corpus_tasks.model.settings import SubjectSettings
    from corpus_tasks.shrinking import shrink
    from corpus_tasks.subjects.subject import OwnPart, Subject

__all__ = [
    "Checked", "Corpus", "CorpusError", "Findings", "Incomplete", "Observation", "OwnPart",
    "RawOutput", "Step", "Subject", "SubjectSettings", "Updated", "View", "open_corpus", "shrink",
]  # fmt: skip

_MODULES = {
    "errors": "CorpusError Incomplete",
    "model.observation": "Findings Observation",
    "model.settings": "SubjectSettings",
    "engine.launcher": "Step View",
    "engine.raw": "RawOutput",
    "subjects.subject": "OwnPart Subject",
    "shrinking": "shrink",
    "api": "Checked Corpus Updated open_corpus",
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
