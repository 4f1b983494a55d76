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


def started(job):
    process = subprocess.Popen(
        [sys.executable, *worker.ARGUMENTS],
        cwd=worker.WORKING_FOLDER,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    )
    process.stdin.write(job.greeting.encode("ascii"))
    return process


def reports_of(job):
    """The output is handed over byte by byte, as a pipe may cut it anywhere."""
    with started(job) as process:
        output = process.stdout.read()
        process.wait()
    return [report for byte in output for report in job.progress(bytes([byte]))]


def test_progress_and_result_come_back_from_spawned_processes():
    job = worker.WorkerJob(partial(tasks.squares, [2, 3]))
    assert reports_of(job) == [Progress("Squaring 平方", done, 2) for done in range(3)]
    squares, processes = zip(*job.result(), strict=True)
    assert squares == (4, 9)
    assert not any(map(psutil.pid_exists, processes))
    job.close()
    assert not job.folder.exists()


@pytest.mark.parametrize(
    ("error", "seen"),
    [(InputError("坏 file"), InputError), (NotFoundError("blank"), NotFoundError), (KeyError(), worker.WorkerError)],
)
def test_failures_are_raised_in_the_caller(error, seen):
    job = worker.WorkerJob(partial(tasks.failure, error))
    reports_of(job)
    with pytest.raises(seen) as caught:
        job.result()
    assert str(caught.value) == str(error)


def test_cancel_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "out" / "model.aam"
    path.parent.mkdir()
    path.write_text("earlier")
    job = worker.WorkerJob(partial(tasks.endless_writing, path))
    with started(job) as process:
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
