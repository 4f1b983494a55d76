"""What ``inspect`` and ``refine`` share: a prior, and one segmented scan or a cohort of them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .build_prior import add_labels

if TYPE_CHECKING:
    from ..cohort.finding import FileCase
    from ..imaging.segmentation import Segment, Segmentation
    from ..prior.protocol import Protocol


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("prior", type=Path, metavar="X.mpam")
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a scan, a folder of scans, or a whole cohort")
    help = "its segmentation, or a folder of them named like the scans; a cohort has its own"
    parser.add_argument("segmentation", type=Path, nargs="?", metavar="SEGMENTATION", help=help)
    add_labels(parser, "the prior's, or the only segment")


def is_batch(arguments: Namespace) -> bool:
    from ..cohort.finding import is_cohort

    batch = is_cohort(arguments.image)
    if not batch and not arguments.segmentation:
        raise InputError(f"{arguments.image}: is no cohort. Give the scan's segmentation after it.")
    return batch


def cases_from(arguments: Namespace) -> "list[FileCase]":
    """A scan of a batch whose segmentation is missing gets a path that does not exist, to be reported later."""
    from ..cohort.finding import FileCase, find_scans, labels_beside, read_cohort
    from ..io.file_names import MESHES, VOLUMES, stem_of, suffix_of, visible_entries

    image, drawn = arguments.image, arguments.segmentation
    if not is_batch(arguments):
        return [FileCase(stem_of(image), image, drawn, labels_beside(drawn))]
    if not drawn:
        return read_cohort(image)
    if not drawn.is_dir():
        raise InputError(f"{drawn}: is no folder, but {image} holds many scans. Choose their segmentations' folder.")
    drawn = (drawn / "labels" if (drawn / "labels").is_dir() else drawn).absolute()
    files = {stem_of(each).casefold(): each for each in visible_entries(drawn) if suffix_of(each) in VOLUMES + MESHES}
    labels = labels_beside(drawn / "any")
    return [
        FileCase(name, scan, files.get(name.casefold(), drawn / name), labels)
        for name, scan in find_scans(image).items()
    ]


def inputs_of(arguments: Namespace, cases: "list[FileCase]") -> list[Path]:
    """What no output may replace."""
    return [arguments.prior, arguments.image, *(path for case in cases for path in (case.image, case.segmentation))]


def chosen_segment(protocol: "Protocol", segmentation: "Segmentation", arguments: Namespace) -> "Segment":
    """Of a single segmentation. A lone segment is meant whatever its name."""
    from ..prior.protocol import structure_of

    try:
        if len(segmentation.segments) == 1:
            return structure_of(segmentation, arguments.label)
        return protocol.structure_in(segmentation, arguments.label)
    except InputError as error:
        raise InputError(f"{arguments.segmentation}: {error} Choose a drawn segment with --label.") from error
