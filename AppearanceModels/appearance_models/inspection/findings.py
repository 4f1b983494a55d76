"""What an inspection says, in a clinician's words: a verdict on each structure, and what is wrong with it."""

from dataclasses import dataclass, field

import numpy as np

from .. import tuned

MISSING, WRONG_ORGAN, SWAPPED, SHIFTED = "missing", "wrong organ", "sides swapped", "shifted"
PART_MISSING, PART_EXTRA, DENT, LEAK = "part missing", "part extra", "dent", "leak"
ISLAND, HOLE, SKIPPED_SLICE = "island", "hole", "skipped slice"
CANNOT_TELL, NOT_THERE = "cannot tell", "not in the scan"
TOO_FAR_OUT, TOO_FAR_IN = "too far out", "too far in"

_SIDES = (("right", "left"), ("anterior", "posterior"), ("inferior", "superior"))
_WORDS = {
    MISSING: "missing or empty; about {ml} mL expected",
    WRONG_ORGAN: "on the wrong organ{other}",
    SWAPPED: "sides swapped{other}",
    SHIFTED: "shifted as a whole, by {mm} mm{place}",
    PART_MISSING: "a part is missing, {ml} mL{place}",
    PART_EXTRA: "a part is extra, {ml} mL{place}{other}",
    DENT: "dent, {mm} mm too far in{place}",
    LEAK: "leak, {mm} mm too far out{place}{other}",
    ISLAND: "island, {ml} mL{place}{other}",
    HOLE: "hole, {ml} mL{place}",
    SKIPPED_SLICE: "skipped slice, {ml} mL",
}


@dataclass(frozen=True, eq=False)
class ExpectedProfile:
    """One of a prior's modes on both sides of the boundary (W,), and its probability at a finding's place."""

    name: str
    color: tuple[float, float, float]
    probability: float
    mean: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True, eq=False)
class Finding:
    """One thing that looks wrong with a `structure`. `suspicion` is the probability that it is."""

    structure: str
    kind: str
    position: np.ndarray  # (3,) of its worst point
    suspicion: float
    volume_ml: float
    distance: float = 0.0  # millimetres outward from there to the probable boundary, or the length of a shift
    place: str = ""  # the side of the structure, in the patient's directions
    other: str = ""  # the structure that the drawn voxels belong to
    area: float = 0.0  # square millimetres
    profile: np.ndarray = field(default_factory=lambda: np.empty(0))  # (W,) the scan along the normal, with a prior
    expected: tuple[ExpectedProfile, ...] = ()

    @property
    def is_sure(self) -> bool:
        return self.suspicion >= tuned.SURE

    @property
    def direction(self) -> str:
        return TOO_FAR_OUT if self.distance < 0 else TOO_FAR_IN

    @property
    def description(self) -> str:
        sizes = {"ml": _rounded(self.volume_ml), "mm": _rounded(abs(self.distance))}
        text = _WORDS[self.kind].format(
            **sizes, place=self.place and f", {self.place}", other=self.other and f": it covers {self.other}"
        )
        text += ", or wrong as a whole" * (self.kind == WRONG_ORGAN and not self.other)
        return text if self.is_sure else f"possibly {text}"


@dataclass(frozen=True)
class Verdict:
    """`score` is the structure's expected Dice. A `remark` is `CANNOT_TELL` or `NOT_THERE`, and accuses nobody."""

    name: str
    score: float
    doubtful: bool
    volume_ml: float
    remark: str = ""


def of_region(is_extra: bool, is_large: bool) -> str:
    """The kind of a region in which the boundary is wrong."""
    return ((DENT, PART_MISSING), (LEAK, PART_EXTRA))[int(is_extra)][int(is_large)]


def place_of(offset: np.ndarray) -> str:
    """The patient's directions in which an LPS offset (3,) mainly points."""
    axes = [axis for axis in np.argsort(-abs(offset))[:2] if abs(offset[axis]) >= 0.5 * abs(offset).max()]
    return " ".join(_SIDES[axis][int(offset[axis] > 0)] for axis in axes)


def _rounded(value: float) -> str:
    return np.format_float_positional(value, precision=2 if value < 100 else 3, fractional=False, trim="-")
