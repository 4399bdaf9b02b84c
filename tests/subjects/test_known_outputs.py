"""An output is measured once, though a muxer never writes the same bytes twice."""

import subprocess

from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.fingerprint.measuring import Measurer
from corpus_tasks.media.fingerprint.sameness import hash_without_chance
from corpus_tasks.subjects.known_outputs import measure_once
from synthetic import FIXTURES


def remux(source, target, *options):
    fixed = ("--disable-track-statistics-tags", *options)
    subprocess.run(["mkvmerge", "-q", "-o", target, *fixed, source], check=True)
    return target


def test_only_what_a_muxer_draws_at_random_is_left_out(media, tmp_path):
    source, cache, measured = media(FIXTURES["avi"].recipe), RawCache(tmp_path / "raw"), []

    def measure(path):
        measured.append(path.name)
        return Measurer(source).measure(path)

    # One id in 256 is a byte shorter, which moves all that follows.
    tries = ([remux(source, tmp_path / name) for name in ("first", "again")] for _ in range(9))
    first, again = next(pair for pair in tries if len({*map(hash_without_chance, pair)}) == 1)
    assert again.read_bytes() != first.read_bytes()
    german = remux(source, tmp_path / "german", "--language", "1:de")
    seen = [measure_once(cache, "input", measure, path) for path in (first, again, german)]
    assert seen[1] == seen[0] == Measurer(source).measure(again) != seen[2]
    measure_once(cache, "another input", measure, again)
    assert measured == ["first", "german", "again"]

    content, hashes = first.read_bytes(), set()
    places = range(len(content) // 2, len(content), len(content) // 40)
    for at in places:
        again.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        hashes.add(hash_without_chance(again))
    assert len(hashes - {hash_without_chance(first)}) == len(places)
