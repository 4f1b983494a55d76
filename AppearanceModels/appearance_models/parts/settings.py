"""What users choose about the parts."""

from dataclasses import dataclass

from ..settings import Settings, setting


@dataclass(frozen=True)
class PartSettings(Settings):
    """These select among detectors that are already ranked, so they can change after training."""

    parts: int = setting(16, "Number of parts.", limits=(3, 40))
    part_spacing: float | None = setting(
        None, "Least distance between two parts in mm. By default it follows the structures' size.", limits=(0, 500)
    )
