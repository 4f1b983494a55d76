"""Per-subject work on a Dask cluster, which says so when the cluster cannot do it."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from ..errors import InputError

_CONNECTION_SECONDS = 10
_WORKER_SECONDS = 30.0  # How long a scheduler may be without workers.
_PACKAGE = __name__.partition(".")[0]


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """The workers of a Dask scheduler. It gives the work of one that dies to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("a scheduler needs Dask. Install this package with its extra 'cluster'.") from error
    try:
        client = Client(address, set_as_default=False, timeout=_CONNECTION_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there. Start one, or correct the address.") from error
    finished, deserted = threading.Event(), threading.Event()
    idle = f"{address}: the Dask scheduler has had no worker for {_WORKER_SECONDS:g} seconds. Start one."
    with client:
        try:
            _check_package(client, address, idle)
            threading.Thread(target=_watch, args=(client, finished, deserted), daemon=True).start()
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise BrokenExecutor from error
        except InputError:
            raise
        except Exception as error:  # Dask tells of a lost scheduler in many ways.
            if deserted.is_set():
                raise InputError(idle) from error
            if not _answers(client):
                raise InputError(
                    f"{address}: the Dask scheduler has stopped. Start it, and repeat the command."
                ) from error
            raise
        finally:
            finished.set()


def _check_package(client: Any, address: str, idle: str) -> None:
    """The scheduler unpacks the tasks too, so it needs the package as the workers do."""
    try:
        client.wait_for_workers(1, _WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(idle) from error
    found = {"the scheduler": client.run_on_scheduler(find_spec, _PACKAGE)} | client.run(find_spec, _PACKAGE)
    if lacking := [name for name, spec in found.items() if spec is None]:
        raise InputError(
            f"{address}: {_PACKAGE} is not installed for {', '.join(lacking)}. Install it for the Dask scheduler and "
            "every worker."
        )


def _watch(client: Any, finished: threading.Event, deserted: threading.Event) -> None:
    """Close the client, which cancels its work, once the workers have been gone for long."""
    last = time.monotonic()
    with suppress(Exception):  # The work itself notices a lost scheduler.
        while not finished.wait(_WORKER_SECONDS / 10):
            if client.nthreads():
                last = time.monotonic()
            elif time.monotonic() - last > _WORKER_SECONDS:
                deserted.set()
                client.close()
                return


def _answers(client: Any) -> bool:
    with suppress(Exception):
        return (
            client.status == "running"
            and client.sync(client.scheduler.identity, callback_timeout=_CONNECTION_SECONDS) is not None
        )
    return False
