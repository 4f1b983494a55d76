"""Segmenting many scans into a folder: past bad cases, and resuming without redoing finished ones.

Beside the results lies a hidden record for each case, with digests of what went in and of the files that came out. A
case is kept only if all of them still match.
"""

import hashlib
import io
import math
import tempfile
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

from .. import __version__
from ..errors import InputError, NotFoundError
from ..formats.archive import Format
from ..imaging.volume import Volume
from ..io.atomic import refuse_overwriting, replacing, writing_to
from ..io.file_names import SLICER_SEGMENTATION
from ..io.reading import read_scan
from ..io.tables import write_csv
from ..io.writing import check_writable
from ..segmentation.export import Measurement, measurements, result_paths, write_result
from ..segmentation.model import MODEL_FORMAT, AppearanceModel
from ..segmentation.segmenting import segment
from ..segmentation.settings import SegmentSettings
from .progress import Progress, Steps, finish

SEGMENTED, NOT_FOUND, FAILED = "segmented", "not found", "failed"
TABLE = "results.csv"
REPLACED = "replaced"
_STAGE = "Segmenting"


@dataclass(frozen=True)
class Outcome:
    """What became of one case. `files` maps the names of its files, within the folder, to their digests."""

    name: str
    status: str
    message: str = ""
    confidence: float | None = None
    structures: tuple[Measurement, ...] = ()
    resumed: bool = False
    inputs: str = ""
    files: dict[str, str] = field(default_factory=dict)

    @property
    def doubtful(self) -> list[str]:
        return [each.name for each in self.structures if each.doubtful]


@dataclass(frozen=True)
class _Job:
    """What is the same for every case. `digest` stands for all of it."""

    model: AppearanceModel = field(compare=False)
    settings: SegmentSettings
    suffix: str
    probabilities: bool
    digest: str

    def paths(self, folder: Path, name: str) -> list[Path]:
        return result_paths(self.model, folder / f"{name}{self.suffix}", self.probabilities)


@dataclass(frozen=True)
class _Task:
    """`earlier` is the outcome of an earlier run whose files are intact."""

    name: str
    scan: Path
    earlier: Outcome | None


_RECORD = Format("batch record", 1, Outcome)


def segment_all(
    model: AppearanceModel,
    scans: Mapping[str, Path],
    folder: Path,
    settings: SegmentSettings | None = None,
    suffix: str = SLICER_SEGMENTATION,
    probabilities: bool = False,
    executor: Executor | None = None,
) -> Steps[tuple[Outcome, ...]]:
    """Write ``NAME + suffix`` for each of `scans`, as `find_scans` gives them, and the table ``results.csv``.

    Workers only compute. This process alone writes, so that stopping it leaves no partial file.
    """
    settings, content = settings or SegmentSettings(), io.BytesIO()
    MODEL_FORMAT.write(model, content)
    digest = _digest(content.getbuffer(), repr((__version__, settings, suffix, probabilities)).encode())
    job = _Job(model, settings, suffix, probabilities, digest)
    check_writable(folder / f"NAME{suffix}")
    refuse_overwriting([folder, *(path for name in scans for path in job.paths(folder, name))], scans.values())
    with writing_to(folder):
        _record_path(folder, "").parent.mkdir(parents=True, exist_ok=True)

    yield Progress(_STAGE, 0, len(scans))
    tasks = [_Task(name, scan, _intact_record(folder, name)) for name, scan in scans.items()]
    outcomes = []
    for outcome, contents in (executor.map if executor else map)(partial(_work, job), tasks):
        if not outcome.resumed:
            _store(outcome, contents, job, folder)
        outcomes.append(outcome)
        yield Progress(_STAGE, len(outcomes), len(scans))
    _write_table(folder / TABLE, model, outcomes)
    return tuple(outcomes)


def _work(job: _Job, task: _Task) -> tuple[Outcome, dict[str, bytes]]:
    """The outcome, and the content of each of its files."""
    try:
        scan = read_scan(task.scan)
        inputs = _digest(
            job.digest.encode(), repr(scan.grid.shape).encode(), scan.grid.affine.tobytes(), scan.array.data
        )
        if task.earlier and task.earlier.inputs == inputs:
            return replace(task.earlier, resumed=True), {}
        outcome, contents = _segmented(job, task.name, scan)
    except InputError as error:
        return Outcome(task.name, FAILED, str(error)), {}
    return replace(outcome, inputs=inputs, files={name: _digest(data) for name, data in contents.items()}), contents


def _segmented(job: _Job, name: str, scan: Volume) -> tuple[Outcome, dict[str, bytes]]:
    try:
        result = finish(segment(_prepared(job), scan, job.settings))
    except NotFoundError as error:
        return Outcome(name, NOT_FOUND, str(error)), {}
    with tempfile.TemporaryDirectory() as scratch:
        paths = job.paths(Path(scratch), name)
        write_result(result, paths)
        contents = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths if path.exists()}
    return Outcome(name, SEGMENTED, "", result.confidence, measurements(result)), contents


@lru_cache(maxsize=1)
def _prepared(job: _Job) -> AppearanceModel:
    """A worker gets a new copy of the model with each case. Its first copy has the search's updates worked out."""
    return job.model


def _store(outcome: Outcome, contents: Mapping[str, bytes], job: _Job, folder: Path) -> None:
    """No stale file stays where it could be taken for this run's, and none that someone else made is lost."""
    record = _record(folder, outcome.name)
    ours = record.files if record else {}
    for path in result_paths(job.model, job.paths(folder, outcome.name)[0], probabilities=True):
        name, digest = path.relative_to(folder).as_posix(), _file_digest(path)
        with writing_to(path):
            if digest and (digest != ours.get(name) or outcome.status == FAILED):
                _set_aside(path, folder / REPLACED / digest[:8] / name)
            elif digest and name not in contents:
                path.unlink()
    for name, data in contents.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(data)
    _RECORD.save(outcome, _record_path(folder, outcome.name))


def _set_aside(path: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    path.replace(place)


def _intact_record(folder: Path, name: str) -> Outcome | None:
    record = _record(folder, name)
    intact = record and all(_file_digest(folder / file) == digest for file, digest in record.files.items())
    return record if intact else None


def _record(folder: Path, name: str) -> Outcome | None:
    try:
        return _RECORD.load(_record_path(folder, name))
    except InputError:
        return None


def _record_path(folder: Path, name: str) -> Path:
    return folder / ".records" / f"{name}.record"


def _write_table(path: Path, model: AppearanceModel, outcomes: list[Outcome]) -> None:
    header = ["case", "status", "confidence", "doubtful", *(f"{label.name} (ml)" for label in model.labels), "message"]
    rows = [
        [
            *(each.name, each.status, each.confidence, ", ".join(each.doubtful)),
            *([structure.volume_ml for structure in each.structures] or [math.nan] * len(model.labels)),
            each.message,
        ]
        for each in outcomes
    ]
    write_csv(path, header, rows)


def _file_digest(path: Path) -> str | None:
    with writing_to(path):
        return _digest(path.read_bytes()) if path.is_file() else None


def _digest(*parts: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
