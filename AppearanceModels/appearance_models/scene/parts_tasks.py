"""The steps' tasks for the worker. They are quick, so they import neither ``slicer`` nor what training needs."""

from ..aam.location import Location, locate
from ..aam.model import AppearanceModel
from ..aam.segmenting import Fitting, find, fit_models
from ..imaging.pyramid import Pyramid
from ..imaging.volume import Volume
from ..progress import Progress, Steps


def finding(model: AppearanceModel, scan: Volume, guess: bool) -> Steps[Location]:
    """With `guess`, the best match is returned however poor it is, for someone to correct."""
    yield Progress("Finding the parts")
    return locate(model, Pyramid.of(scan)) if guess else find(model, scan)


def fitting(model: AppearanceModel, scan: Volume, location: Location) -> Steps[Fitting]:
    yield Progress("Fitting the models")
    return fit_models(model, Pyramid.of(scan), location)
