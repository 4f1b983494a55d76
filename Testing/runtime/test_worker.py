import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil
import pytest

from appearance_models.errors import InputError, NotFoundError
from appearance_models.runtime import worker
from appearance_models.runtime.progress import Progress
from runtime import tasks


@pytest.fixture(autouse=True)
def awkward_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "dossier à 临时").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "dossier à 临时"))


@pytest.fixture
def process():
    with subprocess.Popen(
        [sys.executable, *worker.ARGUMENTS],
        cwd=worker.WORKING_FOLDER,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as started:
        yield started


def reports_of(job, process):
    """The output is handed over byte by byte, as a pipe may cut it anywhere."""
    process.stdin.write(job.greeting.encode("ascii"))
    reports = []
    while not job.done and (byte := process.stdout.read(1)):
        reports += job.progress(byte)
    return reports


def test_progress_and_result_come_back_from_spawned_processes(process):
    job = worker.WorkerJob(partial(tasks.squares, [2, 3]))
    assert reports_of(job, process) == [Progress("Squaring 平方", done, 2) for done in range(3)]
    squares, processes = zip(*job.result(), strict=True)
    assert squares == (4, 9)
    assert not any(map(psutil.pid_exists, processes))
    job.close()
    assert not job.folder.exists()


@pytest.mark.parametrize(
    ("error", "seen"),
    [(InputError("坏 file"), InputError), (NotFoundError("blank"), NotFoundError), (KeyError(), worker.WorkerError)],
)
def test_failures_are_raised_in_the_caller(error, seen, process):
    job = worker.WorkerJob(partial(tasks.failure, error))
    reports_of(job, process)
    with pytest.raises(seen) as caught:
        job.result()
    assert str(caught.value) == str(error)


def test_one_process_does_job_after_job_and_keeps_the_last_model(process):
    shelf, first, second, answers = worker.Shelf((tasks.Counter,)), tasks.Counter(), tasks.Counter(), []
    for counter in (first, first, second, first):
        reports_of(worker.WorkerJob(partial(tasks.failure, InputError()), shelf), process)
        reports_of(job := worker.WorkerJob(partial(tasks.count, counter), shelf), process)
        answers.append(job.result())
    uses, processes = zip(*answers, strict=True)
    assert (uses, len(set(processes))) == ((1, 2, 1, 1), 1)
    process.stdin.close()
    assert process.wait(60) == 0
    assert not job.folder.exists()


def test_cancel_leaves_the_earlier_file_and_nothing_else(tmp_path, process):
    path = tmp_path / "out" / "model.aam"
    path.parent.mkdir()
    path.write_text("earlier")
    job = worker.WorkerJob(partial(tasks.endless_writing, path))
    process.stdin.write(job.greeting.encode("ascii"))
    while not job.progress(process.stdout.readline()):
        assert process.poll() is None
    children = psutil.Process(process.pid).children(recursive=True)
    process.stdin.close()
    process.wait(60)
    _, left = psutil.wait_procs(children, 5)
    assert children
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in left)
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "earlier")
    assert not job.folder.exists()
