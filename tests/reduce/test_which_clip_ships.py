"""The choice among offered, cut and whole files, with a subject that is a function."""

import subprocess
from dataclasses import replace

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.media.chapters import chapter_moments
from corpus_tasks.media.cutting import cut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.methods import Method
from corpus_tasks.model.rules import NO_RULES
from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.model.windows import Window
from corpus_tasks.reduce.reduction import ExistingClip, Request, reduce_sample
from corpus_tasks.reduce.trial import Cut
from corpus_tasks.shrinking import runner_of
from corpus_tasks.stages.entries import observe_entry
from tests.films import add_film


def has_fault(path):
    return b"FAULT-late" in path.read_bytes()


@pytest.fixture
def film(workspace):
    return HashedFile.of(add_film(workspace, "film.mkv", "late"), "film.mkv")


def offer(film, start, end):
    path, windows = film.path.with_name(f"{start}-{end}"), (Window(start, end),)
    cut(film.path, take_inventory(film.path), Method.SPLICE, windows, path)
    return ExistingClip(HashedFile.of(path, film.name), Cut(Method.EXISTING))


def reduced(film, function, **more):
    folder = film.path.parent / "work"
    folder.mkdir()
    runner = runner_of(function, folder)
    entry = observe_entry(runner, film.name, film, fresh=True)
    request = Request(film, entry, NO_RULES, ReduceSettings(), "", folder / "clip")
    return reduce_sample(runner, replace(request, **more))


def test_the_first_offer_that_passes_ships_after_a_replay_and_no_search(film):
    failing, passing, smaller = offer(film, 0, 2), offer(film, 5, 11), offer(film, 9, 10)
    reduction = reduced(film, has_fault, offers=(failing, passing, smaller))
    assert reduction.clip == passing.file
    assert reduction.entry.subject_runs == 3
    assert "earlier clip fails the gate" in reduction.entry.notes[0]


def test_with_no_passing_offer_a_clip_is_cut(film):
    reduction = reduced(film, has_fault, offers=(offer(film, 0, 2),))
    assert (reduction.entry.gate, has_fault(reduction.clip.path)) == ("exact", True)
    assert reduction.clip.size < film.size / 2


@pytest.mark.parametrize(("start", "end", "stays"), [(3, 11, False), (9, 9.5, True)])
def test_a_search_replaces_the_clip_to_beat_only_by_a_smaller_one(film, start, end, stays):
    held = offer(film, start, end)
    reduction = reduced(film, has_fault, to_beat=held, settings=ReduceSettings(min_seconds=3))
    assert (reduction.clip == held.file) is stays


def test_where_no_clip_matches_the_sample_ships_whole_with_the_reason(film):
    reduction = reduced(film, lambda path: path.stat().st_size >= film.size)
    assert (reduction.clip, reduction.entry.decision) == (film, "kept-full")
    assert "the clip lacks the detection True" in reduction.entry.reason


def test_a_winner_that_does_otherwise_on_its_replay_is_recorded_as_flaky(film):
    seen = set()

    def only_the_first_time(path):
        is_new = (content := path.read_bytes()) not in seen
        seen.add(content)
        return is_new

    reduction = reduced(film, only_the_first_time)
    assert (reduction.entry.flaky, reduction.entry.unstable) == (
        ("True",),
        (("detection: True", 1),),
    )


def test_a_bug_in_the_number_of_chapters_keeps_a_moment_of_each(tmp_path):
    lines = (f"[CHAPTER]\nTIMEBASE=1/1\nSTART={n}\nEND={n + 1}\ntitle={n}\n" for n in range(30))
    (tmp_path / "meta").write_text(";FFMETADATA1\n" + "".join(lines))
    sound = ["-f", "lavfi", "-i", "anoisesrc=d=30:r=22050", "-i", "meta", "-map_chapters", "1"]
    subprocess.run(["ffmpeg", "-v", "error", *sound, "book.m4b"], cwd=tmp_path, check=True)
    book = HashedFile.of(tmp_path / "book.m4b", "book.m4b")
    reduction = reduced(book, lambda path: len(chapter_moments(path)) == 30)
    assert reduction.entry.gate == "exact"
    assert reduction.clip.size < book.size / 4
