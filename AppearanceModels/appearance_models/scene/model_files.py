"""Opening a model file of either kind, as drag and drop does."""

from pathlib import Path

import slicer

from ..errors import InputError
from .priors.choice import Priors
from .segmenting.models import Models

_OWNERS: dict[str, type[Priors | Models]] = {".mpam": Priors, ".aam": Models}


def open_model(scene: slicer.vtkMRMLScene, path: Path) -> slicer.vtkMRMLTextNode:
    """Add the model to the scene, and choose it in its panel."""
    if path.suffix.lower() not in _OWNERS:
        raise InputError(f"{path}: is no model file. Choose a .mpam or .aam file.")
    return _OWNERS[path.suffix.lower()](scene).open(path)
