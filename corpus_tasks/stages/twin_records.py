"""Knows which twin stands for each sample, and whether that still holds. It makes no twin."""

from typing import TYPE_CHECKING

from corpus_tasks.engine.hashing import hash_bytes, key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.model.catalog import ClipEntry, parse, render_entry
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.twin_names import RECIPE_SUFFIX
from corpus_tasks.model.value import Value
from corpus_tasks.reduce.gate import Difference
from corpus_tasks.stages.stage import key_from
from corpus_tasks.stages.twin_folder import TwinFolder
from corpus_tasks.subjects.build_spec import KEY_REASONS
from corpus_tasks.subjects.reading_code import source_key

if TYPE_CHECKING:
    from corpus_tasks.stages.clips import Clips

STAGE = "twin"
# These say, in order, what a change in each part of a key means.
REASONS = (
    "the sample changed",
    *KEY_REASONS,
    "the sample's entry changed",
    "its rules, its sidecars or the reduce settings changed",
    "twins are made differently",
)

_CODE = ("twins", "reduce/gate.py", "model/differences.py", "../synthetic")


class TwinRecord(Value):
    """What came of making one sample's twin. It is private, and kept only in the store."""

    source_blake3: str
    twin: str | None = None  # its name in twins/
    recipe: str = ""
    grade: str = ""
    reason: str | None = None  # why there is no twin
    runs: int = 0

    @classmethod
    def of(cls, result: Result) -> "TwinRecord":
        return parse(cls, result.value, STAGE)


class TwinRecords:
    """The last record of each sample, and the keys that tell which of them are current."""

    def __init__(self, clips: "Clips") -> None:
        self._clips, self._workspace = clips, clips.workspace
        self.read_anew()

    def read_anew(self) -> None:
        """Take in what has been written to twins/ and to the store."""
        self.folder = TwinFolder(self._workspace)
        self.results = self._workspace.store.current(STAGE)
        self._by_key = {result.key: result for result in self.results.values()}

    def key(self, name: str) -> str:
        """Return the key of a sample whose entry is current. A renamed sample keeps its key."""
        entry = self._clips.catalog.entry(name)
        return key_from(
            entry.blake3,
            *self._workspace.builds.reference.key_parts,
            key_of(Observation.of(entry).model_dump()),
            self._clips.rules_key(name),
            source_key(*_CODE),
        )

    def with_key(self, key: str) -> Result | None:
        """Return any sample's last result with this key, if its files are intact."""
        found = self._by_key.get(key)
        return None if found is None or self.damage(found) else found

    def damage(self, result: Result) -> str:
        """Return what is wrong with the files of this result, or "" if nothing is."""
        record = TwinRecord.of(result)
        if not record.twin:
            return ""
        workspace = self._workspace
        for what, name, wanted in (
            ("twin", record.twin, result.output),
            ("recipe", record.twin + RECIPE_SUFFIX, hash_bytes(record.recipe.encode())),
        ):
            if (found := workspace.file_cache.digest(workspace.layout.twins / name)) != wanted:
                return f"its {what} {'was changed' if found else 'is missing'}"
        return ""

    def current(self, name: str) -> TwinRecord | None:
        """Return this sample's record, if it holds for its content, its rules and the build."""
        result = self._clips.catalog.is_current(name) and self.with_key(self.key(name))
        return TwinRecord.of(result) if result else None

    def last_twin(self, name: str) -> str:
        """Return the name of the twin that this sample last had, if any, even if it is stale."""
        last = self.results.get(name)
        known = TwinRecord.of(last) if last else self._clips.last_catalog.get(name)
        return (known.twin if known else None) or ""

    def added_to(self, entry: ClipEntry) -> ClipEntry:
        """Return the entry with its current twin or the reason, or with neither if none is used."""
        twin, reason = self._twin_or_reason(entry) if self._are_used else (None, None)
        return entry.model_copy(update={"twin": twin, "twin_reason": reason})

    def added_to_text(self, text: bytes) -> bytes:
        """Return the same for a rendered entry, which is parsed only if it could change."""
        if not (self._are_used or b'"twin' in text):
            return text
        return render_entry(self.added_to(parse(ClipEntry, text, STAGE)))

    @property
    def _are_used(self) -> bool:
        return bool(self.results or self.folder.files)

    def _twin_or_reason(self, entry: ClipEntry) -> tuple[str | None, str | None]:
        if record := self.current(entry.file):
            return record.twin, record.reason
        if entry.file in self.results and self._workspace.samples.all_names:
            return None, "it is out of date. `doit twin` renews it."
        # Without the store or the samples, the last catalog is all that is known.
        last = self._clips.last_catalog.get(entry.file)
        if last and self._still_holds(last, entry):
            return last.twin, last.twin_reason
        return None, "it is not made yet. `doit twin` makes it."

    def _still_holds(self, last: ClipEntry, entry: ClipEntry) -> bool:
        now = (entry.source_blake3, entry.rules_key, self._workspace.builds.reference.build.id)
        return (
            (last.source_blake3, last.rules_key, last.build) == now
            and not Difference.between(last, entry)
            and (last.twin in self.folder.files or bool(last.twin_reason))
        )
