"""From a scan to segments: the start, the global model, a model per structure, and the learnt labelling."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .. import tuned
from ..aam.search import Fit, Iteration, detection_score, score_fit, search
from ..aam.shape import Instance
from ..cohort.modality import Modality
from ..errors import NotFoundError
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Segment, Segmentation
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from ..runtime.progress import Progress, Steps
from .caveats import Caveats
from .classifier import on_grid, shape_probability, share_out
from .confidence import Evidence, soft_dice
from .location import Location, locate
from .mirroring import unsure_sides
from .model import AppearanceModel
from .preparing import check_channels, prepared
from .settings import SegmentSettings

UNUSUAL = "The scan is unlike the training scans, which alone is no reason to doubt the result."
_FAINT = "The scan matches the model only faintly, so this may be other anatomy."
_TURNED = "The anatomy lies turned by {:.0f} degrees from what the scan's header says, so left and right are unsure."
_ADVICE = "Check that the scan shows the same anatomy, in the same kind of image, as the model was trained on."


@dataclass(frozen=True, eq=False)
class Fitting:
    """What the appearance models found."""

    location: Location
    iterations: tuple[Iteration, ...]  # of the global search, from its start
    overall: Fit
    structures: tuple[Fit, ...]
    detection_score: float  # see `search.detection_score`; up to half is lost where the parts do not bear it out
    modality: Modality  # the scan's

    def turn(self, model: AppearanceModel) -> float:
        return model.turn_in(self.location.view, self.overall.instance.pose)

    def presence(self, model: AppearanceModel) -> float:
        return model.usual.presence(self.detection_score, self.turn(model))

    def warps(self, model: AppearanceModel, stage: str) -> list[Warp]:
        """For each structure, the map of its mean shape into the scan after a stage."""
        aam = model.aam
        if stage in ("start", "global"):
            instance = self.iterations[0 if stage == "start" else -1].instance
            return [aam.overall.shape.warp(instance)] * len(aam.local)
        return [each.shape.warp(fit.instance) for each, fit in zip(aam.local, self.structures, strict=True)]


@dataclass(frozen=True, eq=False)
class Result:
    """Segments on the scan's own grid, one per label of the model. A confidence is the expected Dice."""

    fitting: Fitting
    segmentation: Segmentation
    probabilities: tuple[Volume, ...]  # each on a box of the scan's grid
    confidences: tuple[float, ...]
    remark: str = ""  # about the scan
    caveats: Caveats = field(default_factory=Caveats)

    @property
    def confidence(self) -> float:
        return float(np.mean(self.confidences))

    @property
    def doubtful(self) -> list[str]:
        """The names of the structures that someone should look at."""
        pairs = zip(self.segmentation.segments, self.confidences, strict=True)
        return [segment.label.name for segment, confidence in pairs if confidence < tuned.DOUBTFUL]


def segment(
    model: AppearanceModel, scan: Volume, settings: SegmentSettings | None = None, location: Location | None = None
) -> Steps[Result]:
    """Raises `NotFoundError`, unless a `location` says where the structures are, as from a click or pinned parts."""
    check_channels(model, scan)
    settings, is_guided = settings or SegmentSettings(), location is not None
    yield Progress("Finding the parts", 0, 3)
    pyramid = prepared(model, scan, settings.modality)
    location = location or locate(model, pyramid, settings.start)
    yield Progress("Fitting the models", 1, 3)
    fitting = fit_models(model, pyramid, location, Modality.of(scan, settings.modality))
    unsure = () if is_guided else unsure_sides(model, pyramid, fitting.overall.instance.pose, fitting.detection_score)
    if not is_guided:
        require_found(model, fitting)
    yield Progress("Labelling", 2, 3)
    result = label_voxels(model, pyramid.scan, fitting, settings.stage, scan.grid)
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
    if not fitting.presence(model):
        raise NotFoundError(
            f"The best match has a similarity of {fitting.detection_score:.2f}, where the training scans have about "
            f"{usual.detection_score.median:.2f}. {_ADVICE}"
        )


def label_voxels(model: AppearanceModel, view: Volume, fitting: Fitting, stage: str, grid: Grid) -> Result:
    """The result after a stage. `view` is the scan without its padding, and `grid` the scan's whole grid."""
    if stage == "labels":
        placement = model.aam.placement(fitting.overall.instance, [each.instance for each in fitting.structures])
        probabilities = tuple(on_grid(each, view.grid) for each in model.classifier.classify(view, placement))
    else:
        shapes = zip(model.structures, fitting.warps(model, stage), strict=True)
        probabilities = tuple(shape_probability(*pair, view.grid) for pair in shapes)
    segments = share_out(model.labels, probabilities, view.grid, model.classifier.overlapping)
    evidence = evidence_of(model, fitting, segments, probabilities, view.grid)
    if stage != "labels":  # A bare shape is as good as the fitted one usually is, as far as it agrees with that.
        confidences = [
            min(replace(each, overlap=each.usual_overlap).expected_dice, each.usual_overlap) * each.overlap
            for each in evidence
        ]
    else:
        confidences = [each.expected_dice for each in evidence]
    is_unusual = fitting.detection_score < model.usual.detection_score.below(tuned.USUAL)
    turn, presence = fitting.turn(model), fitting.presence(model)
    remark = _TURNED.format(turn) if turn > tuned.TURNED else UNUSUAL * is_unusual if presence == 1 else _FAINT
    return Result(
        fitting, Segmentation(segments, grid), probabilities, tuple(presence * each for each in confidences), remark
    )


def evidence_of(
    model: AppearanceModel, fitting: Fitting, segments: Sequence[Segment], probabilities: Sequence[Volume], view: Grid
) -> list[Evidence]:
    volumes = np.array([structure.volume for structure in model.structures])
    voxels = volumes / model.classifier.layout.spacing.prod()
    learnt = model.report.case_count * np.sum(voxels ** (2 / 3))
    return [
        Evidence(
            soft_dice(probabilities[index].array),
            model.usual.overlaps[index].median,
            structure.overlap(warp, segments[index]),
            fitting.structures[index].similarity / max(model.usual.similarities[index].median, 0.1),
            learnt,
            segments[index].volume / volumes[index],
            voxels[index],
            float(view.contains(warp(structure.hull)).mean()),
        )
        for index, (structure, warp) in enumerate(
            zip(model.structures, fitting.warps(model, "structures"), strict=True)
        )
    ]
