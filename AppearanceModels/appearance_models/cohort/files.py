"""A case that lies on disk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Scan, Volume
from ..io.file_names import stem_of
from ..io.placement import onto_scan
from ..io.reading import read_channels, read_scan, read_segmentation
from .dataset import Dataset, read_dataset
from .folders import by_case, scans_in

LAYOUTS = (("images", "labels"), ("imagestr", "labelstr"), ("imagests", "labelsts"))


@dataclass(frozen=True)
class FileCase:
    """A scan on disk, its segmentation if it has one, and what its cohort's ``dataset.json`` says of them.

    `further` are the files of the scan's other channels. A case with a `problem` raises it when it is read.
    """

    name: str
    image: Path
    segmentation: Path | None
    dataset: Dataset
    further: tuple[Path, ...] = ()
    problem: str = ""

    @classmethod
    def single(
        cls, image: Path, segmentation: Path | None = None, further: Sequence[Path] = (), channels: int = 1
    ) -> "FileCase":
        """Files that were named one by one. Each may lie in a cohort.

        Where several `channels` are wanted of one file, it is 4D, or is nnU-Net's ``_0000`` with the others beside it.
        """
        if channels > 1 and not further and stem_of(image).endswith("_0000"):
            cases = by_case(scans_in(image.parent).taken, (), channels)
            own = next((files for _, files in cases if files.get(0) == image), {})
            further = [own[number] for number in sorted(own)[1:]]
        named, scanned = dataset_beside(segmentation) if segmentation else Dataset(), dataset_beside(image)
        dataset = replace(named, modality=scanned.modality, channels=max(channels, scanned.channels))
        return cls(stem_of(image), image, segmentation, dataset, tuple(further))

    def scan(self) -> Scan:
        """A 4D file is a scan with several channels only where several are expected."""
        if self.problem:
            raise InputError(self.problem)
        is_4d = self.dataset.channels > 1 and not self.further
        first, *others = read_channels(self.image) if is_4d else map(read_scan, (self.image, *self.further))
        return with_channels(replace(first, modality=first.modality or self.dataset.modality), others)

    def load(self) -> tuple[Volume, Segmentation]:
        if self.segmentation is None:
            raise InputError(self.problem or f"{self.image}: has no segmentation of the same name. Add one.")
        scan = self.scan()
        return scan, self.dataset.with_regions(read_segmentation(self.segmentation, self.dataset.labels, scan.grid))


def with_channels(first: Volume, further: Sequence[Volume]) -> Scan:
    """One scan, with every channel in the first one's frame."""
    placed = tuple(each.moved(onto_scan(each.grid, first.grid)) for each in further)
    return Scan(first.array, first.grid, getattr(first, "modality", ""), placed)


def dataset_beside(file: Path) -> Dataset:
    """The ``dataset.json`` of the cohort that a scan or label map lies in, if it does."""
    folder = file.absolute().parent
    in_cohort = any(folder.name.lower() in layout for layout in LAYOUTS)
    return read_dataset((folder.parent if in_cohort else folder) / "dataset.json")
