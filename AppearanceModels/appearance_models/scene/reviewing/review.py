"""Inspecting a segmentation that is loaded, with any model or prior of the scene."""

from pathlib import Path
from typing import Any

import slicer

from ...errors import InputError
from ...formats.models import format_of, load_either
from ...imaging.segmentation import Segmentation
from ...inspection.inspecting import Model
from ...inspection.maps import Inspection
from ...inspection.prior import Prior
from ...settings import ScanSettings
from ...worklist.judging import Judged, Question
from ..colouring import make_way
from ..inputs import read_scan, segment_labels, version_of
from ..outputs import add_segmentation
from ..pairing import choose_scan, outline_nodes, scan_of, segments_of
from ..priors.choice import MODULE, PRIORS, Priors
from ..segmenting.models import MODELS
from ..state import LISTED, UNACCEPTED, Reference, References, State, Value
from ..stored import KIND, Stored
from ..text import _
from .correction import Correction

LEFT_OUT = "AppearanceModels.LeftOut"  # On a scan: the subject that must play no part in judging it.
_SEPARATOR, ALL = "|", "*"


class JudgeChoice(State):
    """The panel's model or prior. Choosing a prior here chooses it for the sections that work on priors, too."""

    section, module = "review", MODULE
    kinds, suffixes = (MODELS.format.name, PRIORS.format.name), (".aam", ".mpam")
    _chosen = Reference()
    _followed = Reference()
    _models = References()

    def __init__(self, priors: Priors) -> None:
        super().__init__(priors.scene)
        self.priors = priors

    @property
    def chosen(self) -> Any:
        """It turns by itself to a prior that is newly chosen, and to a model that is new in the scene."""
        models, noticed = MODELS.nodes(self.scene), self._models
        if new := [node for node in models if node not in noticed]:
            self._models, self._chosen = models, new[-1]
        if self._followed is not self.priors.chosen:
            self._followed, self._chosen = self.priors.chosen, self.priors.chosen or self._chosen
        return self._chosen

    @chosen.setter
    def chosen(self, node: slicer.vtkMRMLTextNode | None) -> None:
        if node and node.GetAttribute(KIND) == PRIORS.format.name:
            self.priors.chosen = node
        self._models, self._followed, self._chosen = MODELS.nodes(self.scene), self.priors.chosen, node

    @property
    def model(self) -> Model:
        return self.priors.model if self.chosen is self.priors.chosen else self.stored_model

    @property
    def stored_model(self) -> Model:
        """A prior without the sliders' J and beta, which do not change its verdicts."""
        return (MODELS if self.chosen.GetAttribute(KIND) == MODELS.format.name else PRIORS).get(self.chosen)

    @property
    def suffix(self) -> str:
        return self.suffixes[isinstance(self.model, Prior)]

    def open(self, path: Path) -> None:
        model = load_either(path)
        self.chosen = Stored(format_of(model)).add(self.scene, model, path.stem)

    def save(self, path: Path) -> None:
        format_of(self.model).save(self.model, path)


class Review(Correction):
    """`outline` is a segmentation, label map or model, and `segment` one of the keys of `segment_choices`.

    `prior` is the model or prior that gave the result. The first repair makes a `copy`, which later ones change.
    """

    module = MODULE
    segment = Value("")
    settings = Value(ScanSettings())
    noticed = References()
    prior = Reference()
    copy = Reference()

    def __init__(self, priors: Priors) -> None:
        super().__init__(priors.scene)
        self.priors, self.judges = priors, JudgeChoice(priors)

    @property
    def scan(self) -> Any:
        """The outline's volume node, or None."""
        return scan_of(self.outline)

    @property
    def segment_ids(self) -> list[str]:
        """Empty unless the chosen segments all exist."""
        labels = segment_labels(self.outline) if self.outline else {}
        ids = list(labels) if self.segment == ALL else self.segment.split(_SEPARATOR)
        return ids if set(ids) <= labels.keys() else []

    @property
    def inspection(self) -> Inspection | None:
        """The last result, for as long as its model is chosen and its segment exists."""
        return super().inspection if self.prior and self.prior is self.judges.chosen and self.segment_ids else None

    def segment_choices(self) -> dict[str, str]:
        """Names by key. A structure that a prior makes of several segments is offered as one."""
        labels, usual = segment_labels(self.outline) if self.outline else {}, self._usual_choice()
        if usual == ALL:
            return {ALL: _("All of the model's structures")} | {each: label.name for each, label in labels.items()}
        together = {usual: " + ".join(labels[each].name for each in usual.split(_SEPARATOR))} if usual else {}
        return together | {each: label.name for each, label in labels.items()}

    def choose(self, outline: slicer.vtkMRMLDisplayableNode | None, segment: str | None = None) -> None:
        """By default, the segment that is the prior's structure."""
        self.forget()
        self.outline, self.noticed, self.prior = outline, outline_nodes(self.scene), self.judges.chosen
        self.segment = segment or self._usual_choice()

    def choose_scan(self, scan: slicer.vtkMRMLScalarVolumeNode | None) -> None:
        self.forget()
        choose_scan(self.outline, scan)

    def follow_scene(self) -> None:
        """Drop a result whose prior or segment is gone, and turn to a new prior's structure.

        Unless a result is showing, turn to a newly loaded outline too.
        """
        if self.result and not self.inspection:
            self.forget()
        if self.prior is not self.judges.chosen:
            self.prior, self.segment = self.judges.chosen, self._usual_choice() or self.segment
        noticed = self.noticed
        if new := [node for node in outline_nodes(self.scene) if node not in noticed and not node.GetAttribute(LISTED)]:
            self.noticed = noticed + new
        if new and not self.result:
            self.choose(new[-1])
        elif not self.segment_ids:
            self.segment = self._usual_choice()

    def basis(self) -> list:
        return [version_of(self.scan), self.judges.stored_model, self.settings]

    def question(self) -> Question:
        if not self.segment_ids:
            raise InputError(f"{self.outline.GetName()}: has no segment of this structure. Choose one.")
        labels, left_out = segment_labels(self.outline), self.scan.GetAttribute(LEFT_OUT) or ""
        names = [] if self.segment == ALL else [labels[each].name for each in self.segment_ids]
        scan, modality = read_scan(self.scan), self.settings.modality
        return Question(self.judges.stored_model, scan, self.drawn, names, modality, left_out, self.earlier)

    def keep(self, judged: Judged, region: int = 0, inputs: list | None = None) -> None:
        if self.result is None:
            make_way(self.outline)
        super().keep(judged, region, inputs)

    def _put(self, drawn: Segmentation) -> None:
        """The user's own segmentation is never changed. It stays, as a thin line."""
        if self.outline is self.copy:
            super()._put(drawn)
            return
        source, scan = self.outline, self.scan
        name = source.GetName() if _("refined") in source.GetName() else f"{source.GetName()} {_('refined')}"
        self.copy = add_segmentation(scan, drawn.segments, name)
        self.copy.SetAttribute(UNACCEPTED, "true")
        choose_scan(self.copy, scan)
        if source.IsA("vtkMRMLSegmentationNode") and source.GetDisplayNode():
            source.GetDisplayNode().SetOpacity2DFill(0)
        keys = dict(zip(segment_labels(source), segment_labels(self.copy), strict=False))
        self.outline, self.noticed = self.copy, outline_nodes(self.scene)
        self.segment = _SEPARATOR.join(keys.get(each, each) for each in self.segment.split(_SEPARATOR))

    def _usual_choice(self) -> str:
        judge = self.judges.stored_model if self.outline and self.judges.chosen else None
        members = () if judge is None else judge.protocol.members if isinstance(judge, Prior) else judge.labels
        has_several = not isinstance(judge, Prior) and len(members) > 1 and not self.outline.IsA("vtkMRMLModelNode")
        return (
            ALL if has_several and segment_labels(self.outline) else _SEPARATOR.join(segments_of(self.outline, members))
        )
