"""Learn a structure from a few labelled scans, then find it, segment it and check its boundary.

The functions of `api` are offered here, and are loaded on first use.
"""

from typing import TYPE_CHECKING

from .errors import InputError, NotFoundError
from .prior.settings import PriorSettings
from .segmentation.settings import SegmentSettings, TrainingSettings

if TYPE_CHECKING:
    from .api import (
        AppearanceModel,
        Inspected,
        Prior,
        Segmented,
        audit,
        build_prior,
        inspect,
        load_model,
        load_prior,
        locate,
        mode_map,
        refine,
        sample,
        save,
        segment,
        train,
    )

__version__ = "0.1.0"
__all__ = [
    "AppearanceModel",
    "InputError",
    "Inspected",
    "NotFoundError",
    "Prior",
    "PriorSettings",
    "SegmentSettings",
    "Segmented",
    "TrainingSettings",
    "audit",
    "build_prior",
    "inspect",
    "load_model",
    "load_prior",
    "locate",
    "mode_map",
    "refine",
    "sample",
    "save",
    "segment",
    "train",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
