"""Slicer's ``.mrk.json`` point lists."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..imaging.affine import transform
from ..imaging.grid import Grid
from .atomic import replacing
from .placement import to_shown

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)


def write_points(
    path: Path, points: np.ndarray, labels: Sequence[str], descriptions: Sequence[str] = (), scan: Grid | None = None
) -> None:
    """Labelled points (N, 3) in LPS millimetres. One that holds NaN is listed but not placed.

    Given the grid of their `scan`, they are put where Slicer shows that.
    """
    points = transform(to_shown(scan), points)
    entries = [
        {"id": str(index + 1), "label": label, "description": description} | _placement(point)
        for index, (point, label, description) in enumerate(
            zip(points, labels, descriptions or [""] * len(labels), strict=True)
        )
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm", "controlPoints": entries}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=1), encoding="utf-8")


def _placement(point: np.ndarray) -> dict[str, object]:
    if np.isfinite(point).all():
        return {"position": point.tolist(), "positionStatus": "defined"}
    return {"positionStatus": "undefined"}
