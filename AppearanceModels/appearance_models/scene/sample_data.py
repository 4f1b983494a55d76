"""The synthetic scans, as nodes and as folders to work through."""

from dataclasses import replace
from pathlib import Path

import slicer

from ..cohort.case import LoadedCase
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..io.writing import write_volume
from ..samples.files import write_cohort
from ..samples.torso import SPACING, sample_case, with_leak
from .outputs import add_scan, add_segmentation

TRAINING_COUNT = 6
UNSEEN, _WITH_LEAK = 20, 21
_TO_CHECK, _TO_LABEL = range(30, 38), range(40, 46)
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


def write_folder_to_check(folder: Path, spacing: float = SPACING) -> None:
    """A cohort in which one liver leaks, one case has its kidneys swapped, and one lacks a kidney."""
    errors = {_TO_CHECK[1]: with_leak, _TO_CHECK[4]: _with_sides_swapped, _TO_CHECK[6]: _without_a_kidney}
    cases = [LoadedCase(case.name, *case.load()) for case in (sample_case(index, spacing) for index in _TO_CHECK)]
    pairs = zip(_TO_CHECK, cases, strict=True)
    write_cohort(
        (replace(case, segmentation=errors[n](case.segmentation)) if n in errors else case for n, case in pairs), folder
    )


def write_folder_to_label(folder: Path, spacing: float = SPACING) -> None:
    """Scans of which only the first is labelled."""
    first, *others = (sample_case(index, spacing) for index in _TO_LABEL)
    for case in others:
        write_volume(case.load()[0], folder / "images" / f"{case.name}.nrrd")
    write_cohort([first], folder)


def _with_sides_swapped(drawn: Segmentation) -> Segmentation:
    liver, right, left = drawn.segments
    return replace(drawn, segments=(liver, replace(right, mask=left.mask), replace(left, mask=right.mask)))


def _without_a_kidney(drawn: Segmentation) -> Segmentation:
    return replace(drawn, segments=drawn.segments[:2])
