"""Reading a case, and judging or proposing its segmentation, so that it opens at once. A task for the worker."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..cohort.files import FileCase
from ..errors import InputError, NotFoundError
from ..imaging.content import reaches_edge
from ..imaging.grid import Grid
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..reports.triage import summary_of
from ..runtime.batch import EDITED, FAILED, NOT_FOUND, run_batch
from ..runtime.progress import Progress, Steps
from ..segmentation.export import SegmentJob
from ..segmentation.model import AppearanceModel
from ..segmentation.settings import SegmentSettings
from .judging import Judged, ModelFile, Question, judging_anyway

UNJUDGED = "not judged"


@dataclass(frozen=True)
class Order:
    """A case with its latest segmentation, whose stamp is `source`. Lacking one, it gets one of the `proposals`."""

    case: FileCase
    source: str
    judge: ModelFile | None
    modality: str
    proposals: Path | None

    @property
    def stamps(self) -> list[str]:
        return stamps_of(self.source, self.judge, self.modality)


def stamps_of(source: str, judge: ModelFile | None, modality: str) -> list[str]:
    """All that a verdict depends on."""
    return [source, judge.stamp if judge else "", modality]


@dataclass(frozen=True)
class Survey:
    """What the list says of a case that is not open. `stamps` are its order's, and `summary` is as for a report.

    `volumes` are in millilitres by segment name, and `cut` names the segments that the scan cuts. A proposal has the
    number of cases that its model has `learnt_from`.
    """

    stamps: list[str] = field(default_factory=list)
    status: str = ""
    message: str = ""
    summary: dict[str, Any] | None = None
    volumes: dict[str, float] = field(default_factory=dict)
    cut: list[str] = field(default_factory=list)
    learnt_from: int | None = None

    @classmethod
    def of(cls, scan: Volume, judged: Judged, pictures: bool = False) -> "Survey":
        if judged.refusal:
            return cls([], NOT_FOUND if isinstance(judged.refusal, NotFoundError) else UNJUDGED, str(judged.refusal))
        return cls(summary=summary_of(scan, judged.inspection, pictures) if judged.inspection.structures else None)

    def measured(self, drawn: Segmentation, scan: Grid) -> "Survey":
        names = [each.label.name for each in drawn.segments]
        volumes = {
            name: sum(each.volume for each in drawn.segments if each.label.name == name) / 1000 for name in names
        }
        cut = [each.label.name for each in drawn.segments if reaches_edge(each, scan)]
        return replace(self, volumes=volumes, cut=cut)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A case that has failed, or was only to be surveyed, comes without its `scan` and `judged`."""

    survey: Survey
    scan: Volume | None = None
    judged: Judged | None = None


def preparing(order: Order, whole: bool = True, pictures: bool = False) -> Steps[Prepared]:
    yield Progress(f"Preparing {order.case.name}")
    wants_proposal = order.judge and order.proposals and not order.case.segmentation
    try:
        scan, judged, learnt_from = yield from (_proposed if wants_proposal else _inspected)(order)
    except InputError as error:
        return Prepared(Survey(order.stamps, FAILED, str(error)))
    survey = Survey.of(scan, judged, pictures)
    survey = replace(survey, stamps=order.stamps, learnt_from=learnt_from).measured(judged.drawn, scan.grid)
    return Prepared(survey, scan, judged) if whole else Prepared(survey)


def _inspected(order: Order) -> Steps[tuple[Volume, Judged, int | None]]:
    case = order.case
    scan, drawn = case.load() if case.segmentation else _bare(case)
    question = Question(order.judge, scan, drawn, (), order.modality, case.name, learning=bool(order.proposals))
    return scan, (yield from judging_anyway(question)), None


def _proposed(order: Order) -> Steps[tuple[Volume, Judged, int | None]]:
    """A proposal's file that someone has edited is theirs, and is judged like any other."""
    model = order.judge and order.judge.load()
    assert isinstance(model, AppearanceModel) and order.proposals
    job = SegmentJob(model, SegmentSettings(modality=order.modality))
    (outcome,) = yield from run_batch(job, [order.case], order.proposals)
    case = replace(order.case, segmentation=job.outputs(order.case, order.proposals)[0])
    if outcome.status == EDITED:
        return (yield from _inspected(replace(order, case=case)))
    if outcome.status == FAILED:
        raise InputError(outcome.message)
    if outcome.summary is None:
        scan, drawn = _bare(case)
        judged = replace(Judged.plain(drawn), refusal=NotFoundError(outcome.message))
    else:
        scan, drawn = case.load()
        confidences = [each["confidence"] for each in outcome.summary["structures"]]
        judged = Judged.proposed(drawn, confidences, outcome.summary["remark"])
    return scan, judged, model.report.case_count


def _bare(case: FileCase) -> tuple[Volume, Segmentation]:
    scan = case.scan()
    return scan, Segmentation((), scan.grid)
