"""Tasks for the worker. They are quick, so they import neither ``slicer`` nor what training needs."""

from ...cohort.modality import Modality
from ...imaging.volume import Volume
from ...runtime.progress import Progress, Steps
from ...segmentation.location import Location, locate
from ...segmentation.model import AppearanceModel
from ...segmentation.preparing import prepared
from ...segmentation.segmenting import Fitting, find, fit_models
from ...segmentation.settings import SegmentSettings


def finding(model: AppearanceModel, scan: Volume, modality: str, guess: bool) -> Steps[Location]:
    """With `guess`, the best match is returned however poor it is, for someone to correct."""
    yield Progress("Finding the parts")
    return (
        locate(model, prepared(model, scan, modality))
        if guess
        else find(model, scan, SegmentSettings(modality=modality))
    )


def fitting(model: AppearanceModel, scan: Volume, location: Location, modality: str) -> Steps[Fitting]:
    yield Progress("Fitting the models")
    return fit_models(model, prepared(model, scan, modality), location, Modality.of(scan, modality))
