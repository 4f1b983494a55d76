"""What a model has learnt: its shapes, image and parts, at any setting of its first modes."""

import numpy as np

from ..cache import recall, remember
from ..outputs import write_voxels
from ..state import Reference, State, Value
from ..text import _
from .figure import Figure
from .models import MODULE, Models

MOST_MODES = 4


class Modes(State):
    """`shape` and `appearance` hold the first modes' parameters, in standard deviations."""

    section = "modes"
    module = f"{MODULE}.Modes"  # A node of its own, so that a slider does not refresh the other sections.
    shape = Value([0.0] * MOST_MODES)
    appearance = Value([0.0] * MOST_MODES)
    source = Reference()
    image = Reference()

    def __init__(self, models: Models) -> None:
        super().__init__(models.scene)
        self.models = models
        self.figure = Figure(self.scene, self.module, _("Learnt"))

    @property
    def counts(self) -> dict[str, int]:
        """How many modes of each kind the chosen model offers."""
        overall = self.models.model.aam.overall
        counts = {"shape": overall.shape.mode_count, "appearance": len(overall.resolutions[-1].combined)}
        return {kind: min(count, MOST_MODES) for kind, count in counts.items()}

    def move(self, kind: str, index: int, value: float) -> None:
        """Set one parameter of ``shape`` or ``appearance``."""
        values = getattr(self, kind)
        values[index] = value
        setattr(self, kind, values)

    def reset(self) -> None:
        self.shape = self.appearance = [0.0] * MOST_MODES

    def show(self) -> None:
        self.update()
        self.source = self.models.chosen
        self._draw()
        self.figure.set_visible(True)

    def hide(self) -> None:
        self.figure.set_visible(False)

    def update(self) -> None:
        """Follow the sliders and the choice of parts. The drawing of another model goes."""
        if self.image and (self.source is None or self.source is not self.models.chosen):
            self.figure.clear()
            self.discard("image")
            self.reset()
        elif self.image and self.figure.visible and recall(self.image, "inputs") != self._inputs():
            self._draw()

    def _inputs(self) -> list:
        return [self.models.model, self.shape, self.appearance]

    def _draw(self) -> None:
        model = self.models.model
        instance, image = model.synthesise(*(np.array(getattr(self, kind)[:n]) for kind, n in self.counts.items()))
        warp = model.aam.overall.shape.warp(instance)
        is_new, node = self.image is None, self.output("image", "vtkMRMLScalarVolumeNode", _("Learnt image"))
        write_voxels(node, image)
        if is_new:
            mean = model.aam.overall.resolutions[-1].texture.mean
            node.GetDisplayNode().AutoWindowLevelOff()
            node.GetDisplayNode().SetWindowLevelMinMax(*np.percentile(mean, [4, 99.5]).tolist())
        remember(node, "inputs", self._inputs())
        self.figure.draw_structures(model, [warp] * len(model.structures))
        labels = [str(index + 1) for index in range(len(model.parts.points))]
        self.figure.draw_parts(warp(model.parts.points), labels, model.parts.arcs)
        self.figure.points.SetLocked(True)
