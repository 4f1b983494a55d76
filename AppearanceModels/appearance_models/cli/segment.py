"""``segment``: one scan, or a folder or cohort as a batch."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..io.atomic import refuse_overwriting
from ..io.file_names import SLICER_SEGMENTATION, WRITABLE, suffix_of
from ..segmentation.settings import SegmentSettings
from .console import Summary, batch_summary, follow, table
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
    from ..cohort.finding import FileCase, is_cohort
    from ..formats.aam import MODEL_FORMAT
    from ..io.writing import check_writable
    from ..segmentation.export import SegmentJob, result_paths, segment_all, summary_of, write_result
    from ..segmentation.segmenting import segment

    settings, model, output = (
        settings_from(arguments, SegmentSettings),
        MODEL_FORMAT.load(arguments.model),
        arguments.output,
    )
    if is_cohort(arguments.image):
        if suffix_of(output) in WRITABLE:
            raise InputError(
                f"{output}: names one file, but {arguments.image} holds many scans. Name a folder for them."
            )
        job = SegmentJob(model, settings, arguments.suffix, arguments.probabilities)
        with executor_from(arguments) as executor:
            outcomes = follow(segment_all(job, arguments.image, output, executor), arguments)
        summary = batch_summary(outcomes, output, job.words[1])
        doubts = [
            f"{each['name']}: {_doubt(each['doubtful'])}" for each in summary.data["cases"] if each.get("doubtful")
        ]
        return replace(summary, warnings=[*summary.warnings, *doubts])

    paths = result_paths(model, output, arguments.probabilities)
    refuse_overwriting(paths, [arguments.model, arguments.image])
    check_writable(output)
    result = follow(segment(model, FileCase.single(arguments.image).scan(), settings), arguments)
    write_result(result, paths)
    data = {"found": True, "output": output, "probabilities": paths[1:]} | summary_of(result)
    rows = [[each["name"], f"{each['volume_ml']:.4g}", f"{each['confidence']:.2f}"] for each in data["structures"]]
    text = f"{table(['structure', 'ml', 'confidence'], rows)}\nWrote {output}, with confidence {result.confidence:.2f}."
    return Summary(data, text, [result.remark, _doubt(result.doubtful) if result.doubtful else ""])


def _doubt(names: list[str]) -> str:
    return f"doubtful, so look before you use it: {', '.join(names)}."
