"""``info``: what a model file holds."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..prior.settings import PriorSettings
from ..settings import Settings
from . import prior_info
from .console import Summary, table
from .options import given_settings

if TYPE_CHECKING:
    from ..segmentation.model import AppearanceModel


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a prior (.mpam) or a model (.aam)")
    prior_info.add_arguments(parser)


def run(arguments: Namespace) -> Summary:
    from ..formats.aam import MODEL_FORMAT
    from ..formats.archive import format_name
    from ..formats.mpam import PRIOR_FORMAT

    path, name = arguments.file, format_name(arguments.file)
    if name == PRIOR_FORMAT.name or (name is None and path.suffix.lower() == ".mpam"):
        return prior_info.describe(path, arguments)
    model = MODEL_FORMAT.load(path)
    if given_settings(arguments, PriorSettings):
        raise InputError(f"{path}: is no prior, so it has no J or beta. Leave out --j and --beta.")
    return _describe_model(model)


def _describe_model(model: "AppearanceModel") -> Summary:
    report, parts = model.report, model.parts.parts
    structures = [
        {"name": each.label.name, "value": each.label.value, "volume_ml": each.mean.volume / 1000}
        for each in model.structures
    ]
    curves = list(enumerate(zip(report.compactness, report.generalisation[1:], strict=False), 1))
    shown = [each for each in curves if each[0] in (1, 2, 3, 5, 10, 20, len(curves))]
    lines = [
        f"A parts-and-appearance model. Training cases: {report.case_count}. Parts: {len(parts.errors)}, with a mean "
        f"error of {parts.errors.mean():.2g} mm.",
        table(
            ["structure", "value", "mean shape, ml"],
            [[each.label.name, str(each.label.value), f"{each.mean.volume / 1000:.4g}"] for each in model.structures],
        ),
        table(
            ["shape modes", "compactness", "generalisation, mm"],
            [[str(count), f"{share:.0%}", f"{error:.2f}"] for count, (share, error) in shown],
        ),
        _settings_line(model.settings),
    ]
    data = {
        "kind": "model",
        "cases": report.case_count,
        "structures": structures,
        "parts": len(parts.errors),
        "part_errors_mm": parts.errors,
        "shape_modes": len(report.compactness),
        "compactness": report.compactness,
        "generalisation_mm": report.generalisation,
        "warnings": report.warnings,
        "settings": asdict(model.settings),
    }
    return Summary(data, "\n\n".join(lines), report.warnings)


def _settings_line(settings: Settings) -> str:
    values = (f"{name} {'auto' if value is None else value}" for name, value in asdict(settings).items())
    return f"Settings: {', '.join(values)}."
