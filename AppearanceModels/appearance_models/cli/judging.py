"""What ``inspect`` and ``refine`` share: a model, and one segmented scan or a cohort of them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..settings import ScanSettings
from .build_prior import add_labels
from .options import add_settings

if TYPE_CHECKING:
    from ..cohort.finding import FileCase


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model (.aam) or a prior (.mpam)")
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a scan, a folder of scans, or a whole cohort")
    help = "its segmentation, or a folder of them named like the scans; a cohort has its own"
    parser.add_argument("segmentation", type=Path, nargs="?", metavar="SEGMENTATION", help=help)
    add_labels(parser, "with a model, the structures to judge; with a prior, its segments (default: the model's own)")
    add_settings(parser, ScanSettings)


def cases_from(arguments: Namespace, channels: int) -> "tuple[list[FileCase], bool]":
    """The cases, and whether they are a batch."""
    from ..cohort.finding import FileCase, find_scans, is_cohort, read_cohort

    image, drawn = arguments.image, arguments.segmentation
    if not is_cohort(image):
        if not drawn:
            raise InputError(f"{image}: is no cohort. Give the scan's segmentation after it.")
        return [FileCase.single(image, drawn, channels=channels)], False
    if drawn and not drawn.is_dir():
        raise InputError(f"{drawn}: is no folder, but {image} holds many scans. Choose their segmentations' folder.")
    return find_scans(image, drawn, channels) if drawn else read_cohort(image, channels), True


def inputs_of(arguments: Namespace, cases: "list[FileCase]") -> list[Path]:
    """What no output may replace."""
    return [
        arguments.model,
        arguments.image,
        *(path for case in cases for path in (case.image, case.segmentation, *case.further) if path),
    ]
