"""The ``.aam`` file, and the checkpoints of the training that makes one.

S counts structures, N detectors and P texture samples.
"""

from pathlib import Path
from typing import Any

from ..aam.appearance import AAM, Resolution
from ..aam.hierarchy import HierarchicalAAM
from ..aam.shape import ShapeModel
from ..aam.structure import Structure
from ..aam.texture import TextureModel
from ..imaging.warp import Warp
from ..parts.detectors import Detectors, Level
from ..parts.model import PartsModel
from ..parts.ranking import Ranking
from ..registration.groupwise import Correspondence, Template
from ..runtime.checkpoints import Checkpoints
from ..segmentation.classifier import VoxelClassifier
from ..segmentation.confidence import ScoreStatistics, UsualScores
from ..segmentation.features import FeatureLayout, VoxelFeatures
from ..segmentation.model import AppearanceModel, CaseRecord, TrainingReport
from ..segmentation.settings import TrainingSettings
from . import upgrades
from .archive import Format
from .schema import INTEGER, NUMBER, TEXT, Array, Field, List, Optional, Record, within
from .shared import LABEL, MATRIX, MODALITY, NETWORK, SAID_MODALITY, SEED, volume

TRAINING_SETTINGS = Record(
    TrainingSettings,
    parts=Field(INTEGER, 16),
    part_spacing=Field(Optional(NUMBER), None),
    control_points=Field(INTEGER, 1000),
    region=Field(TEXT, "structures"),
    effort=Field(NUMBER, 1.0),
    seed=SEED,
    modality=SAID_MODALITY,
)
_TEMPLATE = Record(Template, image=volume("*"), size=NUMBER, bearing=Field(Optional(List(NUMBER, "3")), (0, 0, 0)))
_WARP = Record(Warp, pose=MATRIX, displacement=volume("3"))
_DETECTORS = Record(
    Detectors,
    "",
    lambda each: within(each.levels, len(each.pyramid)) and within(each.sizes - 1, 99),
    pyramid=List(Record(Level, spacing=NUMBER, image=volume())),
    points=Array("N 3"),
    levels=Array("N", "i"),
    sizes=Array("N", "i"),
)
_RANKING = Record(
    Ranking, "N", detectors=_DETECTORS, **dict.fromkeys(("ranks", "errors", "scores", "successes"), Array("N"))
)
_PARTS = Record(
    PartsModel,
    "",
    lambda each: (
        within(each.links, len(each.points)) and len(each.precisions) == len(each.arcs) == 2 * len(each.points) - 3
    ),
    parts=_RANKING,
    links=Array("* 3", "i"),
    precisions=Array("* 3 3"),
)
_TEXTURE = Record(
    TextureModel,
    "P",
    lambda each: each.mask.array.sum() == len(each.mean),
    mask=volume(kinds="b"),
    mean=Array("P"),
    gradient=Array("P 3"),
    weights=Array("P"),
    modes=Array("* P"),
)
_AAM = Record(
    AAM,
    "",
    lambda model: (
        {each.combined.shape[1] - len(each.texture.modes) for each in model.resolutions} == {model.shape.learnt_count}
    ),
    shape=Record(
        ShapeModel,
        "",
        lambda each: not each.general or each.general.grid.shape == each.modes.grid.shape,
        points=Array("* 3"),
        modes=volume("* 3"),
        general=Field(Optional(volume("*")), None),
    ),
    resolutions=List(Record(Resolution, texture=_TEXTURE, combined=Array("* *"))),
    pose_deviations=Array("7"),
    shading=Field(NUMBER, 0.0),
)
_FEATURES = Record(
    VoxelFeatures,
    "",
    lambda each: all(0 <= row[0] < 2 + 3 * each.channels for rows in each.stencils for row in rows),
    stencils=List(List(List(INTEGER, "3")), "passes"),
    channels=Field(INTEGER, 1),
    band_samples=Field(NUMBER, 0),
    answers=Field(List(INTEGER, "passes"), (1, 1)),
    **dict.fromkeys(("blurs", "frequencies"), List(NUMBER, "2")),
    **dict.fromkeys(
        ("anisotropy", "intensity_scale", "own_scale", "any_scale", "position_scale", "midline", "settled"), NUMBER
    ),
)
_STRUCTURES = List(Record(Structure, label=LABEL, distance=volume()), "S")
_CLASSIFIER = Record(
    VoxelClassifier,
    "",
    lambda each: all(
        len(own.weights[0]) == each.layout.feature_count(n) and len(own.biases[-1]) == len(each.layout.answered[n])
        for n, own in enumerate(each.networks)
    ),
    layout=Record(
        FeatureLayout, structures=_STRUCTURES, spacing=Array("3"), band_widths=Array("S"), features=_FEATURES
    ),
    networks=List(NETWORK, "passes"),
    overlapping=Field(List(List(INTEGER, "2")), ()),
)
_SCORE = Record(ScoreStatistics, median=NUMBER, spread=NUMBER)
_MODEL = Record(
    AppearanceModel,
    settings=TRAINING_SETTINGS,
    modality=MODALITY,
    template=_TEMPLATE,
    ranking=_RANKING,
    parts=_PARTS,
    aam=Record(HierarchicalAAM, overall=_AAM, local=List(_AAM, "S")),
    classifier=_CLASSIFIER,
    usual=Record(
        UsualScores,
        coarse_score=_SCORE,
        detection_score=_SCORE,
        similarities=List(_SCORE, "S"),
        overlaps=List(_SCORE, "S"),
    ),
    window=Field(Optional(List(Optional(NUMBER), "2")), None),
    cases=Field(List(Record(CaseRecord, scan=TEXT, segments=TEXT, warp=_WARP)), ()),
    report=Record(
        TrainingReport, case_count=INTEGER, compactness=Array("*"), generalisation=Array("*"), warnings=List(TEXT)
    ),
)
MODEL_FORMAT = Format[AppearanceModel]("parts-and-appearance model", _MODEL, (upgrades.model_from_1,))

_STAGES = {"correspondence": Record(Correspondence, template=_TEMPLATE, warps=List(_WARP)), "ranking": _RANKING}


def checkpoints_in(folder: Path) -> Checkpoints:
    return Checkpoints(folder, _checkpoint_format)


def _checkpoint_format(stage: str, inputs: str) -> Format[Any]:
    return Format(f"checkpoint {inputs}", _STAGES.get(stage, NETWORK))
