"""Results as files and as figures, for one scan or for a batch."""

from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..cohort.finding import FileCase, cohort_files, find_scans
from ..imaging.volume import Volume
from ..io.atomic import refuse_overwriting
from ..io.file_names import SLICER_SEGMENTATION, file_name, stem_of
from ..io.writing import write_segmentation, write_volume
from ..runtime.batch import RESULTS, Outcome, run_batch, write_table
from ..runtime.progress import Steps, finish
from .model import AppearanceModel
from .segmenting import Result, segment
from .settings import SegmentSettings


@dataclass(frozen=True)
class Measurement:
    """One structure of a result. A `doubtful` one should be looked at. The scan cuts a `partial` one."""

    name: str
    value: int
    volume_ml: float
    confidence: float
    doubtful: bool
    partial: bool = False


def measurements(result: Result) -> tuple[Measurement, ...]:
    return tuple(
        Measurement(
            each.label.name,
            each.label.value,
            each.volume / 1000,
            confidence,
            each.label.name in result.doubtful,
            each.label.name in result.caveats.partial,
        )
        for each, confidence in zip(result.segmentation.segments, result.confidences, strict=True)
    )


def result_paths(model: AppearanceModel, output: Path, probabilities: bool) -> list[Path]:
    """The segmentation's file and, if asked for, a probability map for each structure in a folder beside it."""
    folder = output.parent / f"{stem_of(output)}-probabilities"
    maps = [folder / f"{label.value}-{file_name(label.name)}.nrrd" for label in model.labels]
    return [output, *maps] if probabilities else [output]


def write_result(result: Result, paths: list[Path]) -> None:
    """`paths` come from `result_paths`. A structure that lies outside the scan has no probability map."""
    for path, probability in zip(paths[1:], result.probabilities, strict=False):
        if probability.array.size:
            write_volume(probability, path, result.segmentation.grid)
    write_segmentation(result.segmentation, paths[0])


@dataclass(frozen=True)
class SegmentJob:
    """Segmenting, as a `BatchJob`."""

    model: AppearanceModel
    settings: SegmentSettings
    suffix: str = SLICER_SEGMENTATION
    probabilities: bool = False
    words = "Segmenting", "segmented"

    def outputs(self, case: FileCase, folder: Path) -> list[Path]:
        return result_paths(self.model, folder / f"{case.name}{self.suffix}", probabilities=True)

    def load(self, case: FileCase) -> Volume:
        return case.scan()

    def run(self, case: FileCase, scan: Volume, folder: Path) -> dict[str, Any]:
        result = finish(segment(self.model, scan, self.settings))
        write_result(result, self.outputs(case, folder)[: None if self.probabilities else 1])
        return summary_of(result)


def summary_of(result: Result) -> dict[str, Any]:
    figures = {
        "confidence": result.confidence,
        "score": min(result.confidences),
        "doubtful": result.doubtful,
        "remark": result.remark,
    }
    caveats = {key: list(names) for key, names in asdict(result.caveats).items()}
    return figures | caveats | {"structures": [asdict(each) for each in measurements(result)]}


def segment_all(job: SegmentJob, scans: Path, folder: Path, executor: Executor | None = None) -> Steps[list[Outcome]]:
    """Write a file for each scan of a folder or cohort, and the table of results."""

    def cells(summary: dict[str, Any]) -> dict[str, object]:
        volumes = {f"{each['name']} (ml)": each["volume_ml"] for each in summary["structures"]}
        named = {key: ", ".join(summary[key]) for key in ("doubtful", "partial")}
        return {"confidence": summary["confidence"]} | named | volumes

    cases = find_scans(scans, channels=job.model.channels)
    outputs = [path for case in cases for path in job.outputs(case, folder)]
    refuse_overwriting([folder, folder / RESULTS, *outputs], [scans, *cohort_files(scans)])
    outcomes = yield from run_batch(job, cases, folder, executor)
    write_table(folder / RESULTS, outcomes, cells)
    return outcomes
