"""From a scan to segments: the start, the global model, a model per structure, and the learnt labelling."""

from dataclasses import dataclass

import numpy as np

from ..errors import NotFoundError
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from ..progress import Progress, Steps
from .confidence import DOUBTFUL, expected_dice
from .labelling import shape_probability, share_out
from .location import Location, locate
from .model import AppearanceModel
from .search import Fit, Iteration, judge, search
from .settings import STAGES, SegmentSettings
from .shape import Instance

_ADVICE = "Check that the scan shows the same anatomy, in the same kind of image, as the model was trained on."


@dataclass(frozen=True, eq=False)
class Fitting:
    """What the appearance models found. `structures` is empty if their stage was not run."""

    location: Location
    iterations: tuple[Iteration, ...]  # of the global search, from its start
    overall: Fit
    structures: tuple[Fit, ...]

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
    fitting = fit_models(model, pyramid, location, structures=STAGES.index(settings.stage) > STAGES.index("global"))
    require_found(model, fitting.overall)
    yield Progress("Labelling", 2, 3)
    return label(model, scan, fitting, settings.stage, pyramid)


def find(model: AppearanceModel, scan: Volume, start: str = "parts") -> Location:
    """The parts, once the global model has confirmed that the structures are there. Raises `NotFoundError`."""
    pyramid = Pyramid.of(scan)
    location = locate(model, pyramid, start)
    require_found(model, fit_models(model, pyramid, location, structures=False).overall)
    return location


def fit_models(model: AppearanceModel, scan: Pyramid, location: Location, structures: bool) -> Fitting:
    """The global search, and if asked each structure's, however badly they match."""
    deformable, start = model.deformable, start_of(location)
    near = deformable.surroundings(scan, start)
    iterations = tuple(search(deformable.overall, near, start))
    fits = deformable.fit_structures(near, iterations[-1].instance) if structures else []
    return Fitting(location, iterations, judge(deformable.overall, near, iterations[-1]), tuple(fits))


def start_of(location: Location) -> Instance:
    if location.instance is None:
        raise NotFoundError(f"Too few of the model's parts are in the scan. {_ADVICE}")
    return location.instance


def require_found(model: AppearanceModel, overall: Fit) -> None:
    if overall.evidence < model.norms.least_similarity:
        raise NotFoundError(
            f"The best match has a similarity of {overall.evidence:.2f}, where the training scans have about "
            f"{model.norms.similarity.median:.2f}. {_ADVICE}"
        )


def label(model: AppearanceModel, scan: Volume, fitting: Fitting, stage: str, pyramid: Pyramid | None = None) -> Result:
    """The result after any stage that `fitting` reaches. `pyramid` is the scan's, if it is at hand."""
    view, warps = (pyramid or Pyramid.of(scan)).scan, fitting.warps(model, stage)
    if stage == "labels":
        placement = model.deformable.placement(fitting.overall.instance, [each.instance for each in fitting.structures])
        probabilities = model.labeller.probabilities(view, placement)
    else:
        probabilities = [shape_probability(*pair, view.grid) for pair in zip(model.structures, warps, strict=True)]
    segments = share_out(model.labels, probabilities, view.grid)

    norms, confidences = model.norms, []
    for index, (structure, warp, found) in enumerate(zip(model.structures, warps, segments, strict=True)):
        checks = [norms.similarity.plausibility(fitting.overall.similarity), float(found.voxel_count > 0)]
        checks.append(np.interp(view.grid.contains(warp(structure.hull)).mean(), [0.2, 0.7], [0, 1]))
        if fitting.structures:
            checks.append(norms.similarities[index].plausibility(fitting.structures[index].similarity))
        quality = norms.overlaps[index].median
        if stage == "labels":
            quality = expected_dice(probabilities[index].array)
            checks.append(norms.overlaps[index].plausibility(structure.overlap(warp, found)))
        confidences.append(float(quality * min(checks)))
    return Result(
        fitting,
        Segmentation(segments, scan.grid),
        tuple(probabilities),
        tuple(confidences),
        float(np.mean(confidences)),
    )
