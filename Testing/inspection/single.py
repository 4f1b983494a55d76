"""Inspecting and refining one segment."""

from appearance_models.imaging.segmentation import Segmentation
from appearance_models.inspection.inspecting import assess
from appearance_models.inspection.maps import Inspection
from appearance_models.inspection.repair import repair


def assessed(model, scan, segment):
    return assess(model, scan, Segmentation((segment,), segment.mask.grid))


def inspect(model, scan, segment):
    return Inspection.of(assessed(model, scan, segment))


def refine(model, scan, segment, finding=None):
    return repair(model, scan, assessed(model, scan, segment), finding).segments[0]
