"""Segmenting in steps that can be watched and corrected: find the parts, initialise, fit."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ...formats.scene import FIT_FORMAT, LOCATION_FORMAT
from ...imaging.warp import Warp
from ...runtime.progress import Steps
from ...segmentation.location import Location, relocate
from ...segmentation.model import AppearanceModel
from ...segmentation.segmenting import Fitting, Result, start_of
from ...segmentation.settings import SegmentSettings
from ..cache import cached, remember
from ..frames import grid_in_world
from ..inputs import read_scan, reference_grid
from ..outputs import write_transform
from ..state import Reference, References, State, Value
from ..stored import Stored
from ..text import _
from .figure import Figure
from .models import MODULE
from .results import Results
from .tasks import finding, fitting

LOCATIONS = Stored(LOCATION_FORMAT)
FITTINGS = Stored(FIT_FORMAT)

_RANKS_OF_ALL = 5  # How many of each part's candidates are shown when no part is chosen.


class Stepper(State):
    """`pins` gives the parts, by index, that were dragged to an LPS point, or switched off (None).

    `frame` counts the global search's iterations, and one beyond them stands for the structures' own models.
    `part` is the index of the part whose rejected candidates are shown, or -1 for all.
    """

    section = "steps"
    module = f"{MODULE}.Steps"  # A node of its own, so that a drag does not refresh the other sections.
    settings = Value(SegmentSettings())
    pins = Value[dict[str, list[float] | None]]({})
    part = Value(-1)
    with_rejected = Value(False)
    initialised = Value(False)
    frame = Value(0)
    search = Reference()
    searched = References()
    circumstances = Value[list]([])
    fit = Reference()
    transform = Reference()

    def __init__(self, results: Results) -> None:
        super().__init__(results.scene)
        self.results, self.models = results, results.models
        self.figure = Figure(self.scene, self.module, _("Located"))

    @property
    def location(self) -> Location | None:
        """The parts for the chosen start and the pins: the same object until one of them changes."""
        if self.search is None:
            return None
        pins = tuple((int(part), tuple(pin) if pin else None) for part, pin in self.pins.items())
        return _relocated(self.models.model, LOCATIONS.get(self.search), self.settings.start, pins)

    @property
    def fitted(self) -> Fitting | None:
        return FITTINGS.get(self.fit) if self.fit else None

    @property
    def places(self) -> np.ndarray:
        """Each part (N, 3) where it was found, or else where the others say that it should be."""
        location, shape = self.require_location(), self.models.model.aam.overall.shape
        expected = shape.warp(location.instance or shape.mean(location.view))(self.models.model.parts.points)
        return np.where(location.match.seen[:, None], location.match.points, expected)

    @property
    def switched_off(self) -> list[int]:
        return [int(part) for part, pin in self.pins.items() if pin is None]

    def require_location(self) -> Location:
        assert self.location, "the parts have not been found"
        return self.location

    def finding(self, guess: bool = False) -> Callable[..., Steps[Location]]:
        return partial(finding, self.models.model, read_scan(self.results.scan), self.settings.modality, guess)

    def keep_search(self, location: Location) -> None:
        self.forget()
        LOCATIONS.put(self.output("search", "vtkMRMLTextNode", _("Part search")), location)
        self.searched, self.circumstances = [self.models.chosen, self.results.scan], self._circumstances()
        self.update()

    def switch(self, part: int, on: bool) -> None:
        """Leave a part out, or let the search place it again."""
        others = {key: pin for key, pin in self.pins.items() if key != str(part)}
        self.pins = others if on else others | {str(part): None}

    def initialise(self) -> None:
        """Place the model on the parts, as it is before any fit."""
        start_of(self.require_location())
        self.discard("fit")
        self.initialised = True
        self.show()

    def fitting(self) -> Callable[..., Steps[Fitting]]:
        self.initialise()
        return partial(
            fitting, self.models.model, read_scan(self.results.scan), self.require_location(), self.settings.modality
        )

    def keep_fit(self, result: Fitting) -> None:
        FITTINGS.put(self.output("fit", "vtkMRMLTextNode", _("Fit")), result)
        self.frame = 0
        self.update()

    def segmenting(self) -> Callable[..., Steps[Result]]:
        return self.results.segmenting(self.settings, self.require_location())

    def show(self) -> None:
        """Nodes that were deleted are drawn again."""
        for drawing in ("parts", "rejected", "model") if self.search else ():
            remember(self.search, drawing, None)
        self.update()
        self.figure.set_visible(True)

    def hide(self) -> None:
        self.figure.set_visible(False)

    def forget(self) -> None:
        """The transform stays in the scene, as a registration may need it."""
        self.figure.clear()
        self.discard("search", "fit")
        self.pins, self.part, self.initialised, self.searched, self.transform = {}, -1, False, [], None

    def update(self) -> None:
        """Pin the parts that were dragged, drop what no longer holds, and redraw what has changed."""
        if not self._search_holds():
            if self.search or self.searched:
                self.forget()
            return
        if moved := self.figure.moved_parts():
            self.pins |= {str(part): place.tolist() for part, place in moved.items()}
        if self.fitted and not self._fit_holds(self.fitted):
            self.discard("fit")
        cached(self.search, "parts", [self.location], self._draw_parts)
        cached(self.search, "rejected", [self.location, self.with_rejected, self.part], self._draw_rejected)
        cached(self.search, "model", [self.location, self.initialised, self.fitted, self.frame], self._draw_model)

    def choices(self) -> list:
        """What the user can change about a location."""
        return [self.settings.start, self.pins]

    def _circumstances(self) -> list:
        """What a search depends on besides its two nodes: the choice of parts, and where the scan lies."""
        grid, parts = reference_grid(self.results.scan), self.models.part_settings
        corners = grid_in_world(grid, self.results.scan).corners.ravel().tolist() if grid else []
        return [parts.parts, parts.part_spacing or 0, *corners]

    def _search_holds(self) -> bool:
        if self.search is None or self.searched != [self.models.chosen, self.results.scan]:
            return False
        before, now = self.circumstances, self._circumstances()
        return len(before) == len(now) and np.allclose(before, now, atol=5e-3)

    def _fit_holds(self, fitted: Fitting) -> bool:
        before, now = fitted.location, self.require_location()
        return before.start == now.start and np.array_equal(before.match.points, now.match.points, equal_nan=True)

    def _draw_parts(self) -> None:
        seen = self.require_location().match.seen
        labels = [f"{number}" if found else f"{number}?" for number, found in enumerate(seen, 1)]
        arcs = [arc for arc in self.models.model.parts.arcs if seen[list(arc)].all()]
        self.figure.draw_parts(self.places, labels, arcs, list(map(int, self.pins)), self.switched_off)

    def _draw_rejected(self) -> None:
        if not self.with_rejected:
            self.figure.discard("rejected")
            return
        candidates, choices = self.require_location().candidates, self.require_location().match.choices
        parts, ranks = np.indices(candidates.scores.shape)
        shown = np.isfinite(candidates.scores) & (ranks != choices[:, None])
        shown &= (parts == self.part) if self.part >= 0 else (ranks < _RANKS_OF_ALL)
        labels = [f"{score:.2f}" if self.part >= 0 else "" for score in candidates.scores[shown]]
        self.figure.draw_rejected(candidates.points[shown], labels)

    def _draw_model(self) -> None:
        instance = self.require_location().instance
        if instance is None or not self.initialised:
            self.figure.discard("surface")
            return
        name = _("{scan} to model").format(scan=self.results.scan.GetName())
        write_transform(self.output("transform", "vtkMRMLLinearTransformNode", name), np.linalg.inv(instance.pose))
        self.figure.draw_structures(self.models.model, self._warps())

    def _warps(self) -> list[Warp]:
        model, fitted = self.models.model, self.fitted
        if fitted and self.frame >= len(fitted.iterations):
            return fitted.warps(model, "structures")
        instance = fitted.iterations[self.frame].instance if fitted else start_of(self.require_location())
        return [model.aam.overall.shape.warp(instance)] * len(model.structures)


@lru_cache(maxsize=1)
def _relocated(model: AppearanceModel, found: Location, start: str, pins: tuple) -> Location:
    return relocate(model, found, start, {part: None if pin is None else np.array(pin) for part, pin in pins})
