"""From a scan to segments: the start, the global model, a model per structure, and the learnt labelling."""

from dataclasses import dataclass

import numpy as np

from ..aam.search import Fit, Iteration, judge, presence, search
from ..aam.shape import Instance
from ..cohort.modality import CT, NOT_CT, modality_of
from ..errors import NotFoundError
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from ..runtime.progress import Progress, Steps
from .classifier import on_grid, shape_probability, share_out
from .confidence import DOUBTFUL, expected_dice
from .location import Location, locate
from .model import AppearanceModel
from .settings import SegmentSettings

_ADVICE = "Check that the scan shows the same anatomy, in the same kind of image, as the model was trained on."


@dataclass(frozen=True, eq=False)
class Fitting:
    """What the appearance models found."""

    location: Location
    iterations: tuple[Iteration, ...]  # of the global search, from its start
    overall: Fit
    structures: tuple[Fit, ...]
    presence: float  # see `search.presence`; up to half of it is lost where the parts do not bear the fit out
    modality: str  # the scan's

    def warps(self, model: AppearanceModel, stage: str) -> list[Warp]:
        """For each structure, the map of its mean shape into the scan after a stage."""
        deformable = model.deformable
        if stage in ("start", "global"):
            instance = self.iterations[0 if stage == "start" else -1].instance
            return [deformable.overall.shape.warp(instance)] * len(deformable.local)
        return [each.shape.warp(fit.instance) for each, fit in zip(deformable.local, self.structures, strict=True)]


@dataclass(frozen=True, eq=False)
class Result:
    """Segments on the scan's own grid, one per label of the model. Confidences run from 0 to 1."""

    fitting: Fitting
    segmentation: Segmentation
    probabilities: tuple[Volume, ...]  # each on a box of the scan's grid
    confidences: tuple[float, ...]
    confidence: float

    @property
    def doubtful(self) -> list[str]:
        """The names of the structures that someone should look at."""
        pairs = zip(self.segmentation.segments, self.confidences, strict=True)
        return [segment.label.name for segment, confidence in pairs if confidence < DOUBTFUL]


def segment(
    model: AppearanceModel, scan: Volume, settings: SegmentSettings | None = None, location: Location | None = None
) -> Steps[Result]:
    """Raises `NotFoundError`. A `location`, perhaps with pinned parts, replaces the search for the parts."""
    settings, pyramid = settings or SegmentSettings(), Pyramid.of(scan)
    yield Progress("Finding the parts", 0, 3)
    location = location or locate(model, pyramid, settings.start)
    yield Progress("Fitting the models", 1, 3)
    fitting = fit_models(model, pyramid, location)
    require_found(model, fitting)
    yield Progress("Labelling", 2, 3)
    return _label(model, pyramid.scan, fitting, settings.stage, scan.grid)


def find(model: AppearanceModel, scan: Volume, start: str = "parts") -> Location:
    """The parts, once the appearance models have confirmed that the structures are there. Raises `NotFoundError`."""
    pyramid = Pyramid.of(scan)
    location = locate(model, pyramid, start)
    require_found(model, fit_models(model, pyramid, location))
    return location


def fit_models(model: AppearanceModel, scan: Pyramid, location: Location) -> Fitting:
    """The global search and each structure's, however badly they match."""
    deformable, start = model.deformable, start_of(location)
    near = deformable.surroundings(scan, start)
    iterations = tuple(search(deformable.overall, near, start))
    overall = judge(deformable.overall, near, iterations[-1])
    fits = tuple(deformable.fit_structures(near, overall.instance))
    places = deformable.overall.shape.warp(overall.instance)(model.parts.points)
    support = model.parts.support(location.candidates, places, scan.scan.grid.contains(places))
    evidence = presence(overall, fits) * float(np.interp(support, [0, 0.85], [0.5, 1]))
    return Fitting(location, iterations, overall, fits, evidence, modality_of(scan.scan))


def start_of(location: Location) -> Instance:
    if location.instance is None:
        raise NotFoundError(f"Too few of the model's parts are in the scan. {_ADVICE}")
    return location.instance


def require_found(model: AppearanceModel, fitting: Fitting) -> None:
    """Only a match as good as usual outweighs another modality, which may be just another way of storing CT."""
    norms = model.norms
    if {fitting.modality, norms.modality} == {CT, NOT_CT} and fitting.presence < norms.presence.below(2):
        kinds = ("is", "were not") if fitting.modality == CT else ("is not", "were")
        raise NotFoundError("The scan {} CT in Hounsfield units, but the training scans {}. {}".format(*kinds, _ADVICE))
    if fitting.presence < norms.least_presence:
        raise NotFoundError(
            f"The best match has a similarity of {fitting.presence:.2f}, where the training scans have about "
            f"{norms.presence.median:.2f}. {_ADVICE}"
        )


def _label(model: AppearanceModel, view: Volume, fitting: Fitting, stage: str, grid: Grid) -> Result:
    """The result after a stage. `view` is the scan without its padding, and `grid` the scan's whole grid."""
    norms, warps = model.norms, fitting.warps(model, stage)
    if stage == "labels":
        placement = model.deformable.placement(fitting.overall.instance, [each.instance for each in fitting.structures])
        beliefs = model.labeller.probabilities(view, placement)
        probabilities = tuple(on_grid(belief, view.grid) for belief in beliefs)
        qualities = [expected_dice(belief.array) for belief in beliefs]
    else:
        probabilities = tuple(shape_probability(*pair, view.grid) for pair in zip(model.structures, warps, strict=True))
        qualities = [norm.median for norm in norms.overlaps]
    segments = share_out(model.labels, probabilities, view.grid)

    confidences = []
    for index, (structure, found) in enumerate(zip(model.structures, segments, strict=True)):
        fitted = model.deformable.local[index].shape.warp(fitting.structures[index].instance)
        plausibility = min(
            norms.presence.plausibility(fitting.presence),
            norms.similarities[index].plausibility(fitting.structures[index].similarity),
            norms.overlaps[index].plausibility(structure.overlap(fitted, found)),
            float(np.interp(view.grid.contains(fitted(structure.hull)).mean(), [0.2, 0.7], [0, 1])),
        )
        confidences.append(qualities[index] * plausibility)
    return Result(fitting, Segmentation(segments, grid), probabilities, tuple(confidences), float(np.mean(confidences)))
