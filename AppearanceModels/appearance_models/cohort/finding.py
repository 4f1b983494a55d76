"""Finding the cases of a cohort: ``images/`` with ``labels/``, a Decathlon or nnU-Net folder, or a CSV of pairs."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, listing
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Scan, Volume
from ..io.dicom import series_in
from ..io.file_names import MESHES, VOLUMES, file_name, stem_of, suffix_of, visible_entries
from ..io.reading import read_scan, read_segmentation
from .lists import Dataset, read_dataset, read_entries

_LAYOUTS = (("images", "labels"), ("imagestr", "labelstr"), ("imagests", "labelsts"))
_CHANNEL = re.compile(r"_000\d$")
_SCANS = [suffix for suffix in VOLUMES if not suffix.startswith(".seg.")]
_LISTS = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class FileCase:
    """A scan on disk, its segmentation if it has one, and what its cohort's ``dataset.json`` says of them."""

    name: str
    image: Path
    segmentation: Path | None
    dataset: Dataset

    @classmethod
    def single(cls, image: Path, segmentation: Path | None = None) -> "FileCase":
        """Files that were named one by one. Each may lie in a cohort."""
        labels = dataset_beside(segmentation).labels if segmentation else {}
        return cls(stem_of(image), image, segmentation, Dataset(labels, dataset_beside(image).modality))

    def scan(self) -> Scan:
        scan = read_scan(self.image)
        return Scan(scan.array, scan.grid, scan.modality or self.dataset.modality)

    def load(self) -> tuple[Volume, Segmentation]:
        if self.segmentation is None:
            raise InputError(f"{self.image}: has no segmentation of the same name. Add one.")
        scan = self.scan()
        return scan, read_segmentation(self.segmentation, self.dataset.labels, scan.grid)


def is_cohort(path: Path) -> bool:
    """Whether a path stands for many scans. A DICOM folder is one."""
    if not path.is_dir():
        return suffix_of(path) in _LISTS
    has_volumes = any(suffix_of(each) in _SCANS for each in _entries(path))
    return has_volumes or bool(_layout(path)) or not series_in(path)


def read_cohort(path: Path) -> list[FileCase]:
    """The labelled cases, by name. No scan is opened; all that is wrong with the pairing is raised at once."""
    path = path.absolute()
    if path.is_dir():
        pairs, problems = _pairs_in_folder(path)
    elif suffix_of(path) in _LISTS:
        pairs, problems = _pairs_in_list(path)
    else:
        cause = "is no cohort" if path.exists() else "does not exist"
        raise InputError(f"{path}: {cause}. Choose a folder with images/ and labels/, or a CSV of pairs.")
    _refuse(path, problems + _repeats((name, image) for name, image, _ in pairs), pairs)
    dataset = read_dataset((path if path.is_dir() else path.parent) / "dataset.json")
    return [FileCase(*pair, dataset) for pair in sorted(pairs)]


def find_scans(path: Path, segmentations: Path | None = None) -> list[FileCase]:
    """The scans of a cohort or a plain folder, readable or not, each with its namesake in `segmentations`."""
    path = path.absolute()
    if path.is_dir():
        scans = _scans_in_folder(path)
    else:
        entries = [(entry.name, _listed(path, entry.image)) for entry in read_entries(path) if entry.image]
        scans = list(zip(_case_names(entries), (image for _, image in entries), strict=True))
    _refuse(path, _repeats(scans), scans)
    dataset, drawn = dataset_beside(scans[0][1] if path.is_dir() else path), {}
    if segmentations:
        folder = (segmentations / "labels" if (segmentations / "labels").is_dir() else segmentations).absolute()
        drawn = {_name(each).casefold(): each for each in _files(folder, VOLUMES + MESHES)}
        dataset = Dataset(dataset_beside(folder / "any").labels, dataset.modality)
    return [FileCase(name, image, drawn.get(name.casefold()), dataset) for name, image in sorted(scans)]


def cohort_files(path: Path) -> list[Path]:
    """Everything that a cohort or a folder of scans is read from, which no output may replace."""
    if path.is_dir():
        folders = [folder for folder in _layout(path) or [path] if folder.is_dir()]
        return [
            *folders,
            path / "dataset.json",
            *(each for folder in folders for each in _files(folder, VOLUMES + MESHES)),
        ]
    cells = [cell for entry in read_entries(path) for cell in (entry.image, entry.segmentation) if cell]
    return [path, path.parent / "dataset.json", *(_listed(path, cell) for cell in cells)]


def dataset_beside(file: Path) -> Dataset:
    """The ``dataset.json`` of the cohort that a scan or label map lies in, if it does."""
    folder = file.absolute().parent
    in_cohort = any(folder.name.lower() in layout for layout in _LAYOUTS)
    return read_dataset((folder.parent if in_cohort else folder) / "dataset.json")


def _scans_in_folder(path: Path) -> list[tuple[str, Path]]:
    """nnU-Net's ``_0000`` is a channel, unless the files are one run of numbers, as ``case_0000`` to ``case_0003``."""
    folder = layout[0] if (layout := _layout(path)) else path
    scans = [(_name(each), each) for each in _files(folder, _SCANS)]
    firsts = [(name[:-5], each) for name, each in scans if name.endswith("_0000")]
    cases = {name for name, _ in firsts}
    channels = all(_CHANNEL.search(name) and name[:-5] in cases for name, _ in scans)
    in_nnunet = folder.name.lower() in ("imagestr", "imagests") and len(firsts) > 1
    return firsts if channels and (in_nnunet or len(firsts) == len(scans)) else scans


def _pairs_in_folder(path: Path) -> tuple[list[tuple[str, Path, Path]], list[str]]:
    layout = _layout(path)
    if not layout or not layout[1].is_dir():
        raise InputError(
            f"{path}: has no images/ and labels/ folders, nor imagesTr/ and labelsTr/. Choose the folder that has."
        )
    images = [(_name(each), each) for each in _files(layout[0], _SCANS)]
    segmentations = [(_name(each), each) for each in _files(layout[1], VOLUMES + MESHES) if not each.is_dir()]
    problems = _repeats(segmentations)
    by_key = {name.casefold(): each for name, each in segmentations}
    pairs = []
    for name, image in images:
        if name.casefold() in by_key:
            pairs.append((name, image, by_key[name.casefold()]))
        elif not (_CHANNEL.search(name) and name[:-5].casefold() in by_key):
            problems.append(f"{image}: has no segmentation of the same name in {layout[1].name}/. Add or remove one.")
        elif name.endswith("_0000"):  # nnU-Net's first channel.
            pairs.append((name[:-5], image, by_key[name[:-5].casefold()]))
    lone = set(by_key.values()) - {segmentation for _, _, segmentation in pairs}
    problems += [
        f"{each}: has no scan of the same name in {layout[0].name}/. Add or remove one." for each in sorted(lone)
    ]
    return pairs, problems


def _pairs_in_list(path: Path) -> tuple[list[tuple[str, Path, Path]], list[str]]:
    entries, problems = read_entries(path), []
    if entries and not any(entry.segmentation for entry in entries):
        raise InputError(f"{path}: lists no segmentations. Add a column with the header 'segmentation'.")
    for entry in entries:
        for role, cell in (("image", entry.image), ("segmentation", entry.segmentation)):
            if not cell:
                problems.append(f"{path}, line {entry.line}: the {role} is missing. Fill it in or remove the row.")
            elif not os.path.exists(_listed(path, cell)):  # noqa: PTH110  Path.exists raises for impossible names.
                problems.append(
                    f"{path}, line {entry.line}: {cell!r} does not exist. Paths start at the list's folder."
                )
    if problems:
        raise InputError(listing(path, problems))
    images = [_listed(path, entry.image) for entry in entries]
    names = _case_names([(entry.name, image) for entry, image in zip(entries, images, strict=True)])
    return list(zip(names, images, (_listed(path, entry.segmentation) for entry in entries), strict=True)), []


def _case_names(rows: Sequence[tuple[str, Path]]) -> list[str]:
    """The given name, or else the file's, fit to name a file. Where files share a name, their folders' go in front."""
    names = [name or _name(image) for name, image in rows]
    if len(set(names)) < len(names):
        names = [name or f"{image.parent.name}_{_name(image)}" for name, image in rows]
    return [file_name(name) for name in names]


def _listed(path: Path, cell: str) -> Path:
    return path.parent / cell.replace("\\", "/")


def _layout(path: Path) -> tuple[Path, Path] | None:
    """The folders of images and of labels. The second may not exist."""
    folders = {each.name.lower(): each for each in _entries(path) if each.is_dir()}
    found = ((folders[images], folders.get(labels, path / labels)) for images, labels in _LAYOUTS if images in folders)
    return next(found, None)


def _files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """Files of these kinds, and DICOM folders."""
    return [each for each in _entries(folder) if (series_in(each) if each.is_dir() else suffix_of(each) in suffixes)]


def _entries(folder: Path) -> list[Path]:
    try:
        return visible_entries(folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}). Check the path.") from error


def _name(path: Path) -> str:
    return unicodedata.normalize("NFC", stem_of(path))


def _repeats(named: Iterable[tuple[str, Path]]) -> list[str]:
    groups = defaultdict(list)
    for name, path in named:
        groups[name.casefold()].append(str(path))
    return [
        f"{' and '.join(paths)}: are both the case {key!r}. Rename or remove one."
        for key, paths in groups.items()
        if len(paths) > 1
    ]


def _refuse(path: Path, problems: Sequence[str], found: Sequence[object]) -> None:
    if problems:
        raise InputError(listing(path, problems))
    if not found:
        raise InputError(f"{path}: holds no scans. Add NRRD, NIfTI or MetaImage files, or DICOM folders.")
