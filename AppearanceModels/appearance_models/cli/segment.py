"""``segment``: one scan, or a folder or cohort as a batch."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.atomic import refuse_overwriting
from ..io.file_names import SLICER_SEGMENTATION, WRITABLE, suffix_of
from ..segmentation.settings import SegmentSettings
from .console import Summary, batch_summary, follow, table
from .options import add_executor, add_output, add_settings, executor_from, settings_from

_CAVEATS = {
    "doubtful": "doubtful, so look before you use it",
    "partial": "cut by the edge of the scan, so the volume is only a part's",
    "unsure_side": "the scan does not lie as its header's orientation says, so left and right may be swapped",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="X.aam")
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a scan, or a folder or cohort of scans")
    parser.add_argument("further", type=Path, nargs="*", metavar="CHANNEL", help="one scan's other channels, in order")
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
        if arguments.further:
            raise InputError(f"{arguments.image}: holds many scans, so it takes no channels after it. List them in it.")
        if suffix_of(output) in WRITABLE:
            raise InputError(
                f"{output}: names one file, but {arguments.image} holds many scans. Name a folder for them."
            )
        job = SegmentJob(model, settings, arguments.suffix, arguments.probabilities)
        with executor_from(arguments) as executor:
            outcomes = follow(segment_all(job, arguments.image, output, executor), arguments)
        summary = batch_summary(outcomes, output, job.words[1])
        doubts = [f"{each['name']}: {caveat}" for each in summary.data["cases"] for caveat in _caveats(each)]
        return _with_warnings(summary, doubts + _flattening(model.classifier.overlapping, arguments.suffix))

    paths = result_paths(model, output, arguments.probabilities)
    case = FileCase.single(arguments.image, None, arguments.further, model.channels)
    refuse_overwriting(paths, [arguments.model, case.image, *case.further])
    check_writable(output)
    result = follow(segment(model, case.scan(), settings), arguments)
    write_result(result, paths)
    data = {"found": True, "output": output, "probabilities": paths[1:]} | summary_of(result)
    rows = [
        [each["name"], f"{each['volume_ml']:.4g}{' (partial)' * each['partial']}", f"{each['confidence']:.2f}"]
        for each in data["structures"]
    ]
    text = f"{table(['structure', 'ml', 'confidence'], rows)}\nWrote {output}, with confidence {result.confidence:.2f}."
    return _with_warnings(
        Summary(data, text, [result.remark]),
        _caveats(data) + _flattening(model.classifier.overlapping, suffix_of(output)),
    )


def _caveats(figures: Mapping[str, Any]) -> list[str]:
    return [f"{text}: {', '.join(figures[key])}." for key, text in _CAVEATS.items() if figures.get(key)]


def _flattening(overlapping: Sequence[object], suffix: str) -> list[str]:
    text = (
        f"the structures overlap, and a label map shows only the smaller one there. A {SLICER_SEGMENTATION} has both."
    )
    return [text] if overlapping and suffix != SLICER_SEGMENTATION else []


def _with_warnings(summary: Summary, warnings: list[str]) -> Summary:
    return replace(summary, data={**summary.data, "warnings": warnings}, warnings=[*summary.warnings, *warnings])
