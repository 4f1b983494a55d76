"""A real Dask scheduler with two worker processes, on loopback."""

import io
import os
import signal
import socket
import time

import pytest

from appearance_models import SegmentSettings
from appearance_models.errors import InputError
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.inspection.prior import build_prior
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime import cluster as clusters
from appearance_models.runtime.cluster import cluster_executor
from appearance_models.runtime.executors import local_executor
from appearance_models.runtime.progress import finish
from appearance_models.samples.torso import sample_case
from appearance_models.segmentation.export import SegmentJob, segment_all
from appearance_models.segmentation.settings import TrainingSettings
from appearance_models.segmentation.training import train

distributed = pytest.importorskip("distributed", reason="needs Dask: install the extra 'cluster'")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as started:
        yield started


@pytest.fixture(scope="module")
def local():
    with local_executor(2) as executor:
        yield executor


def test_training_and_prior_building_give_the_local_files(cluster, local):
    def files(executor):
        cases, file = [sample_case(index, 7.0) for index in range(3)], io.BytesIO()
        MODEL_FORMAT.write(
            finish(train(cases, ["left kidney"], TrainingSettings(control_points=60, effort=0.01), executor)), file
        )
        PRIOR_FORMAT.write(finish(build_prior(cases[:2], ["liver"], PriorSettings(vertices=300), executor)), file)
        return file.getvalue()

    with cluster_executor(cluster.scheduler_address) as executor:
        assert files(executor) == files(local)


def test_a_batch_survives_a_killed_worker_and_gives_the_local_files(
    cluster, local, small_model, small_cohort, tmp_path
):
    def kill_one(progress):
        if progress.done == 1:
            os.kill(cluster.workers[0].pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    job, victim = SegmentJob(small_model, SegmentSettings()), cluster.workers[0].pid
    with cluster_executor(cluster.scheduler_address) as executor:
        remote = finish(segment_all(job, small_cohort, tmp_path / "remote", executor=executor), kill_one)
    assert remote == finish(segment_all(job, small_cohort, tmp_path / "local", executor=local))
    assert all(each.files for each in remote) and cluster.workers[0].pid != victim


def test_a_workers_refusal_reaches_the_user(command, cluster, tmp_path):
    for folder in ("images", "labels"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.nrrd").touch()
    outcome = command("train", tmp_path, "-o", tmp_path / "a.aam", "--scheduler", cluster.scheduler_address, "--json")
    assert outcome.status == 2 and "a.nrrd: is truncated" in outcome.data["error"]


def test_an_address_where_nothing_answers_is_named(command, small_cohort, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECTION_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        outcome = command("train", small_cohort, "-o", tmp_path / "a.aam", "--scheduler", address)
    assert outcome.status == 2 and f"{address}: no Dask scheduler answers" in outcome.err


@pytest.fixture
def small_cluster(monkeypatch):
    monkeypatch.setattr(clusters, "_WORKER_SECONDS", 1)
    monkeypatch.setattr(clusters, "_CONNECTION_SECONDS", 2)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as started:
        yield started


def test_a_cluster_without_the_package_is_named(small_cluster, monkeypatch):
    monkeypatch.setattr(clusters, "_PACKAGE", "absent_package")
    with (
        pytest.raises(InputError, match="is not installed for the scheduler, tcp"),
        cluster_executor(small_cluster.scheduler_address),
    ):
        pass


def test_workers_that_leave_or_never_come_are_not_waited_for(small_cluster):
    with (
        pytest.raises(InputError, match="has had no worker"),
        cluster_executor(small_cluster.scheduler_address) as executor,
    ):
        small_cluster.sync(small_cluster.workers[0].close)
        list(executor.map(abs, [1, 2]))
    with pytest.raises(InputError, match="has had no worker"), cluster_executor(small_cluster.scheduler_address):
        pass


def test_a_scheduler_that_stops_is_named(small_cluster):
    with (
        pytest.raises(InputError, match="scheduler has stopped"),
        cluster_executor(small_cluster.scheduler_address) as executor,
    ):
        results = executor.map(time.sleep, [0.5] * 20)
        next(results)
        small_cluster.close()
        list(results)
