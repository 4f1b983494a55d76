"""``segment``: one scan, or a folder or cohort as a batch."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from ..errors import InputError
from ..io.atomic import refuse_overwriting
from ..io.file_names import SLICER_SEGMENTATION, WRITABLE, suffix_of
from ..segmentation.settings import SegmentSettings
from . import console
from .console import Summary, follow, table
from .options import add_executor, add_output, add_settings, executor_from, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="X.aam")
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a scan, or a folder or cohort of scans")
    add_output(parser, "FILE", "a .seg.nrrd, or a label map by any other suffix; for many scans, a folder")
    parser.add_argument(
        "--suffix",
        choices=WRITABLE,
        default=SLICER_SEGMENTATION,
        help="the kind of file, for many scans (default: %(default)s)",
    )
    parser.add_argument("--probabilities", action="store_true", help="also write each structure's probability map")
    add_settings(parser, SegmentSettings)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..cohort.finding import is_cohort

    return _run_batch(arguments) if is_cohort(arguments.image) else _run_one(arguments)


def _run_one(arguments: Namespace) -> Summary:
    from ..io.reading import read_scan
    from ..io.writing import check_writable
    from ..segmentation.export import measurements, result_paths, write_result
    from ..segmentation.model import MODEL_FORMAT
    from ..segmentation.segmenting import segment

    settings, model = settings_from(arguments, SegmentSettings), MODEL_FORMAT.load(arguments.model)
    paths = result_paths(model, arguments.output, arguments.probabilities)
    refuse_overwriting(paths, [arguments.model, arguments.image])
    check_writable(arguments.output)
    result = follow(segment(model, read_scan(arguments.image), settings), arguments)
    write_result(result, paths)
    structures = measurements(result)
    rows = [[each.name, f"{each.volume_ml:.4g}", f"{each.confidence:.2f}"] for each in structures]
    data = {"found": True, "output": paths[0], "confidence": result.confidence, "doubtful": result.doubtful}
    return Summary(
        data | {"structures": [asdict(each) for each in structures], "probabilities": paths[1:]},
        f"{table(['structure', 'ml', 'confidence'], rows)}\nWrote {paths[0]}, with confidence {result.confidence:.2f}.",
        [_doubt(result.doubtful)] if result.doubtful else [],
    )


def _run_batch(arguments: Namespace) -> Summary:
    from ..cohort.finding import cohort_files, find_scans
    from ..runtime.batch import FAILED, NOT_FOUND, SEGMENTED, TABLE, segment_all
    from ..segmentation.model import MODEL_FORMAT

    folder, scans = arguments.output, find_scans(arguments.image)
    refuse_overwriting([folder, folder / TABLE], [arguments.model, arguments.image, *cohort_files(arguments.image)])
    if suffix_of(folder) in WRITABLE:
        raise InputError(f"{folder}: names one file, but {arguments.image} holds many scans. Name a folder for them.")
    settings, model = settings_from(arguments, SegmentSettings), MODEL_FORMAT.load(arguments.model)
    with executor_from(arguments) as executor:
        steps = segment_all(model, scans, folder, settings, arguments.suffix, arguments.probabilities, executor)
        outcomes = follow(steps, arguments)
    done, missed, failed = (
        [each.name for each in outcomes if each.status == kind] for kind in (SEGMENTED, NOT_FOUND, FAILED)
    )
    resumed = sum(each.resumed for each in outcomes)
    cases = [
        {
            "name": each.name,
            "status": each.status,
            "output": folder / f"{each.name}{arguments.suffix}" if each.files else None,
            "confidence": each.confidence,
            "doubtful": each.doubtful,
            "message": each.message,
        }
        for each in outcomes
    ]
    return Summary(
        {
            "output": folder,
            "segmented": len(done),
            "resumed": resumed,
            "not_found": missed,
            "failed": failed,
            "cases": cases,
        },
        f"Segmented {len(done)} of {len(outcomes)} scans"
        + (f" ({resumed} were already done)" if resumed else "")
        + f". See {folder / TABLE}.",
        [f"{each.name}: {each.status}: {each.message}" for each in outcomes if each.message]
        + [f"{each.name}: {_doubt(each.doubtful)}" for each in outcomes if each.doubtful],
        console.BAD_INPUT if failed else console.NOT_FOUND if missed else console.DONE,
    )


def _doubt(names: list[str]) -> str:
    return f"doubtful, so look before you use it: {', '.join(names)}."
