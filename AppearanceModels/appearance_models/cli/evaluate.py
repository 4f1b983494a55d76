"""``evaluate``: a model against reference labels, with the paper's tables."""

from argparse import ArgumentParser, Namespace
from dataclasses import astuple, replace
from pathlib import Path
from statistics import fmean, pstdev
from typing import TYPE_CHECKING, Any

from ..segmentation.settings import STARTS, SegmentSettings
from .console import Summary, follow, table
from .options import add_executor, add_output, add_settings, executor_from, settings_from

if TYPE_CHECKING:
    from ..segmentation.evaluation import Evaluation

_HEADER = ("case", "start", "structure", "found", "confidence", "dice", "mean_distance_mm", "distance_95_mm")
_THRESHOLDS = (0.5, 0.6, 0.7)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="X.aam")
    parser.add_argument("cohort", type=Path, metavar="COHORT", help="labelled scans: a folder or a CSV of pairs")
    add_output(parser, "FILE.csv", "one row for each case, start and structure")
    parser.add_argument("--all-starts", action="store_true", help="compare the three starts, as the paper does")
    parser.add_argument(
        "--folds", type=int, metavar="N", help="cross-validate: train N times with the model's structures and settings"
    )
    add_settings(parser, SegmentSettings)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..cohort.check import check_cohort
    from ..cohort.finding import cohort_files, read_cohort
    from ..formats.aam import MODEL_FORMAT
    from ..io.atomic import refuse_overwriting
    from ..io.tables import write_csv
    from ..segmentation.evaluation import cross_validate, evaluate

    model = MODEL_FORMAT.load(arguments.model)
    cases = read_cohort(arguments.cohort, model.channels)
    refuse_overwriting([arguments.output], [arguments.model, *cohort_files(arguments.cohort)])
    settings = settings_from(arguments, SegmentSettings)
    starts = STARTS if arguments.all_starts else (settings.start,)
    runs = [replace(settings, start=start) for start in starts]
    with executor_from(arguments) as executor:
        follow(check_cohort(cases, (), settings.modality, executor), arguments)
        if arguments.folds is None:
            evaluation = follow(evaluate(model, cases, runs, executor), arguments)
        else:
            evaluation = follow(cross_validate(model, cases, runs, arguments.folds, executor), arguments)
    write_csv(
        arguments.output, _HEADER, [(*astuple(score)[:-1], *astuple(score.agreement)) for score in evaluation.scores]
    )
    summaries = {start: _summary(evaluation, start) for start in starts}
    data = {"output": arguments.output, "cases": len(cases), "mean_dice": summaries[settings.start]["dice"]["mean"]}
    unscored = {
        name: [case for case, own in evaluation.unscored if own == name] for _, name in sorted(evaluation.unscored)
    }
    warnings = [
        f"{name!r} is not scored in {', '.join(cases)}, as no label there has that name."
        for name, cases in unscored.items()
    ] + list(dict.fromkeys(evaluation.warnings))
    data |= {"starts": summaries, "unscored": unscored, "warnings": warnings}
    return Summary(data, f"{_table(summaries)}\nWrote {arguments.output}.", warnings)


def _summary(evaluation: "Evaluation", start: str) -> dict[str, Any]:
    scores = [score for score in evaluation.scores if score.start == start]
    part_errors = [part for part in evaluation.part_errors if part.start == start]
    dice = [score.agreement.dice for score in scores]
    return {
        "structures": {name: _spread(values) for name, values in evaluation.dice_by_structure(start).items()},
        "dice": _spread(dice),
        "share_under": {limit: fmean(value < limit for value in dice) for limit in _THRESHOLDS},
        "not_found": sorted({score.case for score in scores if not score.found}),
        "part_rank": _spread([part.rank for part in part_errors]),
        "part_error_mm": _spread([part.error for part in part_errors]),
    }


def _spread(values: list[float]) -> dict[str, float] | None:
    return {"mean": fmean(values), "sd": pstdev(values)} if values else None


def _table(summaries: dict[str, dict[str, Any]]) -> str:
    def cell(spread: dict[str, float] | None, digits: int = 3) -> str:
        return f"{spread['mean']:.{digits}f} ({spread['sd']:.{digits}f})" if spread else "-"

    columns = list(summaries.values())
    rows = [[name, *(cell(each["structures"][name]) for each in columns)] for name in columns[0]["structures"]]
    rows.append(["all structures", *(cell(each["dice"]) for each in columns)])
    rows += [[f"under {limit}", *(f"{each['share_under'][limit]:.1%}" for each in columns)] for limit in _THRESHOLDS]
    rows.append(["cases not found", *(str(len(each["not_found"])) for each in columns)])
    rows.append(["part rank", *(cell(each["part_rank"], 2) for each in columns)])
    rows.append(["part error, mm", *(cell(each["part_error_mm"], 1) for each in columns)])
    return table(["Dice (sd) by start", *summaries], rows)
