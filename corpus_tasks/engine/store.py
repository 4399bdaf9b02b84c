"""The store, which keeps the results of earlier runs in SQLite and commits each change at once.

All of it can be worked out again, so a damaged store is dropped, and a damaged row is ignored.
SQLite notices only damage to its structure, so each row that is believed carries a checksum.
"""

import atexit
import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from corpus_tasks.errors import StoreDamaged, Unavailable

_FILE_NAME = "store-1.sqlite"
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS digests (name BLOB PRIMARY KEY, signed TEXT, seal INT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS written (
    name BLOB, digest TEXT, PRIMARY KEY (name, digest)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS results (
    stage TEXT, name BLOB, key TEXT, current INT, output TEXT, seal INT, value BLOB,
    UNIQUE (stage, name, key));
CREATE INDEX IF NOT EXISTS by_output ON results (output);
"""
_RETIRE = "UPDATE results SET current = 0 WHERE stage = ? AND name = ?"
# The statements here are fixed, so one that fails or breaks a constraint has met damage too.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")
_RESERVE_BYTES = 1 << 18
FORGOTTEN = "forgotten"


class Result(NamedTuple):
    """One stored result of a stage for one name."""

    key: str  # stands for everything that it depends on
    value: bytes
    output: str = ""  # the hash of the file that goes with it


class Store:
    """The database of results, file hashes and written files. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / _FILE_NAME
        self._guard = threading.RLock()
        _keep_reserve(folder / "ballast")
        self._database = sqlite3.connect(self._file, check_same_thread=False, timeout=60)
        with self._transaction() as database:
            database.executescript(_SCHEMA)

    def close(self) -> None:
        with self._guard:
            self._database.close()

    def require_sound(self) -> None:
        """Read the whole database, and drop it and raise `StoreDamaged` if it is damaged."""
        with self._transaction() as database:
            if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError

    def current(self, stage: str) -> dict[str, Result]:
        """Return each name's current result in this stage."""
        return self._results("stage = ? AND current", stage)

    def latest(self, stage: str, name: str) -> Result | None:
        found = self._results("stage = ? AND name = ? AND current", stage, os.fsencode(name))
        return found.get(name)

    def recall(self, stage: str, name: str, key: str) -> Result | None:
        """Return the result with this key, however old, so that undoing a change costs nothing."""
        found = self._results("stage = ? AND name = ? AND key = ?", stage, os.fsencode(name), key)
        return found.get(name)

    def with_output(self, stage: str, digest: str) -> list[Result]:
        """Return results of any age and any name that go with the file that has this hash."""
        query = "SELECT name, key, seal, value FROM results WHERE stage = ? AND output = ?"
        return [
            Result(key, value, digest)
            for name, key, seal, value in self._rows(query, stage, digest)
            if _checksum(name, digest, value) == seal
        ]

    def commit(self, stage: str, name: str, result: Result, *, current: bool = True) -> None:
        """Save a result. Without `current`, only `recall` and `with_output` find it."""
        place = (stage, os.fsencode(name))
        seal = _checksum(place[1], result.output, result.value)
        row = (*place, result.key, current, result.output, seal, result.value)
        with self._transaction() as database:
            if current:
                database.execute(_RETIRE, place)
            database.execute("REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def retire(self, stage: str, names: Iterable[str]) -> None:
        """Leave these names with no current result. Their results can still be recalled."""
        self._change(_RETIRE, [(stage, os.fsencode(name)) for name in names])

    def forget(self, stage: str, name: str | None = None) -> None:
        """Drop the old results of a stage or of one name, and mark the current as `FORGOTTEN`."""
        where = "stage = ?" if name is None else "stage = ? AND name = ?"
        values = (stage,) if name is None else (stage, os.fsencode(name))
        with self._transaction() as database:
            database.execute(f"DELETE FROM results WHERE {where} AND NOT current", values)
            database.execute(f"UPDATE results SET key = ? WHERE {where}", (FORGOTTEN, *values))

    def delete(self, stage: str, name: str) -> None:
        """Delete every result of this name in this stage."""
        query = "DELETE FROM results WHERE stage = ? AND name = ?"
        self._change(query, [(stage, os.fsencode(name))])

    def hashes(self, prefix: str) -> dict[str, str]:
        """Return "SIGNATURE HASH" for each file whose name starts with `prefix`."""
        start = os.fsencode(prefix)
        return self._hashes("name >= ? AND name < ?", start, start + b"\xff\xff")

    def hash_of(self, name: str) -> str:
        return self._hashes("name = ?", os.fsencode(name)).get(name, "")

    def save_hash(self, name: str, signature: str, digest: str) -> None:
        place, signed = os.fsencode(name), f"{signature} {digest}"
        row = (place, signed, _checksum(place, signed))
        self._change("REPLACE INTO digests VALUES (?, ?, ?)", [row])

    def wrote(self, name: str, digest: str) -> bool:
        """Return whether this program ever wrote these bytes at this place."""
        query = "SELECT 1 FROM written WHERE name = ? AND digest = ?"
        return bool(self._rows(query, os.fsencode(name), digest))

    def save_written(self, name: str, digest: str) -> None:
        self._change("REPLACE INTO written VALUES (?, ?)", [(os.fsencode(name), digest)])

    def _results(self, condition: str, *values: object) -> dict[str, Result]:
        query = f"SELECT name, key, output, seal, value FROM results WHERE {condition}"
        return {
            os.fsdecode(name): Result(key, value, output)
            for name, key, output, seal, value in self._rows(query, *values)
            if isinstance(key, str) and _checksum(name, output, value) == seal
        }

    def _hashes(self, condition: str, *values: object) -> dict[str, str]:
        rows = self._rows(f"SELECT name, signed, seal FROM digests WHERE {condition}", *values)
        return {
            os.fsdecode(name): signed
            for name, signed, seal in rows
            if _checksum(name, signed) == seal
        }

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    def _change(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._transaction() as database:
            database.executemany(statement, rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._guard, self._database:
                yield self._database
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if not self._is_damage(error):
                raise Unavailable(
                    f"cannot use {self._file}: {error}. Free some space on its disk, "
                    "or check its permissions."
                ) from error
            for part in self._file.parent.glob(f"{self._file.name}*"):
                part.unlink(missing_ok=True)
            raise StoreDamaged(f"{self._file} was damaged, and has been dropped.") from error

    def _is_damage(self, error: Exception) -> bool:
        if not (name := getattr(error, "sqlite_errorname", "")):
            return not isinstance(error, sqlite3.ProgrammingError)  # The text cannot be decoded.
        # One byte of the header can call a file read-only.
        return name.startswith(_DAMAGE) or (
            name == "SQLITE_READONLY" and os.access(self._file, os.W_OK)
        )


def open_store(folder: Path) -> Store:
    """Return the store in `folder`, or a temporary copy of it if the folder cannot be written."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return Store(folder)
    copy = Path(tempfile.mkdtemp(prefix="corpus-tasks-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    for name in (_FILE_NAME, f"{_FILE_NAME}-wal"):
        with suppress(OSError):
            shutil.copyfile(folder / name, copy / name)
    return Store(copy)


def _keep_reserve(reserve: Path) -> None:
    """Keep a file that reserves some disk space, and delete it when the disk is full.

    SQLite needs room even to read, and `gc` must work on a full disk.
    """
    with suppress(OSError):
        free = shutil.disk_usage(reserve.parent).free
        if free < _RESERVE_BYTES:
            reserve.unlink()
        elif free > 4 * _RESERVE_BYTES and not reserve.exists():
            reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # Zeros could be compressed away.


def _checksum(name: bytes, text: str, value: bytes = b"") -> int:
    try:
        return crc32(value, crc32(text.encode(), crc32(name)))
    except (TypeError, AttributeError):  # Damage can change a column's type.
        return -(1 << 64)
