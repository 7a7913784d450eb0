import os
import sys
import time

import psutil
import pytest

import evidstat as es
from evidstat.core import forks
from support import llr_frame, quiet

pytestmark = [quiet, pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")]


def shared(work, count=6):
    """The fork takes the last task before this process starts."""
    return forks.shared_with_a_fork(work, range(count), True, lambda: time.sleep(0.3))


def test_both_processes_work_and_the_outputs_keep_their_order():
    outputs = list(shared(lambda task: [(task, os.getpid()), (-task, os.getpid())]))
    assert [task for task, _ in outputs] == [sign * task for task in range(6) for sign in (1, -1)]
    assert outputs[0][1] == os.getpid() != outputs[-1][1]


def test_the_tasks_of_a_fork_that_dies_are_done_here():
    parent = os.getpid()
    assert list(shared(lambda task: [task if os.getpid() == parent else os._exit(1)])) == list(
        range(6)
    )


def test_an_error_in_the_forks_task_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        list(shared(lambda task: [1 / (5 - task)]))


def test_no_fork_outlives_an_error():
    before = psutil.Process().children()
    with pytest.raises(ZeroDivisionError):
        list(shared(lambda task: [time.sleep(60) if task else 1 / 0]))
    assert psutil.Process().children() == before


@pytest.mark.renders
def test_a_fork_changes_no_file_of_a_report(here, monkeypatch):
    monkeypatch.setattr(forks, "is_safe_to_fork", lambda: True)
    started, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: started.append(1) or fork())
    for jobs in (1, 2):
        es.calibrate(llr_frame(), folds=3, bootstrap=20, jobs=jobs, out=str(jobs))
        assert len(started) == {1: 0, 2: 3}[jobs]
    files = [file for file in (here / "1").rglob("*.*") if file.suffix in (".svg", ".csv", ".txt")]
    assert len(files) > 10
    for file in [*files, here / "1" / "results.json"]:
        assert file.read_bytes() == (here / "2" / file.relative_to(here / "1")).read_bytes()
