"""What ``info`` says of a prior."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..prior.settings import PriorSettings
from .console import Summary, table
from .options import add_settings, given_settings

if TYPE_CHECKING:
    from ..inspection.prior import Prior

_THRESHOLDS = [tenths / 10 for tenths in range(11)]


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, PriorSettings, ["j", "beta"], default="the file's own")


def opened(path: Path, arguments: Namespace) -> "Prior":
    """At the J and beta that were given, or else at the file's own."""
    from ..formats.mpam import PRIOR_FORMAT

    prior = PRIOR_FORMAT.load(path)
    settings = replace(prior.settings, **given_settings(arguments, PriorSettings))
    return prior.tuned(settings.j, settings.beta)


def describe(path: Path, arguments: Namespace) -> Summary:
    import numpy as np

    from ..reports.prior_tables import mode_rows

    prior = opened(path, arguments)
    words = {row["mode"]: row["description"] for row in mode_rows(prior)}
    counts = prior.mode_counts(np.array(_THRESHOLDS))
    subjects = [
        {
            "name": each.name,
            "modes": each.clustering.mode_count,
            "auto_beta": each.clustering.auto_beta,
            "merged_into": merged,
        }
        for each, merged in zip(prior.subjects, prior.equivalence, strict=True)
    ]
    modes = [
        {"name": mode.name, "share": mode.share, "subjects": mode.subjects, "mean": mode.mean, "sd": mode.sd}
        | {"description": words[mode.name]}
        for mode in prior.modes
    ]
    data = {
        "kind": "prior",
        "structure": prior.label.name,
        "ct": prior.protocol.ct,
        "modality": str(prior.protocol.modality),
        "modes": len(modes),
        "modes_by_j": dict(zip(_THRESHOLDS, counts, strict=True)),
        "mode_table": modes,
        "offsets_mm": prior.offsets,
        "subjects": subjects,
        "settings": asdict(prior.settings),
        "j": prior.j,
        "tuned": prior.tuning is not None,
    }
    rows = [
        [
            mode.name,
            f"{mode.share:.1%}",
            str(len(mode.subjects)),
            f"{mode.mean.mean():.3g}",
            f"{mode.sd.mean():.3g}",
            words[mode.name],
        ]
        for mode in sorted(prior.modes, key=lambda mode: -mode.share)
    ]
    lines = [
        f"A prior of {prior.label.name} in scans that are {prior.protocol.modality}. "
        f"Subjects: {len(subjects)}. Modes at J = {prior.j:g}: {len(modes)}.",
        table(["", "share", "subjects", "mean", "sd", "looks"], rows),
        table(["J", *(f"{j:g}" for j in _THRESHOLDS)], [["modes", *map(str, counts)]]),
    ]
    return Summary(data, "\n\n".join(lines))
