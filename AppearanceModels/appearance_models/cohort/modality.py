"""The kind of a scan: as the user, DICOM or ``dataset.json`` declares it, and only otherwise as its values suggest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

import numpy as np

from ..imaging.content import thinned
from ..imaging.volume import Scan, Volume

_CODES = {
    "CT": r"(.*\W)?(CB)?CTA?",
    "MR": r"(MR[IA]?|T[12]|FLAIR|ADC|DWI|PD|LGE|B?SSFP)(\W.*|W|CE|GD)?",
    "other": "PE?T|US|NM",
}


@dataclass(frozen=True)
class Modality:
    """`declared` is ``CT``, ``MR``, ``other`` or empty. `hounsfield` is None where the values leave it open."""

    declared: str
    hounsfield: bool | None

    @classmethod
    def of(cls, scan: Volume, said: str = "auto") -> "Modality":
        """What the user has `said` comes before what the scan's source declares."""
        declared = said if said != "auto" else declared_as(scan.modality) if isinstance(scan, Scan) else ""
        values = thinned(scan.array, 200_000)
        if declared not in ("", "CT") or values.min() > -30:  # Fat is lower than that.
            return cls(declared, False)
        return cls(declared, bool(declared) or _look_like_hounsfield_units(values) or None)

    @classmethod
    def usual(cls, modalities: Sequence["Modality"]) -> "Modality":
        declared = mode([each.declared for each in modalities if each.declared] or [""])
        return cls(declared, mode(each.hounsfield for each in modalities if each.declared in ("", declared)))

    def __str__(self) -> str:
        if self.hounsfield or self.declared in ("CT", "MR"):
            return "CT" if self.hounsfield else "MR" if self.declared == "MR" else "CT not in Hounsfield units"
        return "neither CT nor MR" if self.declared else "not CT in Hounsfield units"

    def conflict(self, learnt: "Modality", matches_well: bool, same_units: bool) -> str:
        """Why a scan of this modality does not go with what was `learnt`, or else ``""``.

        A scan that `matches_well` outweighs a guess, as CT may be stored on any scale. A model that reads Hounsfield
        units as they are, and scales all else, needs the `same_units`.
        """
        units_differ = learnt.hounsfield is not None and bool(self.hounsfield) != learnt.hounsfield
        if self.declared and learnt.declared:
            refused = self.declared != learnt.declared or (units_differ and same_units)
        else:
            refused = units_differ and (not matches_well or (same_units and self.hounsfield is not None))
        return f"scan is {self}, and the model's scans were {learnt}." if refused else ""


def declared_as(name: str) -> str:
    """The modality that a DICOM code or the name of a channel stands for, or else ``""``."""
    return next((key for key, code in _CODES.items() if re.fullmatch(code, name.strip().upper().replace("_", " "))), "")


def _look_like_hounsfield_units(values: np.ndarray) -> bool:
    """Mostly soft tissue near zero, with air or fat well below it, or else clipped at both ends of a window."""
    air, between, soft, dense = np.histogram(values, [-np.inf, -700, -200, 300, np.inf])[0]
    lowest, clipped = np.mean(values == values.min()), np.mean(values == values.max())
    if lowest > 0.05 and clipped > 0.001 and 100 < values.max() < 2000:
        return bool(
            np.mean(abs(values - 10) < 130) > 0.75 * (1 - lowest)
            and np.mean(abs(values - 60) < 50) > 0.2 * (1 - lowest)
        )
    fat, middle = np.percentile(values, [2, 50])
    has_contrast = air > 0.005 * values.size or (fat < -40 and 10 < middle < 250 and np.mean(values <= fat) < 0.05)
    return bool(soft > max(4 * between, dense) and has_contrast)
