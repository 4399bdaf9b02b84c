"""Steps share the cores that no job needs, and no more."""

import threading
import time

import pytest

from corpus_tasks.engine.executor import InThisProcess
from corpus_tasks.engine.launcher import Step
from corpus_tasks.engine.side_by_side import side_by_side
from corpus_tasks.engine.supervision import Limits, Scope
from corpus_tasks.errors import Incomplete
from corpus_tasks.model.layout import Layout
from corpus_tasks.workspace.jobs import Job, JobRunner, Journal

STEPS = [Step(str(number), ()) for number in range(4)]


@pytest.mark.parametrize(("threads", "other_jobs"), [(1, 0), (2, 0), (2, 1), (4, 5)])
def test_the_last_job_gets_every_thread_and_no_more(tmp_path, threads, other_jobs):
    together, used, codes, journal = threading.Barrier(threads), set(), [], Journal()

    def run(step, limits):
        used.add(threading.get_ident())
        together.wait(timeout=60)
        return int(step.name)

    jobs = [Job("long", 2, lambda: codes.extend(side_by_side(run, Limits(60), STEPS)))]
    jobs += [Job("short", 1, lambda: None)] * other_jobs
    JobRunner(InThisProcess(), journal, Layout(tmp_path), threads).run("test", jobs)
    assert (codes, len(used), journal.problems) == ([0, 1, 2, 3], threads, [])


def test_a_failure_ends_the_step_beside_it_and_starts_no_other():
    together, started = threading.Barrier(2), []

    def run(step, limits):
        started.append(step.name)
        together.wait(timeout=60)
        while step.name == "0":
            limits.enforce()
            time.sleep(0.01)
        raise Incomplete("the disk is full")

    with Scope(idle_cores=1).entered(), pytest.raises(Incomplete, match="disk"):
        side_by_side(run, Limits(60), STEPS)
    assert sorted(started) == ["0", "1"]
