"""Calls from many jobs gather into batches, and no more jobs work at once than there are turns."""

import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tasks.engine.executor import InThisProcess
from corpus_tasks.engine.scheduler import holding, in_batch
from corpus_tasks.errors import Unavailable
from corpus_tasks.model.layout import Layout
from corpus_tasks.workspace.jobs import Enough, Job, JobRunner, Journal


def run(works, turns=1, **options):
    jobs = [Job(str(place), 1, work) for place, work in enumerate(works)]
    JobRunner(
        InThisProcess(), journal := Journal(), Layout(Path(tempfile.gettempdir())), turns
    ).run("do", jobs, **options)
    assert not journal.problems


def batches_of(count, outcome=1, **options):
    batches = []

    def work(items):
        batches.append(items)
        return [outcome] * len(items)

    run([lambda at=at: in_batch("", at, 1, work) for at in range(count)], **options)
    return batches


def test_batches_are_large_unless_the_first_results_are_urgent():
    assert [*map(len, batches_of(50))] == [32, 18]
    assert batches_of(50, in_order=True) == [
        [0, 1, 2],
        [*range(3, 15)],
        [*range(15, 47)],
        [47, 48, 49],
    ]


def test_batches_that_fail_are_soon_given_up():
    assert [*map(len, batches_of(100, outcome=None))] == [32, 8, 2]


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from("ab"), max_size=3), max_size=40), st.integers(1, 4))
def test_each_call_gets_its_own_outcome_within_the_turns(calls, turns):
    working, lock, done = threading.Semaphore(turns), threading.Semaphore(), []

    def take_a_turn():
        assert working.acquire(blocking=False)
        threading.Event().wait(0.0005)
        working.release()

    def work(items):
        take_a_turn()
        assert len({kind for kind, _ in items}) == 1
        return items

    def job(place, kinds):
        for kind in kinds:
            take_a_turn()
            with holding(lock if place % 3 == 0 else threading.Semaphore()):
                assert in_batch(kind, (kind, place), 1, work) in (None, (kind, place))
        done.append(place)

    run([lambda each=each: job(*each) for each in enumerate(calls)], turns)
    assert sorted(done) == [*range(len(calls))]


def test_those_that_wait_for_a_batch_end_with_the_run():
    went_on = []

    def wait():
        went_on.append(in_batch("", 0, 1, list))

    def ending_with(error):
        def end():
            raise error

        return [wait, wait, end, wait]

    run(ending_with(Enough()))
    with pytest.raises(Unavailable):
        run(ending_with(Unavailable("gone")))
    assert not went_on
