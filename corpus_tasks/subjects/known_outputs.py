"""Caches fingerprints by content. Most of a new build's outputs are what the old one wrote."""

from collections.abc import Callable
from pathlib import Path

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.fingerprint.sameness import hash_without_chance
from corpus_tasks.model.catalog import render
from corpus_tasks.model.outputs import Media
from corpus_tasks.subjects.reading_code import source_key

_MEASURING_CODE = ("media/fingerprint", "model/outputs.py", "model/series.py")
# Only excerpts of a large file are decoded, which costs less than reading it whole.
_MOST_BYTES = 32 << 20
_NAME = "media.json"


def measure_once(
    cache: RawCache, input_digest: str, measure: Callable[[Path], Media | None], output: Path
) -> Media | None:
    """Return the output's fingerprint, from the cache if this input has led to it before."""
    if output.stat().st_size > _MOST_BYTES:
        return measure(output)
    key = key_of(source_key(*_MEASURING_CODE), input_digest, hash_without_chance(output))
    if known := cache.small_file(key, _NAME):
        return Media.model_validate_json(known)
    if media := measure(output):
        cache.keep_files(key, {_NAME: render(media)})
    return media
