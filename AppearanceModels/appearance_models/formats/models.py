"""Opening a file that may be a model or a prior."""

from pathlib import Path
from typing import Any

from ..inspection.inspecting import Model
from ..inspection.prior import Prior
from .aam import MODEL_FORMAT
from .archive import Format, format_name
from .mpam import PRIOR_FORMAT


def load_either(path: Path) -> Model:
    """By what it says it is or, if it is too damaged for that, by its suffix."""
    is_prior = (format_name(path) or path.suffix.lower()) in (PRIOR_FORMAT.name, ".mpam")
    return PRIOR_FORMAT.load(path) if is_prior else MODEL_FORMAT.load(path)


def format_of(model: Model) -> Format[Any]:
    return PRIOR_FORMAT if isinstance(model, Prior) else MODEL_FORMAT
