"""The fingerprint of one media file."""

import tempfile
from pathlib import Path

from corpus_tasks.media.fingerprint.header import file_facts, track_facts
from corpus_tasks.media.fingerprint.probing import probe
from corpus_tasks.model.outputs import Media


class Measurer:
    """Measures the outputs that were made from one input."""

    def __init__(self, source: Path) -> None:
        self._source = source

    def measure(self, path: Path) -> Media | None:
        """The fingerprint of a regular file, or None if it is not media."""
        with tempfile.TemporaryDirectory() as folder:
            link = Path(folder, "media")
            link.symlink_to(path.absolute())
            if not (report := probe(link, "%+#1")):
                return None
            return Media.model_validate(file_facts(report) | {"tracks": track_facts(link, report)})
