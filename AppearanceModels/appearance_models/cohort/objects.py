"""Scans, segmentations and cohorts from what Python callers have: SimpleITK images, VTK models or paths."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import SimpleITK as sitk
from vtkmodules.vtkCommonDataModel import vtkDataSet, vtkPolyData

from ..errors import InputError
from ..imaging.cleaning import check_on_scan, clean_scan
from ..imaging.grid import Grid
from ..imaging.segmentation import Label, Segmentation
from ..imaging.sitk_images import to_volume
from ..imaging.volume import Volume
from ..io.meshes import clean_surface, segmentation_from_surface, sole_label
from ..io.reading import read_segmentation, segmentation_from_image
from .case import Case, LoadedCase
from .finding import FileCase, dataset_beside, read_cohort
from .lists import Dataset, labels_named

Image: TypeAlias = sitk.Image | str | os.PathLike[str]
Labels: TypeAlias = Image | vtkPolyData
Cohort: TypeAlias = str | os.PathLike[str] | Iterable[tuple[Image, Labels]]

_PATH = (str, os.PathLike)


def scan_from(image: Image, source: str = "the image") -> Volume:
    if isinstance(image, _PATH):
        return FileCase.single(Path(image)).scan()
    if not isinstance(image, sitk.Image):
        raise InputError(f"{source}: is a {type(image).__name__}. Give a SimpleITK image or a path.")
    return clean_scan(to_volume(image, source), source)


def segmentation_from(
    drawn: Labels, scan: Grid | None = None, labels: Mapping[int, Label] | None = None, source: str = "the segmentation"
) -> Segmentation:
    if isinstance(drawn, _PATH):
        return read_segmentation(Path(drawn), labels or dataset_beside(Path(drawn)).labels, scan)
    if isinstance(drawn, vtkDataSet):
        return segmentation_from_surface(clean_surface(drawn, source), sole_label(labels), source, scan)
    if not isinstance(drawn, sitk.Image):
        raise InputError(f"{source}: is a {type(drawn).__name__}. Give a SimpleITK image, a vtkPolyData or a path.")
    segmentation = segmentation_from_image(drawn, source, labels)
    if scan:
        check_on_scan(segmentation, scan, source)
    return segmentation


def cases_from(cohort: Cohort, names: Mapping[int, str] | None = None) -> list[Case]:
    """`names` name the values of label maps, in place of a ``dataset.json``."""
    labels = labels_named({value: name for value, name in (names or {}).items() if value})
    if isinstance(cohort, _PATH):
        return [_relabelled(case, labels) for case in read_cohort(Path(cohort))]
    return [_case(f"case {number}", *pair, labels) for number, pair in enumerate(cohort, 1)]


def _case(name: str, image: Image, drawn: Labels, labels: Mapping[int, Label]) -> Case:
    if isinstance(image, _PATH) and isinstance(drawn, _PATH):
        return _relabelled(replace(FileCase.single(Path(image).absolute(), Path(drawn).absolute()), name=name), labels)
    scan = scan_from(image, f"the image of {name}")
    return LoadedCase(name, scan, segmentation_from(drawn, scan.grid, labels, f"the segmentation of {name}"))


def _relabelled(case: FileCase, labels: Mapping[int, Label]) -> FileCase:
    return replace(case, dataset=Dataset(labels, case.dataset.modality)) if labels else case
