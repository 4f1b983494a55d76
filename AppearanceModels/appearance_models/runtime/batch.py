"""The one way to work through many cases: past bad ones, resuming, and never replacing a person's work.

Beside the results lies a hidden record for each case, with digests of what went in and of the files that came out.
"""

import hashlib
import json
import os
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol

from ..errors import InputError, NotFoundError
from ..io.atomic import replacing, writing_to
from ..io.file_names import can_be_named
from ..io.tables import write_csv
from .digests import digest
from .progress import Progress, Steps

EDITED, NOT_FOUND, FAILED = "edited", "not found", "failed"
RESULTS, REPLACED = "results.csv", "replaced"
_LONGEST_NAME = 255  # Bytes, on the usual file systems.


class BatchJob(Protocol):
    """A dataclass of what is the same for every case. A case is anything that has a `name`."""

    @property
    def words(self) -> tuple[str, str]:
        """The stage, and the status of a finished case."""

    def outputs(self, case: Any, folder: Path) -> list[Path]:
        """Every file that the case might have in the folder."""

    def load(self, case: Any) -> Any: ...

    def run(self, case: Any, loaded: Any, folder: Path) -> dict[str, Any]:
        """Write the case's files, and return a summary that JSON can hold."""


@dataclass(frozen=True)
class Outcome:
    """What became of one case. `files` maps the names of its files, within the folder, to their digests."""

    name: str
    status: str
    message: str = ""
    summary: dict[str, Any] | None = None
    files: dict[str, str] = field(default_factory=dict)
    inputs: str = ""
    resumed: bool = False


def run_batch(
    job: BatchJob, cases: Sequence[Any], folder: Path | None, executor: Executor | None = None
) -> Steps[list[Outcome]]:
    """A case is done again unless its inputs and files are unchanged. One with a file that someone else wrote is left.

    Workers only compute. This process alone writes, so that stopping it leaves no partial file. Without a `folder`,
    nothing is kept.
    """
    yield Progress(job.words[0], 0, len(cases))
    refusals, outcomes = [_unnameable(job, case) for case in cases], []
    usable = [case for case, refusal in zip(cases, refusals, strict=True) if not refusal]
    tasks = [(case, _earlier(job, case, folder) if folder else None) for case in usable]
    results = (executor.map if executor else map)(partial(_work, _Shared(job, digest(job))), tasks)
    for case, refusal in zip(cases, refusals, strict=True):
        outcome, contents = (refusal, {}) if refusal else next(results)
        if folder and not (refusal or outcome.resumed):
            outcome = _store(job, case, outcome, contents, folder)
        outcomes.append(outcome)
        yield Progress(job.words[0], len(outcomes), len(cases))
    return outcomes


def write_table(path: Path, outcomes: Sequence[Outcome], cells: Callable[[Any], Mapping[str, object]]) -> None:
    """A row for every case, with the `cells` of its summary unless its files are no longer the summary's."""
    rows = [cells(each.summary) if each.summary and each.status != EDITED else {} for each in outcomes]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [
        [each.name, each.status, *map(row.get, columns), each.message] for each, row in zip(outcomes, rows, strict=True)
    ]
    write_csv(path, ["case", "status", *columns, "message"], lines)


def worst_first(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """By their summaries' ``score``, after the cases that have none."""
    return sorted(outcomes, key=lambda each: (each.summary["score"] if each.summary else -1, each.name))


@dataclass(frozen=True)
class _Shared:
    job: BatchJob = field(compare=False)
    digest: str


@lru_cache(maxsize=1)
def _first_copy(shared: _Shared) -> BatchJob:
    """A worker gets a new copy of the job with each case. Its first copy has what was worked out on the way."""
    return shared.job


def _work(shared: _Shared, task: tuple[Any, Outcome | None]) -> tuple[Outcome, dict[str, bytes]]:
    job, (case, earlier) = _first_copy(shared), task
    if earlier and earlier.status == EDITED:
        return earlier, {}
    try:
        inputs = digest(shared.digest, loaded := job.load(case))
        if earlier and earlier.inputs == inputs:
            return earlier, {}
        with tempfile.TemporaryDirectory() as scratch:
            summary, paths = job.run(case, loaded, Path(scratch)), job.outputs(case, Path(scratch))
            contents = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths if path.exists()}
    except InputError as error:
        return Outcome(case.name, FAILED, str(error)), {}
    except NotFoundError as error:
        return Outcome(case.name, NOT_FOUND, str(error), inputs=inputs), {}
    files = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    return Outcome(case.name, job.words[1], "", summary, files, inputs), contents


def _unnameable(job: BatchJob, case: Any) -> Outcome | None:
    """The failure of a case whose files cannot have their names on this system."""
    names = [f"{case.name}.json", *(part for path in job.outputs(case, Path()) for part in path.parts)]
    if not all(map(can_be_named, names)):
        return Outcome(case.name, FAILED, "its files cannot be named in the system's encoding. Use a UTF-8 locale.")
    if max(len(os.fsencode(name)) for name in names) > _LONGEST_NAME:
        return Outcome(case.name, FAILED, "its name is too long for a file's. Choose a shorter one.")
    return None


def _earlier(job: BatchJob, case: Any, folder: Path) -> Outcome | None:
    """The outcome that the folder already holds: an earlier run's whose files are intact, or a person's."""
    record, present = _record(folder, case.name), _present(job, case, folder)
    if edited := [name for name, content in present.items() if content != record.files.get(name)]:
        message = f"{edited[0]} was edited, or is not this program's, so it is kept. Delete it to have it made again."
        return Outcome(case.name, EDITED, message, record.summary, present, resumed=True)
    return replace(record, resumed=True) if present == record.files else None


def _store(job: BatchJob, case: Any, outcome: Outcome, contents: Mapping[str, bytes], folder: Path) -> Outcome:
    """A result of ours that nothing replaces is set aside, so that it is not taken for this run's."""
    if (meanwhile := _earlier(job, case, folder)) and meanwhile.status == EDITED:
        return meanwhile
    for name in _present(job, case, folder).keys() - contents.keys():
        with replacing(folder / REPLACED / name) as scratch:
            (folder / name).replace(scratch)
    for name, data in {**contents, f".records/{case.name}.json": json.dumps(asdict(outcome)).encode()}.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(data)
    return outcome


def _present(job: BatchJob, case: Any, folder: Path) -> dict[str, str]:
    with writing_to(folder):
        paths = filter(Path.is_file, job.outputs(case, folder))
        return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def _record(folder: Path, name: str) -> Outcome:
    with suppress(OSError, ValueError, TypeError):
        return Outcome(**json.loads((folder / ".records" / f"{name}.json").read_bytes()))
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(folder / ".records" / f"{name}.record") as archive:
        return Outcome(name, FAILED, files=json.loads(archive.read("manifest.json"))["content"]["files"])  # 0.1.0's.
    return Outcome(name, FAILED)
