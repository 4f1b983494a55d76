"""Sample cases as a cohort on disk."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..cohort.case import Case
from ..io.atomic import replacing
from ..io.writing import write_segmentation, write_volume
from .anatomy import LABELS


def write_cohort(cases: Iterable[Case], folder: Path) -> None:
    """Write ``images/``, ``labels/`` and ``dataset.json``."""
    for case in cases:
        scan, segmentation = case.load()
        write_volume(scan, folder / "images" / f"{case.name}.nrrd")
        write_segmentation(segmentation, folder / "labels" / f"{case.name}.nrrd")
    description = {
        "description": "Synthetic scans from AppearanceModels",
        "channel_names": {"0": "CT"},
        "labels": {"background": 0} | {label.name: value for value, label in LABELS.items()},
    }
    with replacing(folder / "dataset.json") as scratch:
        scratch.write_text(json.dumps(description, indent=1), encoding="utf-8")
