"""The folder of results. It holds all that a worklist needs to resume, and nothing is written anywhere else."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cohort.files import LAYOUTS, FileCase
from ..cohort.finding import cohort_files, find_scans, read_cohort
from ..cohort.folders import entries
from ..errors import InputError
from ..io.atomic import refuse_overwriting, replacing
from ..io.file_names import SLICER_SEGMENTATION

CHECKING, LABELLING = "checking", "labelling"
PLAN, RECORD, VOLUMES, COHORT, LEARNT = "worklist.json", "decisions.csv", "volumes.csv", "accepted.csv", "learnt.aam"
FINAL, DRAFTS, PROPOSALS, INNER = "accepted", "drafts", "proposals", ".worklist"
OWN = (PLAN, RECORD, VOLUMES, COHORT, LEARNT, FINAL, DRAFTS, PROPOSALS)
_VERSION = 1


@dataclass(frozen=True)
class WorkFolder:
    """`job` is `CHECKING` or `LABELLING`. Without `segmentations`, they are those of the cohort `scans`."""

    path: Path
    job: str
    scans: Path
    segmentations: Path | None

    @classmethod
    def open(cls, job: str, scans: Path, segmentations: Path | None = None, path: Path | None = None) -> "WorkFolder":
        """Nothing is written yet. To resume, the folder of results may stand in for the `scans`."""
        scans, segmentations = scans.absolute(), segmentations and segmentations.absolute()
        path = scans if (scans / PLAN).is_file() else (path or usual_folder(job, scans)).absolute()
        if not (path / PLAN).is_file():
            if taken := next((name for name in OWN if (path / name).exists()), None):
                raise InputError(
                    f"{path}: holds {taken}, which is not from a worklist. Choose another folder of results."
                )
            return cls(path, job, scans, segmentations)
        earlier = cls.planned(path)
        if earlier.job != job:
            raise InputError(
                f"{path}: holds the results of {earlier.job}, not of {job}. Choose another folder for them."
            )
        if path == scans:
            return earlier
        for before, now in ((earlier.scans, scans), (earlier.segmentations or earlier.scans, segmentations)):
            if now and before.exists() and before.resolve() != now.resolve():
                raise InputError(f"{path}: holds the results of {before}. Choose another folder for those of {now}.")
        return cls(path, job, scans, segmentations or earlier.segmentations)

    @classmethod
    def planned(cls, path: Path) -> "WorkFolder":
        """Its inputs may have moved along with it, or else have stayed where they were."""

        def found(places: list[str]) -> Path | None:
            paths = [Path(os.path.normpath(path / each)) for each in places]
            return next((each for each in paths if each.exists()), paths[-1] if paths else None)

        if not (path / PLAN).is_file():
            raise InputError(f"{path}: holds no {PLAN}. Choose the folder where the results are now.")
        plan = read_json(path / PLAN)
        try:
            if plan["version"] > _VERSION:
                raise InputError(f"{path / PLAN}: has the newer version {plan['version']}. Update AppearanceModels.")
            return cls(path, plan["job"], found(plan["scans"]) or path, found(plan["segmentations"]))
        except (LookupError, TypeError) as error:
            raise InputError(f"{path / PLAN}: is damaged. Restore it from a copy.") from error

    def cases(self, channels: int = 1) -> list[FileCase]:
        """Each with the segmentation that it came with, if any."""
        if self.scans.is_file() and not self.segmentations:
            with suppress(InputError):
                return read_cohort(self.scans, channels)
        for folder in filter(None, (self.scans, self.segmentations)):
            if not folder.exists():
                raise InputError(f"{folder}: does not exist. Choose the folder where it is now.")
        inside = entries(self.scans) if self.scans.is_dir() else []
        own = (each for _, name in LAYOUTS for each in inside if each.name.lower() == name)
        cases = find_scans(self.scans, self.segmentations or next(own, None), channels)
        if self.job == CHECKING and not any(case.segmentation for case in cases):
            raise InputError(
                f"{self.scans}: no scan has a segmentation of the same name. Choose the folder of the segmentations."
            )
        return cases

    def begin(self) -> None:
        inputs = [
            each
            for source in filter(None, (self.scans, self.segmentations))
            for each in (source, *cohort_files(source))
        ]
        refuse_overwriting([self.path, *(self.path / name for name in OWN)], inputs)
        places = {"scans": self._places(self.scans), "segmentations": self._places(self.segmentations)}
        write_json(self.path / PLAN, {"version": _VERSION, "job": self.job} | places)

    def file(self, kind: str, case: str) -> Path:
        """A case's segmentation in one of the subfolders."""
        return self.path / kind / f"{case}{SLICER_SEGMENTATION}"

    def relative(self, path: Path) -> str:
        """As seen from this folder, unless it lies on another drive."""
        with suppress(ValueError):
            return Path(os.path.relpath(path, self.path)).as_posix()
        return str(path)

    def _places(self, path: Path | None) -> list[str]:
        return [self.relative(path), str(path)] if path else []


def usual_folder(job: str, scans: Path) -> Path:
    """Beside the scans."""
    scans = Path(os.path.normpath(scans.absolute()))
    return scans.parent / f"{scans.name}-{'checked' if job == CHECKING else 'labelled'}"


def stamp(path: Path | None) -> str:
    """Changes when a file is written again. Empty if there is none."""
    with suppress(OSError, ValueError):
        if path:
            return f"{path.parent.name}/{path.name} {(status := path.stat()).st_size} {status.st_mtime_ns}"
    return ""


def read_json(path: Path) -> Any:
    """An empty record if the file is missing or damaged."""
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return {}


def write_json(path: Path, content: object) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1), encoding="utf-8")
