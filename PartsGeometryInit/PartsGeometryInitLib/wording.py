"""Models and their results in a user's words."""

from collections.abc import Sequence

import numpy as np
from slicer.i18n import tr as _

from appearance_models.scene.segmenting.looks import Look
from appearance_models.scene.segmenting.results import ResultSegment
from appearance_models.scene.segmenting.steps import Stepper
from appearance_models.segmentation.model import AppearanceModel
from appearance_models.segmentation.segmenting import Fitting
from appearance_models.segmentation.settings import SegmentSettings
from AppearanceModelsLib.wording import names, rounded


def starts() -> dict[str, str]:
    return {"parts": _("Parts with geometry"), "correlation": _("Best correlation alone"), "mean": _("Model mean")}


def stages() -> dict[str, str]:
    return {
        "start": _("Start only"),
        "global": _("Global model"),
        "structures": _("A model per structure"),
        "labels": _("Learnt labelling (best)"),
    }


def departures(settings: SegmentSettings) -> str:
    """How the settings differ from the usual ones, for the name of a result."""
    usual = SegmentSettings()
    start = [starts()[settings.start]] * (settings.start != usual.start)
    return ", ".join(start + [stages()[settings.stage]] * (settings.stage != usual.stage)).lower()


def verdict(segments: Sequence[ResultSegment]) -> str:
    doubtful = [each.segment.label.name for each in segments if each.doubtful]
    found = (
        _("Doubtful, so check by eye: {names}.").format(names=names(doubtful))
        if doubtful
        else _("Nothing is doubtful.")
    )
    confidence = np.mean([each.confidence for each in segments])
    return _("{found} Mean expected Dice: {confidence:.2f}.").format(found=found, confidence=confidence)


def segmentRow(found: ResultSegment) -> tuple[str, ...]:
    confidence = _("{:.2f}, doubtful") if found.doubtful else "{:.2f}"
    volume = (_("{} mL in view") if found.is_cut else _("{} mL")).format(rounded(found.millilitres, 3))
    return found.segment.label.name, volume, confidence.format(found.confidence)


def partRows(stepper: Stepper) -> list[tuple[str, ...]]:
    match, pins, rows = stepper.require_location().match, stepper.pins, list[tuple[str, ...]]()
    for part, usual in enumerate(stepper.models.model.parts.parts.scores):
        if str(part) in pins:
            state = _("pinned") if pins[str(part)] else _("off")
        elif match.choices[part] > 0:
            state = _("found, candidate {rank}").format(rank=match.choices[part] + 1)
        else:
            state = _("found") if match.seen[part] else _("not seen")
        score = match.scores[part]
        rows.append((str(part + 1), f"{score:.2f}" if np.isfinite(score) else "", f"{usual:.2f}", state))
    return rows


def placeText(part: int, look: Look) -> str:
    where = _("{length} mm inside {name}") if look.distance < 0 else _("{length} mm outside {name}")
    where = where.format(length=rounded(abs(look.distance)), name=look.structure)
    return _("Part {number} belongs {where}, on its {side} side.").format(number=part + 1, where=where, side=look.side)


def frameText(fitting: Fitting, frame: int) -> str:
    if frame >= len(fitting.iterations):
        return _("Each structure's own model, fitted.")
    iteration = fitting.iterations[frame]
    return _("Global model: step {step} of {steps}, resolution {level} of {levels}, cost {cost:.3f}.").format(
        step=frame,
        steps=len(fitting.iterations) - 1,
        level=iteration.resolution + 1,
        levels=fitting.iterations[-1].resolution + 1,
        cost=iteration.cost,
    )


def detectorRows(model: AppearanceModel) -> list[tuple[str, ...]]:
    ranking, length = model.parts.parts, _("{length} mm")
    sizes = ranking.detectors.sizes * ranking.detectors.spacings
    return [
        (
            str(part + 1),
            length.format(length=rounded(sizes[part])),
            f"{ranking.successes[part]:.0%}",
            f"{ranking.ranks[part]:.1f}",
            length.format(length=rounded(ranking.errors[part])),
        )
        for part in range(len(sizes))
    ]
