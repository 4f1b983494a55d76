import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from appearance_models.runtime.executors import local_executor, map_steps
from appearance_models.runtime.progress import finish
from runtime.worker_tasks import linger, surroundings


def wait_for(condition):
    deadline = time.monotonic() + 50
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_without_an_executor_work_is_done_step_by_step():
    done = []
    steps = map_steps(done.append, "abc", "Letters", None)
    assert [next(steps).done, next(steps).done, done] == [0, 1, ["a"]]


def test_workers_have_one_thread_and_results_keep_their_order(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "7")
    with local_executor(2) as executor:
        items, processes, threads = zip(*finish(map_steps(surroundings, range(9), "", executor)), strict=True)
    assert items == tuple(range(9)) and os.getpid() not in processes and set(threads) == {"1"}
    assert os.environ["OPENBLAS_NUM_THREADS"] == "7"


def test_an_interruption_ends_busy_workers(tmp_path):
    with pytest.raises(KeyboardInterrupt), local_executor(1) as executor:
        future = executor.submit(linger, tmp_path / "pid")
        wait_for((tmp_path / "pid").exists)
        raise KeyboardInterrupt
    assert isinstance(future.exception(), BrokenExecutor) and not multiprocessing.active_children()


def test_workers_end_when_their_parent_is_killed(tmp_path):
    script = (
        "import pathlib, sys, worker_tasks; from appearance_models.parallel import local_executor\n"
        "with local_executor(1) as executor: executor.submit(worker_tasks.linger, pathlib.Path(sys.argv[1])).result()"
    )
    command = [sys.executable, "-c", script, tmp_path / "pid"]
    with subprocess.Popen(
        command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        wait_for((tmp_path / "pid").exists)
        parent.kill()
        assert parent.communicate(timeout=30)[0] == b""  # The pipe closes only when the worker is gone too.


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    monkeypatch.setattr("appearance_models.runtime.executors.sys", SimpleNamespace(platform="win32"))
    with local_executor(100) as executor:
        assert executor._max_workers == 61 and executor.submit(abs, -1).result() == 1
