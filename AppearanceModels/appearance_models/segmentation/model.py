"""Everything that is learnt from a cohort to segment its structures."""

from dataclasses import dataclass, replace

import numpy as np

from ..aam.hierarchy import HierarchicalAAM
from ..aam.shape import Instance
from ..aam.structure import Structure
from ..cohort.modality import Modality
from ..imaging.affine import quarter_turned, rotation, turn_of
from ..imaging.segmentation import Label
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from ..imaging.window import Window
from ..parts.model import PartsModel
from ..parts.ranking import Ranking
from ..parts.settings import PartSettings
from ..registration.groupwise import Template
from .classifier import VoxelClassifier
from .confidence import UsualScores
from .settings import TrainingSettings


@dataclass(frozen=True, eq=False)
class TrainingReport:
    """`warnings` name the cases that were left out, or whose correspondence looks wrong."""

    case_count: int
    compactness: np.ndarray  # (K,) the share of the shape variance in the first 1..K modes
    generalisation: np.ndarray  # (k + 1,) root mean square millimetres that 0..k modes leave of unseen shapes
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class CaseRecord:
    """What a later training needs in order to know a case again, and not to register it anew."""

    scan: str  # see `CaseSummary.fingerprints`
    segments: str
    warp: Warp


@dataclass(frozen=True, eq=False)
class AppearanceModel:
    settings: TrainingSettings
    modality: Modality
    template: Template
    ranking: Ranking
    parts: PartsModel
    aam: HierarchicalAAM
    classifier: VoxelClassifier
    usual: UsualScores
    report: TrainingReport
    window: Window | None = None  # what the training scans were clipped to, in their own units
    cases: tuple[CaseRecord, ...] = ()

    @property
    def channels(self) -> int:
        return self.classifier.layout.features.channels

    @property
    def structures(self) -> tuple[Structure, ...]:
        return self.classifier.layout.structures

    @property
    def labels(self) -> tuple[Label, ...]:
        return tuple(structure.label for structure in self.structures)

    def upright(self, view: np.ndarray) -> np.ndarray:
        """How the anatomy is expected to lie in a scan with the `Pyramid.frame` (4, 4), if its header is right."""
        return quarter_turned(view, rotation(np.array(self.template.bearing or (0, 0, 0))))

    def turn_in(self, view: np.ndarray, pose: np.ndarray) -> float:
        """The degrees by which a pose contradicts a scan's header; none if the training cases lay any way round."""
        if self.template.bearing is None:
            return 0.0
        expected = self.upright(view)[:3, :3], rotation(np.array(self.template.bearing))
        return min(turn_of(each.T @ pose[:3, :3]) for each in expected)

    def with_parts(self, settings: PartSettings) -> "AppearanceModel":
        """The model with its parts chosen anew from the kept ranking, which takes no time."""
        parts = PartsModel.select(self.ranking, settings, self.aam.overall.shape.modes_at)
        kept = replace(self.settings, parts=settings.parts, part_spacing=settings.part_spacing)
        return replace(self, settings=kept, parts=parts)

    def synthesise(self, shape: np.ndarray, appearance: np.ndarray) -> tuple[Instance, Volume]:
        """The global model's instance and image for its first shape and appearance modes, in standard deviations."""
        model = self.aam.overall
        finest, count = model.resolutions[-1], model.shape.learnt_count
        parameters, instance = appearance @ finest.combined[: len(appearance)], model.shape.mean(np.eye(4))
        instance.shape[:count] = parameters[:count]
        instance.shape[: len(shape)] += shape
        texture = finest.texture.image(parameters[count:])
        grid = texture.grid.padded(2)
        return instance, Volume(texture.sample(model.shape.warp(instance).backward(grid.points())), grid)
