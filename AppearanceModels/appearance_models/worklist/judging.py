"""Judging and mending the segmentation that is on the screen. These are tasks for the worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..errors import InputError, NotFoundError
from ..formats.models import load_either
from ..imaging.segmentation import Label, Segmentation
from ..imaging.surface import Surface
from ..imaging.surface_meshing import surface_of
from ..imaging.volume import Volume
from ..inspection.findings import Finding, Verdict
from ..inspection.inspecting import Assessed, Model, assess
from ..inspection.maps import Inspection
from ..inspection.prior import Prior
from ..inspection.repair import repair
from ..reports.triage import ready
from ..runtime.progress import Progress, Steps, finish
from ..segmentation.location import locate_near
from ..segmentation.model import AppearanceModel
from ..segmentation.preparing import check_channels, prepared
from ..segmentation.segmenting import Result, segment
from ..segmentation.settings import SegmentSettings
from ..tuned import DOUBTFUL

_VERTICES = 12_000  # Of all structures together.


@dataclass(frozen=True)
class ModelFile:
    """A model or prior on disk, which each process loads once."""

    path: Path
    stamp: str

    def load(self) -> Model:
        return _loaded(self)


@dataclass(frozen=True, eq=False)
class Judged:
    """An inspection of `drawn`. With `labels`, its surface is shown in their colours, and `owners` (V,) says whose.

    `refusal` is why the judge gave no verdict.
    """

    drawn: Segmentation
    inspection: Inspection
    assessed: Assessed | None = None
    labels: tuple[Label, ...] = ()
    owners: np.ndarray | None = None
    refusal: InputError | NotFoundError | None = None

    @classmethod
    def plain(
        cls,
        drawn: Segmentation,
        verdicts: Sequence[Verdict] = (),
        findings: Sequence[Finding] = (),
        assessed: Assessed | None = None,
        remark: str = "",
    ) -> "Judged":
        """With no error map."""
        filled = [each for each in drawn.segments if each.voxel_count]
        surfaces = [surface_of(each, _VERTICES // max(len(filled), 3)) for each in filled]
        owners = np.repeat(np.arange(len(filled)), [len(each.vertices) for each in surfaces])
        surface, blank = Surface.joined(surfaces) if surfaces else None, np.zeros(len(owners))
        inspection = Inspection(tuple(verdicts), tuple(findings), surface, blank, blank, np.empty(0), remark)
        return cls(drawn, inspection, assessed, tuple(each.label for each in filled), owners)

    @classmethod
    def proposed(
        cls, drawn: Segmentation, confidences: Sequence[float], remark: str, own: Result | None = None
    ) -> "Judged":
        """A model's own result, which it cannot find fault with."""
        verdicts = [
            Verdict(each.label.name, confidence, confidence < DOUBTFUL, each.volume / 1000)
            for each, confidence in zip(drawn.segments, confidences, strict=True)
        ]
        return cls.plain(drawn, verdicts, (), Assessed(drawn, (), own) if own else None, remark)


@dataclass(frozen=True, eq=False)
class Question:
    """How right is `drawn`? `names` and `modality` are as for `assess`, and a prior forgets its subject `left_out`.

    `earlier` is the same judge's last word on this scan. One that is still `learning` tells only what it is sure of.
    """

    judge: Model | ModelFile | None
    scan: Volume
    drawn: Segmentation
    names: Sequence[str] = ()
    modality: str = "auto"
    left_out: str = ""
    earlier: Assessed | None = None
    learning: bool = False

    @property
    def model(self) -> Model:
        assert self.judge
        return _without(self.judge.load() if isinstance(self.judge, ModelFile) else self.judge, self.left_out)

    def assessed(self) -> Assessed:
        if self.earlier and self.earlier.structures and self.earlier.segmentation is self.drawn:
            return self.earlier
        return assess(self.model, self.scan, self.drawn, self.names, self.modality, self.earlier)


def judging(question: Question) -> Steps[Judged]:
    yield Progress("Inspecting")
    if question.judge is None:
        return Judged.plain(question.drawn)
    assessed = question.assessed()
    if not question.learning:
        return Judged(question.drawn, Inspection.of(assessed), assessed)
    sure = [finding for _, finding, _ in assessed.findings if finding.is_sure]
    return Judged.plain(question.drawn, assessed.verdicts, sure, assessed)


def judging_anyway(question: Question) -> Steps[Judged]:
    """A case that cannot be judged can still be looked at, edited and decided."""
    try:
        return (yield from judging(question))
    except (InputError, NotFoundError) as error:
        return replace(Judged.plain(question.drawn), refusal=error)


def repairing(question: Question, finding: int | None) -> Steps[Segmentation]:
    """The whole segmentation, with one finding mended or else all the sure ones."""
    yield Progress("Working out the repair")
    return repair(question.model, question.scan, question.assessed(), finding)


def proposing_near(question: Question, point: np.ndarray, structure: int) -> Steps[Judged]:
    """A proposal from one LPS point (3,) in the model's structure of that index."""
    model = question.model
    assert isinstance(model, AppearanceModel)
    result = yield from segmenting_near(
        model, question.scan, SegmentSettings(modality=question.modality), point, structure
    )
    return Judged.proposed(result.segmentation, result.confidences, result.remark, result)


def segmenting_near(
    model: AppearanceModel, scan: Volume, settings: SegmentSettings, point: np.ndarray, structure: int
) -> Steps[Result]:
    yield Progress("Searching near the point")
    check_channels(model, scan)
    location = locate_near(model, prepared(model, scan, settings.modality), point, structure)
    return (yield from segment(model, scan, settings, location))


@lru_cache(maxsize=3)
def _loaded(file: ModelFile) -> Model:
    return load_either(file.path)


def _without(model: Model, subject: str) -> Model:
    if not isinstance(model, Prior):
        return model
    names = [each.name for each in model.subjects]
    return _ready(model, subject if subject in names and len(names) > 1 else "")


@lru_cache(maxsize=3)
def _ready(prior: Prior, without: str) -> Model:
    return finish(ready(prior, [without], None))
