"""The frames of a DICOM SEG as segments."""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from vtkmodules.vtkCommonCore import vtkMath

from ..errors import InputError
from ..imaging.grid import Grid
from ..imaging.segmentation import Label, Segment, Segmentation, distinct_color
from ..imaging.volume import Volume
from .dicom_files import SEG, frames_of, stored_pixels
from .slices import heights_of, slabs, smallest_gap

_MEASURES = "PixelMeasuresSequence"


def read_seg(path: Path, header: Dataset, scan: Grid | None) -> Segmentation:
    """Binary and fractional frames each belong to one segment. Those of a label map hold the segments' numbers."""
    pixels, frames, source = stored_pixels(path), frames_of(path, header), f"{path}: this {SEG} is not read"
    if not frames or not all(frame.is_like(frames[0]) for frame in frames):
        raise InputError(
            f"{source}: its frames are no parallel planes in the patient. Save it from Slicer as .seg.nrrd."
        )
    first, origins = frames[0], np.array([frame.origin for frame in frames])
    spacing = abs(float(first.get(_MEASURES, "SpacingBetweenSlices", 0)))
    if not spacing and scan is None:
        spacing = smallest_gap(heights_of(origins, first.steps))
    spacing = spacing or float(first.get(_MEASURES, "SliceThickness", 0))
    grid, filled = slabs(origins, first.steps, first.shape, spacing, scan, source)
    is_label_map = header.get("SegmentationType") == "LABELMAP"
    threshold = header.get("MaximumFractionalValue", 1) / 2
    owners = [frame.get("SegmentIdentificationSequence", "ReferencedSegmentNumber") for frame in frames]
    if not is_label_map and not set(owners) <= {item.SegmentNumber for item in header.SegmentSequence}:
        raise InputError(f"{source}: some frames belong to none of its segments. Export it again.")
    segments = []
    for item in header.SegmentSequence:
        number, mask = item.SegmentNumber, np.zeros(grid.shape, bool)
        if is_label_map and number in (0, header.get("PixelPaddingValue")):
            continue
        for plane, owner, slices in zip(pixels, owners, filled, strict=True):
            if is_label_map or owner == number:
                mask[slices] |= plane == number if is_label_map else plane >= threshold
        label = Label(
            str(item.get("SegmentLabel") or number).strip(), number, _lab_color(item) or distinct_color(number)
        )
        segments.append(Segment.from_mask(label, Volume(mask, grid), tags=_terminology(item)))
    return Segmentation(tuple(segments), grid)


def _lab_color(item: Dataset) -> tuple[float, float, float] | None:
    if not (stored := item.get("RecommendedDisplayCIELabValue")):
        return None
    color = [0.0, 0.0, 0.0]
    vtkMath.LabToRGB(np.array(stored) / 65535 * [100, 255, 255] - [0, 128, 128], color)
    return color[0], color[1], color[2]


def _terminology(item: Dataset) -> dict[str, str]:
    """A segment's codes as Slicer's tag has them."""

    def first(owner: Dataset, keyword: str) -> Dataset:
        return (owner.get(keyword) or [Dataset()])[0]

    def text(*codes: Dataset) -> str:
        parts = ("CodingSchemeDesignator", "CodeValue", "CodeMeaning")
        return "~".join("^".join(str(code.get(part) or "") for part in parts) for code in codes)

    kind, region = first(item, "SegmentedPropertyTypeCodeSequence"), first(item, "AnatomicRegionSequence")
    category = first(item, "SegmentedPropertyCategoryCodeSequence")
    what = text(category, kind, first(kind, "SegmentedPropertyTypeModifierCodeSequence"))
    where = text(region, first(region, "AnatomicRegionModifierSequence"))
    entry = f"Segmentation category and type - DICOM master list~{what}~Anatomic codes - DICOM master list~{where}"
    return {"TerminologyEntry": entry} if kind else {}
