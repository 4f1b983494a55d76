"""The synthetic scans, as nodes."""

import slicer

from ..imaging.volume import Volume
from ..samples.torso import SPACING, sample_case, with_leak
from .outputs import add_scan, add_segmentation

TRAINING_COUNT = 6
UNSEEN, _WITH_LEAK = 20, 21
_ABDOMEN_WINDOW = (500, 20)


def add_training_scans(
    scene: slicer.vtkMRMLScene, count: int = TRAINING_COUNT, spacing: float = SPACING
) -> list[slicer.vtkMRMLScalarVolumeNode]:
    """Scans with their true segmentations, which start hidden as they all lie in one place."""
    scans = []
    for case in (sample_case(index, spacing) for index in range(count)):
        scan, segmentation = case.load()
        scans.append(add_sample_scan(scene, scan, case.name))
        add_segmentation(scans[-1], segmentation.segments).SetDisplayVisibility(False)
    return scans


def add_unseen_scan(scene: slicer.vtkMRMLScene, spacing: float = SPACING) -> slicer.vtkMRMLScalarVolumeNode:
    """A scan that is not among the training scans, without a segmentation."""
    case = sample_case(UNSEEN, spacing)
    return add_sample_scan(scene, case.load()[0], case.name)


def add_scan_with_leak(
    scene: slicer.vtkMRMLScene, spacing: float = SPACING
) -> tuple[slicer.vtkMRMLScalarVolumeNode, slicer.vtkMRMLSegmentationNode]:
    """Another unseen scan, with a segmentation whose liver leaks into the body wall."""
    case = sample_case(_WITH_LEAK, spacing)
    scan, segmentation = case.load()
    node = add_sample_scan(scene, scan, f"{case.name} with a leak")
    return node, add_segmentation(node, with_leak(segmentation).segments)


def add_sample_scan(scene: slicer.vtkMRMLScene, scan: Volume, name: str) -> slicer.vtkMRMLScalarVolumeNode:
    node = add_scan(scene, scan, name)
    node.GetDisplayNode().AutoWindowLevelOff()
    node.GetDisplayNode().SetWindowLevel(*_ABDOMEN_WINDOW)
    return node
