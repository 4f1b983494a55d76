"""Which of the loaded scans a segmentation, label map or model belongs to, and which of its segments are meant."""

import itertools
import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import slicer

from ..cohort.structures import choose
from ..imaging.segmentation import Label
from .inputs import reference_grid, segment_labels
from .state import OUTPUT, nodes_of

_CHOSEN = "AppearanceModels.Scan"
_LINKS = ("referenceImageGeometryRef", "AssociatedNodeID")
_EMPTY_WORDS = {"seg", "segmentation", "segments", "label", "labels", "mask", "model", "gt", "image", "img", "volume"}
_EMPTY_WORDS |= {"nii", "gz", "nrrd", "mha", "0000"}


def scan_nodes(scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLScalarVolumeNode]:
    volumes = nodes_of(scene, "vtkMRMLScalarVolumeNode")
    return [node for node in volumes if _is_users(node) and node.GetImageData() and not _is_label_map(node)]


def outline_nodes(scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLDisplayableNode]:
    """The segmentations, then the label maps, then the models that the user has loaded or made."""
    segmentations, label_maps, models = (
        nodes_of(scene, f"vtkMRML{kind}Node") for kind in ("Segmentation", "LabelMapVolume", "Model")
    )
    return [node for node in segmentations + label_maps + models if _is_users(node)]


def scans_of(outlines: Sequence[slicer.vtkMRMLDisplayableNode]) -> list[slicer.vtkMRMLScalarVolumeNode | None]:
    """For each, the scan that the user chose, or else the likeliest. None if nothing tells the best ones apart."""
    scans = [_Clues.of(scan) for scan in scan_nodes(outlines[0].GetScene())] if outlines else []
    return [outline.GetNodeReference(_CHOSEN) or _likeliest(_Clues.of(outline), scans) for outline in outlines]


def scan_of(outline: slicer.vtkMRMLDisplayableNode | None) -> slicer.vtkMRMLScalarVolumeNode | None:
    return scans_of([outline])[0] if outline else None


def segments_of(outline: slicer.vtkMRMLDisplayableNode | None, members: Sequence[Label]) -> list[str]:
    """The keys of the segments that make the structure. With no `members`, or in a model node, a lone one does."""
    labels = segment_labels(outline) if outline else {}
    if outline and labels and members and not outline.IsA("vtkMRMLModelNode"):
        return [list(labels)[index] for index in choose(members, list(labels.values()))]
    return list(labels) if len(labels) == 1 else []


def choose_scan(outline: slicer.vtkMRMLDisplayableNode, scan: slicer.vtkMRMLScalarVolumeNode | None) -> None:
    outline.SetNodeReferenceID(_CHOSEN, scan.GetID() if scan else None)


def outputs_elsewhere(scan: slicer.vtkMRMLScalarVolumeNode) -> list[slicer.vtkMRMLDisplayableNode]:
    """The extension's own drawings that belong on another scan."""
    ours = (node for node in nodes_of(scan.GetScene(), "vtkMRMLDisplayableNode") if node.GetAttribute(OUTPUT))
    return [node for node in ours if node.GetNodeReference(_CHOSEN) not in (None, scan)]


def is_linked(outline: slicer.vtkMRMLDisplayableNode, scan: slicer.vtkMRMLScalarVolumeNode) -> bool:
    """Whether the scene records that the outline was drawn on the scan."""
    return any(outline.GetNodeReference(role) is scan for role in (_CHOSEN, *_LINKS))


@dataclass(frozen=True)
class _Clues:
    node: slicer.vtkMRMLDisplayableNode
    words: list[str]
    bounds: list[float]
    corners: list[float]

    @classmethod
    def of(cls, node: slicer.vtkMRMLDisplayableNode) -> "_Clues":
        words = re.findall(r"\d+|[^\W\d_]+", node.GetName().casefold())
        words = [word.lstrip("0") for word in words if word not in _EMPTY_WORDS]
        bounds, grid = [0.0] * 6, reference_grid(node)
        node.GetRASBounds(bounds)
        return cls(node, words, bounds, grid.corners.ravel().tolist() if grid else [])


def _likeliest(outline: _Clues, scans: list[_Clues]) -> slicer.vtkMRMLScalarVolumeNode | None:
    evidence = [_evidence(outline, scan) for scan in scans]
    return scans[evidence.index(max(evidence))].node if scans and evidence.count(max(evidence)) == 1 else None


def _evidence(outline: _Clues, scan: _Clues) -> tuple[int, ...]:
    """The strongest kind first. A recorded link is no proof: Segment Editor makes one to any volume on show."""
    shared = sum(itertools.takewhile(bool, map(operator.eq, outline.words, scan.words)))
    is_empty = outline.bounds[0] > outline.bounds[1]
    meets = all(outline.bounds[i] < scan.bounds[i + 1] and scan.bounds[i] < outline.bounds[i + 1] for i in (0, 2, 4))
    return (
        is_empty or meets,
        0 < shared == min(len(outline.words), len(scan.words)),
        is_linked(outline.node, scan.node),
        bool(outline.corners) and math.dist(outline.corners, scan.corners) < 0.01,
        shared,
        len(set(outline.words) & set(scan.words)),
    )


def _is_users(node: slicer.vtkMRMLNode) -> bool:
    return not node.GetHideFromEditors() and not node.GetAttribute(OUTPUT)


def _is_label_map(node: slicer.vtkMRMLNode) -> bool:
    return bool(node.IsA("vtkMRMLLabelMapVolumeNode"))
