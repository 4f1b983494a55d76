"""The Python interface. SimpleITK images and VTK models go in and come out, all in LPS millimetres.

Wherever an image is taken, the path of a file is too. Bad input raises `InputError`.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from .cohort.objects import Channels, Cohort, Image, Labels, cases_from, scan_from, segmentation_from
from .cohort.structures import structure_in
from .formats.aam import MODEL_FORMAT
from .formats.mpam import PRIOR_FORMAT
from .imaging.affine import transform
from .imaging.segmentation import Segmentation
from .imaging.sitk_images import to_image
from .imaging.volume import Volume
from .inspection import prior as priors
from .inspection.findings import Finding, Verdict
from .inspection.inspecting import Assessed, Model, assess
from .inspection.maps import Inspection
from .inspection.prior import Prior
from .inspection.repair import repair
from .io.placement import to_shown
from .io.seg_nrrd import encode_segments
from .io.surface_writing import with_maps
from .io.writing import write_segmentation
from .prior import search, tuning
from .prior.profiles import Feature
from .prior.settings import PriorSettings
from .reports import prior_export, triage
from .runtime.progress import Progress, finish
from .samples.torso import SPACING, sample_case, with_leak
from .segmentation import segmenting, training
from .segmentation.export import Measurement, measurements
from .segmentation.model import AppearanceModel
from .segmentation.settings import SegmentSettings, TrainingSettings
from .settings import ScanSettings

Reporter = Callable[[Progress], object]


@dataclass(frozen=True, eq=False)
class Segmented:
    """`labels` lies on the scan's grid and carries the names and colours. `probabilities` are cropped, by name."""

    labels: sitk.Image
    confidence: float
    structures: tuple[Measurement, ...]
    probabilities: dict[str, sitk.Image]


@dataclass(frozen=True, eq=False)
class Inspected:
    """A verdict on each of the `structures`, whose lowest expected Dice is the `score`, and the findings, worst first.

    `surface` has the point arrays ``Suspicion`` (0 to 1) and ``Distance`` (mm outward to the probable boundary).
    """

    score: float
    structures: tuple[Verdict, ...]
    regions: tuple[Finding, ...]
    remark: str
    _assessed: Assessed = field(repr=False)

    @cached_property
    def surface(self) -> vtkPolyData:
        shown = Inspection.of(self._assessed)
        mesh = (
            shown.surface.moved(to_shown(self._assessed.segmentation.grid)).to_polydata()
            if shown.surface
            else vtkPolyData()
        )
        return with_maps(mesh, {"Suspicion": shown.suspicion, "Distance": shown.distance})


def train(
    cohort: Cohort,
    labels: str | Sequence[str] = (),
    settings: TrainingSettings | None = None,
    *,
    names: Mapping[int, str] | None = None,
    earlier: AppearanceModel | None = None,
    executor: Executor | None = None,
    progress: Reporter | None = None,
) -> AppearanceModel:
    """Learn to segment the structures in `labels`, by default all.

    `cohort` is a path, or pairs of a scan and its segmentation, in whose label maps `names` name the values. An
    `earlier` model of some of its cases saves most of the work.
    """
    steps = training.train(cases_from(cohort, names), _listed(labels), settings, executor, earlier=earlier)
    return finish(steps, progress)


def segment(model: AppearanceModel, image: Channels, settings: SegmentSettings | None = None) -> Segmented:
    """`image` may be a list of channels. Raises `NotFoundError` if the structures are not in the scan."""
    scan = scan_from(image, channels=model.channels)
    result = finish(segmenting.segment(model, scan, settings))
    maps = zip(model.labels, result.probabilities, strict=True)
    probabilities = {
        label.name: to_image(volume.moved(to_shown(scan.grid))) for label, volume in maps if volume.array.size
    }
    return Segmented(encode_segments(result.segmentation), result.confidence, measurements(result), probabilities)


def locate(model: AppearanceModel, image: Channels) -> vtkPolyData:
    """The parts that are seen, with the point arrays ``Part`` (from 1) and ``Score``. Raises `NotFoundError`."""
    scan = scan_from(image, channels=model.channels)
    match = segmenting.find(model, scan).match
    points, vertices, parts = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_to_vtk(transform(to_shown(scan.grid), match.points[match.seen]), deep=True))
    vertices.InsertNextCell(points.GetNumberOfPoints(), range(points.GetNumberOfPoints()))
    parts.SetPoints(points)
    parts.SetVerts(vertices)
    return with_maps(parts, {"Score": match.scores[match.seen], "Part": np.flatnonzero(match.seen) + 1})


def build_prior(
    cohort: Cohort,
    labels: str | Sequence[str] = (),
    settings: PriorSettings | None = None,
    *,
    names: Mapping[int, str] | None = None,
    feature: Feature | None = None,
    executor: Executor | None = None,
    progress: Reporter | None = None,
) -> Prior:
    """Learn the boundary of the union of `labels`, by default the usual ones. `feature` replaces the profiles."""
    cases = cases_from(cohort, names)
    return finish(priors.build_prior(cases, _listed(labels), settings, executor, feature), progress)


def mode_map(prior: Prior) -> vtkPolyData:
    """The reference, with the point arrays ``Mode`` (an index into ``prior.modes``), each mode, ``Disagreement``."""
    return with_maps(prior.reference.to_polydata(), prior_export.surface_maps(prior))


def inspect(
    prior: Model, image: Channels, segmentation: Labels, labels: str | Sequence[str] = (), *, modality: str = "auto"
) -> Inspected:
    """Judge a model's structures, by default all, or a prior's, which `labels` may name the segments of.

    Another kind of scan raises `NotFoundError`.
    """
    assessed = _assessed(prior, scan_from(image, channels=prior.channels), segmentation, labels, modality)
    findings, remark = (
        tuple(each for _, each, _ in assessed.findings),
        assessed.result.remark if assessed.result else "",
    )
    return Inspected(min(each.score for each in assessed.verdicts), assessed.verdicts, findings, remark, assessed)


def refine(
    prior: Model,
    image: Channels,
    segmentation: Labels,
    labels: str | Sequence[str] = (),
    region: int | None = None,
    *,
    modality: str = "auto",
) -> sitk.Image:
    """The whole segmentation, mended, on the scan's grid. `region` is the index of the one finding to mend."""
    scan = scan_from(image, channels=prior.channels)
    repaired = repair(prior, scan, _assessed(prior, scan, segmentation, labels, modality), region)
    return encode_segments(Segmentation(repaired.segments, scan.grid))


def audit(
    cohort: Cohort,
    labels: str | Sequence[str] = (),
    *,
    names: Mapping[int, str] | None = None,
    modality: str = "auto",
    executor: Executor | None = None,
    progress: Reporter | None = None,
) -> list[dict[str, Any]]:
    """Judge a cohort's segmentations by each other. Each case, worst first, is as in the command's JSON."""
    steps = triage.audit(cases_from(cohort, names), _listed(labels), ScanSettings(modality=modality).modality, executor)
    return [
        {"name": each.name, "status": each.status, "message": each.message, "score": None} | (each.summary or {})
        for each in finish(steps, progress)
    ]


def load_model(path: str | os.PathLike[str]) -> AppearanceModel:
    """Open an ``.aam`` file."""
    return MODEL_FORMAT.load(Path(path))


def load_prior(path: str | os.PathLike[str]) -> Prior:
    """Open an ``.mpam`` file."""
    return PRIOR_FORMAT.load(Path(path))


def save(value: AppearanceModel | Prior | sitk.Image, path: str | os.PathLike[str]) -> None:
    """Write a model, a prior or a label image. A failure leaves the earlier file intact."""
    if isinstance(value, AppearanceModel):
        MODEL_FORMAT.save(value, Path(path))
    elif isinstance(value, Prior):
        PRIOR_FORMAT.save(value, Path(path))
    else:
        write_segmentation(segmentation_from(value), Path(path))


def sample(index: int, spacing: float = SPACING, leak: bool = False) -> tuple[sitk.Image, sitk.Image]:
    """A synthetic CT scan, and the labels of its liver and kidneys. With `leak`, the liver's label is wrong."""
    scan, segmentation = sample_case(index, spacing).load()
    return to_image(scan), encode_segments(with_leak(segmentation) if leak else segmentation)


def tune(prior: Prior, *, executor: Executor | None = None, progress: Reporter | None = None) -> Prior:
    """The prior with its ``tuning``: the held-out boundary error over J and beta. An automatic J follows from it."""
    return finish(tuning.tune(prior, executor), progress)


def find_boundary(
    prior: Prior, image: Image, segmentation: Labels, labels: str | Sequence[str] = (), *, modality: str = "auto"
) -> vtkPolyData:
    """The outline's surface, moved to where the prior's modes find the boundary.

    Its point arrays are ``Displacement`` (mm moved outward) and ``Likelihood`` (a log ratio, where it started).
    """
    scan = scan_from(image)
    drawn = structure_in(segmentation_from(segmentation, scan.grid), prior.protocol.members, _listed(labels))
    fit = search.find_boundary(
        prior, search.SearchStart.of(prior, scan, drawn, ScanSettings(modality=modality).modality)
    )
    return with_maps(fit.surface.to_polydata(), {"Displacement": fit.displacement, "Likelihood": fit.likelihood})


def export(prior: Prior, folder: str | os.PathLike[str]) -> list[Path]:
    """Write the prior's surface, tables and figures, and a page with them all. Returns the files, the page first."""
    return finish(prior_export.export(prior, Path(folder)))


def _listed(labels: str | Iterable[str]) -> list[str]:
    return [labels] if isinstance(labels, str) else [str(label) for label in labels]


def _assessed(model: Model, scan: Volume, drawn: Labels, labels: str | Sequence[str], modality: str) -> Assessed:
    said = ScanSettings(modality=modality).modality
    return assess(model, scan, segmentation_from(drawn, scan.grid), _listed(labels), said)
