"""What a result's figures do not show: structures that the scan cuts, and sides that cannot be told."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..imaging.content import field_of_view, reaches_edge
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from .model import AppearanceModel

_WHOLE = 0.9  # The share of a fitted boundary that is in view, below which the structure is cut whatever was labelled.


@dataclass(frozen=True)
class Caveats:
    """The names of the structures whose volume is only that of a part, and of those that may be the other side's."""

    partial: tuple[str, ...] = ()
    unsure_side: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        model: AppearanceModel,
        scan: Volume,
        segments: Sequence[Segment],
        warps: Sequence[Warp],
        unsure: Collection[int],
    ) -> "Caveats":
        view = scan.grid.cropped(field_of_view(scan))
        partial = tuple(
            structure.label.name
            for structure, found, warp in zip(model.structures, segments, warps, strict=True)
            if reaches_edge(found, view) or view.contains(warp(structure.hull)).mean() < _WHOLE
        )
        return cls(partial, tuple(model.labels[index].name for index in sorted(unsure)))
