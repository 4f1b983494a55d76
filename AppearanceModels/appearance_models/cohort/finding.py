"""Finding the cases of a cohort: ``images/`` with ``labels/``, a Decathlon or nnU-Net folder, or a CSV of pairs."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, listing
from ..io.dicom_files import is_dicom
from ..io.file_names import can_be_named, file_name, suffix_of
from .dataset import Dataset, read_dataset
from .files import LAYOUTS, FileCase, dataset_beside
from .folders import SCANS, by_case, case_name, entries, is_one_series, scans_in, segmentations_in
from .lists import Entry, listed, read_entries

_LISTS = (".csv", ".tsv", ".txt")


def is_cohort(path: Path) -> bool:
    """Whether a path stands for many scans. A DICOM folder is one scan."""
    return bool(_layout(path)) or not is_one_series(path) if path.is_dir() else suffix_of(path) in _LISTS


def read_cohort(path: Path, channels: int = 1) -> list[FileCase]:
    """The labelled cases, by name. No scan is opened; all that is wrong with the pairing is raised at once.

    `channels` is how many a model expects, which settles what the files leave open.
    """
    path = path.absolute()
    if not (path.is_dir() or suffix_of(path) in _LISTS):
        cause = "is no cohort" if path.exists() else "does not exist"
        raise InputError(f"{path}: {cause}. Choose a folder with images/ and labels/, or a CSV of pairs.")
    dataset = _expecting(read_dataset((path if path.is_dir() else path.parent) / "dataset.json"), channels)
    cases, problems = _pairs_in_folder(path, dataset) if path.is_dir() else (_pairs_in_list(path, dataset), [])
    return _checked(path, cases, problems + [case.problem for case in cases if case.problem])


def find_scans(path: Path, segmentations: Path | None = None, channels: int = 1) -> list[FileCase]:
    """The scans of a cohort or a plain folder, usable or not, each with its namesake in `segmentations`."""
    path = path.absolute()
    images, labels = (_layout(path) if path.is_dir() else None) or (path, None)
    dataset = _expecting(dataset_beside(images / "any" if path.is_dir() else path), channels)
    if segmentations:
        labels = _labels_in(segmentations)
        dataset = replace(dataset_beside(labels / "any"), modality=dataset.modality, channels=dataset.channels)
    drawn = segmentations_in(labels).taken if labels and labels.is_dir() else []
    by_key = {name.casefold(): each for name, each in drawn}
    cases = _in_folder(images, by_key, dataset) if path.is_dir() else _in_list(path, dataset)
    cases = [replace(case, segmentation=by_key.get(case.name.casefold()) if segmentations else None) for case in cases]
    return _checked(path, cases, _repeats(drawn) if segmentations else [])


def passed_over(path: Path, segmentations: Path | None = None) -> dict[str, str]:
    """The files and rows of a folder or list that belong to no case, each with the reason."""
    if not path.is_dir():
        rows = read_entries(path) if suffix_of(path) in _LISTS else []
        found: dict = {f"{path}, line {row.line}": "no case or file is named" for row in rows if not row.is_case}
    elif layout := _layout(path):
        others = [each for each in entries(path) if each not in layout and _may_hold_scans(each)]
        found = dict.fromkeys(others, f"outside {layout[0].name}/") | scans_in(layout[0]).passed_over
        found |= segmentations_in(layout[1]).passed_over if layout[1].is_dir() else {}
    elif is_one_series(path):
        return {
            str(each): "no part of the DICOM series" for each in entries(path) if each.is_dir() or not is_dicom(each)
        }
    else:
        found = scans_in(path).passed_over
    if segmentations and segmentations.is_dir() and is_cohort(path):
        drawn, used = segmentations_in(_labels_in(segmentations)), find_scans(path, segmentations)
        paired = {case.segmentation for case in used}
        found |= drawn.passed_over | {each: "no scan has its name" for _, each in drawn.taken if each not in paired}
        found = {
            key: reason for key, reason in found.items() if not (isinstance(key, Path) and key.absolute() in paired)
        }
    return {str(key): reason for key, reason in found.items()}


def cohort_files(path: Path) -> list[Path]:
    """Everything that a cohort or a folder of scans is read from, which no output may replace."""
    if path.is_dir():
        images, labels = _layout(path) or (path, path)
        folders = [folder for folder in (images, labels) if folder.is_dir()]
        taken = scans_in(images).taken + (segmentations_in(labels).taken if labels.is_dir() else [])
        return [*folders, path / "dataset.json", *(each for _, each in taken)]
    cells = [cell for row in read_entries(path) for cell in (row.image, row.segmentation, *row.further) if cell]
    return [path, path.parent / "dataset.json", *(listed(path, cell) for cell in cells)]


def _in_folder(folder: Path, labelled: Collection[str], dataset: Dataset) -> list[FileCase]:
    cases = []
    for name, files in by_case(scans_in(folder).taken, labelled, dataset.channels):
        image, *further = (files[number] for number in sorted(files))
        missing = [number for number in range(max(files)) if number not in files]
        problem = f"{image}: its channel {name}_{missing[0]:04} is missing. Add it." if missing else ""
        cases.append(FileCase(name, image, None, dataset, tuple(further), problem))
    return cases


def _in_list(path: Path, dataset: Dataset) -> list[FileCase]:
    rows = [row for row in read_entries(path) if row.is_case]
    return [
        FileCase(
            name,
            listed(path, row.image) if row.image else path,
            listed(path, row.segmentation) if row.segmentation else None,
            dataset,
            tuple(listed(path, cell) for cell in row.further),
            "" if row.image else _blank(path, row, "image"),
        )
        for name, row in zip(_case_names(path, rows), rows, strict=True)
    ]


def _pairs_in_folder(path: Path, dataset: Dataset) -> tuple[list[FileCase], list[str]]:
    layout = _layout(path)
    if not layout or not layout[1].is_dir():
        raise InputError(
            f"{path}: has no images/ and labels/ folders, nor imagesTr/ and labelsTr/. Choose the folder that has."
        )
    drawn = segmentations_in(layout[1]).taken
    by_key = {name.casefold(): each for name, each in drawn}
    cases = [
        replace(case, segmentation=by_key.get(case.name.casefold())) for case in _in_folder(layout[0], by_key, dataset)
    ]
    problems = _repeats(drawn) + [
        f"{case.image}: has no segmentation of the same name in {layout[1].name}/. Add or remove one."
        for case in cases
        if not case.segmentation
    ]
    lone = set(by_key.values()) - {case.segmentation for case in cases}
    problems += [
        f"{each}: has no scan of the same name in {layout[0].name}/. Add or remove one." for each in sorted(lone)
    ]
    return cases, problems


def _pairs_in_list(path: Path, dataset: Dataset) -> list[FileCase]:
    rows, problems = [row for row in read_entries(path) if row.is_case], []
    if rows and not any(row.segmentation for row in rows):
        raise InputError(f"{path}: lists no segmentations. Add a column with the header 'segmentation'.")
    for row in rows:
        for role, cell in (
            *(("image", each) for each in (row.image, *row.further)),
            ("segmentation", row.segmentation),
        ):
            if not cell:
                problems.append(_blank(path, row, role))
            elif not can_be_named(cell):
                problems.append(f"{path}, line {row.line}: {cell!r} cannot be named here. Use a UTF-8 locale.")
            elif not os.path.exists(listed(path, cell)):  # noqa: PTH110  Path.exists raises for impossible names.
                problems.append(f"{path}, line {row.line}: {cell!r} does not exist. Paths start at the list's folder.")
    if problems:
        raise InputError(listing(path, problems))
    return _in_list(path, dataset)


def _blank(path: Path, row: Entry, role: str) -> str:
    return f"{path}, line {row.line}: the {role} is missing. Fill it in or remove the row."


def _case_names(path: Path, rows: Sequence[Entry]) -> list[str]:
    """The given name, or else the file's, fit to name a file. Where files share a name, their folders' go in front."""
    given = [(row.name or ("" if row.image else f"line {row.line}"), listed(path, row.image)) for row in rows]
    names = [name or case_name(image) for name, image in given]
    if len({name.casefold() for name in names}) < len(names):
        names = [name or f"{image.parent.name}_{case_name(image)}" for name, image in given]
    return [file_name(unicodedata.normalize("NFC", name)) for name in names]


def _expecting(dataset: Dataset, channels: int) -> Dataset:
    return replace(dataset, channels=max(dataset.channels, channels))


def _layout(path: Path) -> tuple[Path, Path] | None:
    """The folders of images and of labels. The second may not exist."""
    folders = {each.name.lower(): each for each in entries(path) if each.is_dir()}
    found = ((folders[images], folders.get(labels, path / labels)) for images, labels in LAYOUTS if images in folders)
    return next(found, None)


def _labels_in(folder: Path) -> Path:
    return (folder / "labels" if (folder / "labels").is_dir() else folder).absolute()


def _may_hold_scans(path: Path) -> bool:
    return path.name.lower().startswith("images") if path.is_dir() else suffix_of(path) in SCANS


def _repeats(named: Iterable[tuple[str, Path]]) -> list[str]:
    groups = defaultdict(list)
    for name, path in named:
        groups[name.casefold()].append(str(path))
    return [
        f"{' and '.join(paths)}: are both the case {key!r}. Rename or remove one."
        for key, paths in groups.items()
        if len(paths) > 1
    ]


def _checked(path: Path, cases: Sequence[FileCase], problems: list[str]) -> list[FileCase]:
    """The cases by name, unless there are `problems`, two of one name, or none."""
    if problems := problems + _repeats((case.name, case.image) for case in cases):
        raise InputError(listing(path, problems))
    if not cases:
        raise InputError(f"{path}: holds no scans. Add NRRD, NIfTI or MetaImage files, or DICOM folders.")
    return sorted(cases, key=lambda case: case.name)
