"""From a scan to segments: the start, the global model, a model per structure, and the learnt labelling."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..aam.search import Fit, Iteration, detection_score, score_fit, search
from ..aam.shape import Instance
from ..cohort.modality import Modality
from ..errors import NotFoundError
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from ..runtime.progress import Progress, Steps
from .caveats import Caveats
from .classifier import on_grid, shape_probability, share_out
from .confidence import DOUBTFUL, expected_dice
from .location import Location, locate
from .mirroring import unsure_sides
from .model import AppearanceModel
from .preparing import check_channels, prepared
from .settings import SegmentSettings

_ADVICE = "Check that the scan shows the same anatomy, in the same kind of image, as the model was trained on."


@dataclass(frozen=True, eq=False)
class Fitting:
    """What the appearance models found."""

    location: Location
    iterations: tuple[Iteration, ...]  # of the global search, from its start
    overall: Fit
    structures: tuple[Fit, ...]
    detection_score: (
        float  # see `search.detection_score`; up to half of it is lost where the parts do not bear the fit out
    )
    modality: Modality  # the scan's

    def warps(self, model: AppearanceModel, stage: str) -> list[Warp]:
        """For each structure, the map of its mean shape into the scan after a stage."""
        aam = model.aam
        if stage in ("start", "global"):
            instance = self.iterations[0 if stage == "start" else -1].instance
            return [aam.overall.shape.warp(instance)] * len(aam.local)
        return [each.shape.warp(fit.instance) for each, fit in zip(aam.local, self.structures, strict=True)]


@dataclass(frozen=True, eq=False)
class Result:
    """Segments on the scan's own grid, one per label of the model. Confidences run from 0 to 1."""

    fitting: Fitting
    segmentation: Segmentation
    probabilities: tuple[Volume, ...]  # each on a box of the scan's grid
    confidences: tuple[float, ...]
    caveats: Caveats = field(default_factory=Caveats)

    @property
    def confidence(self) -> float:
        return float(np.mean(self.confidences))

    @property
    def doubtful(self) -> list[str]:
        """The names of the structures that someone should look at."""
        pairs = zip(self.segmentation.segments, self.confidences, strict=True)
        return [segment.label.name for segment, confidence in pairs if confidence < DOUBTFUL]


def segment(
    model: AppearanceModel, scan: Volume, settings: SegmentSettings | None = None, location: Location | None = None
) -> Steps[Result]:
    """Raises `NotFoundError`. A `location`, perhaps with pinned parts, replaces the search for the parts."""
    check_channels(model, scan)
    settings, is_guided = settings or SegmentSettings(), location is not None
    yield Progress("Finding the parts", 0, 3)
    pyramid = prepared(model, scan, settings.modality)
    location = location or locate(model, pyramid, settings.start)
    yield Progress("Fitting the models", 1, 3)
    fitting = fit_models(model, pyramid, location, Modality.of(scan, settings.modality))
    unsure = () if is_guided else unsure_sides(model, pyramid, fitting.overall.instance.pose, fitting.detection_score)
    require_found(model, fitting)
    yield Progress("Labelling", 2, 3)
    result = _label(model, pyramid.scan, fitting, settings.stage, scan.grid)
    caveats = Caveats.of(model, scan, result.segmentation.segments, fitting.warps(model, "structures"), unsure)
    even_odds = tuple(each / 2 if index in unsure else each for index, each in enumerate(result.confidences))
    return replace(result, confidences=even_odds, caveats=caveats)


def find(model: AppearanceModel, scan: Volume, settings: SegmentSettings | None = None) -> Location:
    """The parts, once the appearance models have confirmed that the structures are there. Raises `NotFoundError`."""
    settings = settings or SegmentSettings()
    pyramid = prepared(model, scan, settings.modality)
    location = locate(model, pyramid, settings.start)
    require_found(model, fit_models(model, pyramid, location, Modality.of(scan, settings.modality)))
    return location


def fit_models(model: AppearanceModel, scan: Pyramid, location: Location, modality: Modality) -> Fitting:
    """The global search and each structure's, however badly they match."""
    aam, start = model.aam, start_of(location)
    near = aam.surroundings(scan, start)
    iterations = tuple(search(aam.overall, near, start))
    overall = score_fit(aam.overall, near, iterations[-1])
    fits = tuple(aam.fit_structures(near, overall.instance))
    places = aam.overall.shape.warp(overall.instance)(model.parts.points)
    support = model.parts.support(location.candidates, places, scan.scan.grid.contains(places))
    evidence = detection_score(overall, fits) * float(np.interp(support, [0, 0.85], [0.5, 1]))
    return Fitting(location, iterations, overall, fits, evidence, modality)


def start_of(location: Location) -> Instance:
    if location.instance is None:
        raise NotFoundError(f"Too few of the model's parts are in the scan. {_ADVICE}")
    return location.instance


def require_found(model: AppearanceModel, fitting: Fitting) -> None:
    usual = model.usual
    matches_well = fitting.detection_score >= usual.detection_score.below(2)
    if conflict := fitting.modality.conflict(model.modality, matches_well, same_units=False):
        raise NotFoundError(f"The {conflict} {_ADVICE}")
    if fitting.detection_score < usual.least_detection_score:
        raise NotFoundError(
            f"The best match has a similarity of {fitting.detection_score:.2f}, where the training scans have about "
            f"{usual.detection_score.median:.2f}. {_ADVICE}"
        )


def _label(model: AppearanceModel, view: Volume, fitting: Fitting, stage: str, grid: Grid) -> Result:
    """The result after a stage. `view` is the scan without its padding, and `grid` the scan's whole grid."""
    usual, warps = model.usual, fitting.warps(model, stage)
    if stage == "labels":
        placement = model.aam.placement(fitting.overall.instance, [each.instance for each in fitting.structures])
        classified = model.classifier.classify(view, placement)
        probabilities = tuple(on_grid(each, view.grid) for each in classified)
        qualities = [expected_dice(each.array) for each in classified]
    else:
        probabilities = tuple(shape_probability(*pair, view.grid) for pair in zip(model.structures, warps, strict=True))
        qualities = [each.median for each in usual.overlaps]
    segments = share_out(model.labels, probabilities, view.grid, model.classifier.overlapping)

    confidences = []
    for index, (structure, found) in enumerate(zip(model.structures, segments, strict=True)):
        fitted = model.aam.local[index].shape.warp(fitting.structures[index].instance)
        plausibility = min(
            usual.detection_score.plausibility(fitting.detection_score),
            usual.similarities[index].plausibility(fitting.structures[index].similarity),
            usual.overlaps[index].plausibility(structure.overlap(fitted, found)),
            float(np.interp(view.grid.contains(fitted(structure.hull)).mean(), [0.2, 0.7], [0, 1])),
        )
        confidences.append(qualities[index] * plausibility)
    return Result(fitting, Segmentation(segments, grid), probabilities, tuple(confidences))
