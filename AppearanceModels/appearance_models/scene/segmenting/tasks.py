"""The steps' tasks for the worker. They are quick, so they import neither ``slicer`` nor what training needs."""

from ...imaging.pyramid import Pyramid
from ...imaging.volume import Volume
from ...runtime.progress import Progress, Steps
from ...segmentation.location import Location, locate
from ...segmentation.model import AppearanceModel
from ...segmentation.segmenting import Fitting, find, fit_models


def finding(model: AppearanceModel, scan: Volume, guess: bool) -> Steps[Location]:
    """With `guess`, the best match is returned however poor it is, for someone to correct."""
    yield Progress("Finding the parts")
    return locate(model, Pyramid.of(scan)) if guess else find(model, scan)


def fitting(model: AppearanceModel, scan: Volume, location: Location) -> Steps[Fitting]:
    yield Progress("Fitting the models")
    return fit_models(model, Pyramid.of(scan), location)
