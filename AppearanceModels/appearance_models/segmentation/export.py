"""A segmentation result as files and as figures."""

from dataclasses import dataclass
from pathlib import Path

from ..io.file_names import file_name, stem_of
from ..io.writing import write_segmentation, write_volume
from .model import AppearanceModel
from .segmenting import Result


@dataclass(frozen=True)
class Measurement:
    """One structure of a result. A `doubtful` one should be looked at."""

    name: str
    value: int
    volume_ml: float
    confidence: float
    doubtful: bool


def measurements(result: Result) -> tuple[Measurement, ...]:
    return tuple(
        Measurement(
            each.label.name, each.label.value, each.volume / 1000, confidence, each.label.name in result.doubtful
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
            write_volume(probability, path)
    write_segmentation(result.segmentation, paths[0])
