"""Scans, segmentations and cohorts from what Python callers have: SimpleITK images, VTK models or paths."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import SimpleITK as sitk
from vtkmodules.vtkCommonDataModel import vtkDataSet, vtkPolyData

from ..errors import InputError
from ..imaging.cleaning import clean_scan
from ..imaging.grid import Grid
from ..imaging.segmentation import Label, Segmentation
from ..imaging.sitk_images import to_channels, to_volume
from ..imaging.volume import Volume, channels_of
from ..io.meshes import clean_surface, segmentation_from_surface, sole_label
from ..io.placement import to_shown
from ..io.reading import placed_on, read_segmentation, segmentation_from_image
from .case import Case, LoadedCase
from .dataset import Dataset, labels_named
from .files import FileCase, dataset_beside, with_channels
from .finding import read_cohort

Image: TypeAlias = sitk.Image | str | os.PathLike[str]
Labels: TypeAlias = Image | vtkPolyData
Channels: TypeAlias = Image | Sequence[Image]
Cohort: TypeAlias = str | os.PathLike[str] | Iterable[tuple[Channels, Labels]]

_PATH = (str, os.PathLike)


def scan_from(image: Channels, source: str = "the image", channels: int = 1) -> Volume:
    """A list is a scan's channels. So are the volumes of a 4D or vector image, if several `channels` are expected."""
    if isinstance(image, _PATH):
        return FileCase.single(Path(image), channels=channels).scan()
    if isinstance(image, list | tuple) and image:
        first, *further = (scan_from(each, source) for each in image)
        return with_channels(first, [*channels_of(first)[1:], *further])
    if not isinstance(image, sitk.Image):
        raise InputError(f"{source}: is a {type(image).__name__}. Give a SimpleITK image or a path.")
    volumes = to_channels(image, source) if channels > 1 else [to_volume(image, source)]
    first, *further = (clean_scan(each, source) for each in volumes)
    return with_channels(first, further)


def segmentation_from(
    drawn: Labels, scan: Grid | None = None, labels: Mapping[int, Label] | None = None, source: str = "the segmentation"
) -> Segmentation:
    if isinstance(drawn, _PATH):
        dataset = Dataset(labels) if labels else dataset_beside(Path(drawn))
        return dataset.with_regions(read_segmentation(Path(drawn), dataset.labels, scan))
    if isinstance(drawn, vtkDataSet):
        surface = clean_surface(drawn, source).moved(np.linalg.inv(to_shown(scan)))
        return segmentation_from_surface(surface, sole_label(labels), source, scan)
    if not isinstance(drawn, sitk.Image):
        raise InputError(f"{source}: is a {type(drawn).__name__}. Give a SimpleITK image, a vtkPolyData or a path.")
    segmentation = segmentation_from_image(drawn, source, labels)
    return placed_on(segmentation, scan, source) if scan else segmentation


def cases_from(cohort: Cohort, names: Mapping[int, str] | None = None) -> list[Case]:
    """`names` name the values of label maps, in place of a ``dataset.json``."""
    labels = labels_named({value: name for value, name in (names or {}).items() if value})
    if isinstance(cohort, _PATH):
        return [_relabelled(case, labels) for case in read_cohort(Path(cohort))]
    return [_case(f"case {number}", *pair, labels) for number, pair in enumerate(cohort, 1)]


def _case(name: str, image: Channels, drawn: Labels, labels: Mapping[int, Label]) -> Case:
    given = [drawn, *image] if isinstance(image, list | tuple) and image else [drawn, image]
    if len(paths := [Path(each).absolute() for each in given if isinstance(each, _PATH)]) == len(given):
        return _relabelled(replace(FileCase.single(paths[1], paths[0], paths[2:]), name=name), labels)
    scan = scan_from(image, f"the image of {name}")
    return LoadedCase(name, scan, segmentation_from(drawn, scan.grid, labels, f"the segmentation of {name}"))


def _relabelled(case: FileCase, labels: Mapping[int, Label]) -> FileCase:
    return replace(case, dataset=replace(case.dataset, labels=labels, regions={})) if labels else case
