"""A labelled scan that is loaded only where and when it is needed."""

from dataclasses import dataclass
from typing import Protocol

from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume


class Case(Protocol):
    """A scan and its segmentation. It can be pickled, to go to a worker."""

    @property
    def name(self) -> str: ...

    def load(self) -> tuple[Volume, Segmentation]:
        """The scan, with finite values, and its segmentation. Raises `InputError`."""


@dataclass(frozen=True)
class LoadedCase:
    """A case that is already in memory."""

    name: str
    scan: Volume
    segmentation: Segmentation

    def load(self) -> tuple[Volume, Segmentation]:
        return self.scan, self.segmentation
