"""Judging drawn structures against the model's own segmentation of the scan, as far as that can be trusted."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .. import tuned
from ..imaging.grid import Grid
from ..imaging.segmentation import Segment, name_key
from ..imaging.volume import Volume
from ..segmentation.segmenting import Result
from . import findings as kinds
from .defects import mend_skipped_slices
from .disagreements import Comparison, Disagreement
from .edits import Assessment, Edit, centre_of, middle_of, overlap, segment_dice, with_voxels
from .findings import Finding, Verdict, place_of

_MOST_VOXELS = 200_000  # A larger structure is compared on every second or third voxel.


@dataclass(frozen=True, eq=False)
class Examination:
    """A scan, the model's `result` on it, and the `drawn` structures by their index among the result's."""

    scan: Volume
    result: Result
    drawn: Mapping[int, Segment]

    def assess(self, index: int, members: tuple[int, ...]) -> Assessment:
        drawn, own, confidence = self.drawn[index], self._own(index), self.result.confidences[index]
        trust = _trust(confidence)
        if not drawn.voxel_count and self._is_absent(index):
            return Assessment(Verdict(drawn.label.name, 1.0, False, 0.0, kinds.NOT_THERE), drawn, members)
        if not drawn.voxel_count:
            score, found = min(1 - trust, tuned.UNJUDGED), self._replacement(index, kinds.MISSING, trust)
        elif not own.voxel_count and self._covered(index, drawn) is None:
            score, found = tuned.UNJUDGED, []
        else:
            score, found = self._misplacement(index, trust) or self._compared(index, trust)
        least = np.clip(min(sorted(each.suspicion for each, _ in found)[-3:], default=0), *tuned.WORTH_A_LOOK)
        found = [pair for pair in found if pair[0].suspicion >= least]
        doubtful = any(finding.is_sure for finding, _ in found) or (score < tuned.DOUBTFUL and trust >= tuned.SURE)
        remark = "" if doubtful or trust >= tuned.SURE else kinds.CANNOT_TELL
        verdict = Verdict(drawn.label.name, float(score), bool(doubtful), drawn.volume / 1000, remark)
        return Assessment(verdict, drawn, members, found)

    def _own(self, index: int) -> Segment:
        return self.result.segmentation.segments[index]

    def _is_absent(self, index: int) -> bool:
        """Not to find a structure means something only where the others are found."""
        trusts = list(map(_trust, self.result.confidences))
        return trusts.pop(index) < tuned.UNSEEN and sum(trusts) > 0.7 * len(trusts)

    def _replacement(self, index: int, kind: str, suspicion: float, other: str = "") -> list[tuple[Finding, Edit]]:
        """The structure's outline is taken from another segment that was drawn on it, or else from the model."""
        drawn, own = self.drawn[index], self._own(index)
        if not own.voxel_count and not drawn.voxel_count:
            return []
        outline = next(
            (
                each
                for n, each in self.drawn.items()
                if n != index and segment_dice(each, own) > max(0.6, segment_dice(each, self._own(n)))
            ),
            own,
        )
        shown = drawn if drawn.voxel_count else own
        finding = Finding(drawn.label.name, kind, middle_of(shown), suspicion, shown.volume / 1000, other=other)
        return [(finding, Edit(add=outline, cleared=True))]

    def _covered(self, index: int, voxels: Segment) -> int | None:
        """The other structure that most of the voxels lie in, if the model is sure enough of it."""
        others = (n for n, each in enumerate(self.result.confidences) if n != index and each > tuned.TRUST[0][0])
        return next((n for n in others if overlap(voxels, self._own(n)) > 0.5), None)

    def _misplacement(self, index: int, trust: float) -> tuple[float, list[tuple[Finding, Edit]]] | None:
        """The score and the finding of a structure that has next to nothing in common with the model's."""
        drawn, own = self.drawn[index], self._own(index)
        if overlap(drawn, own) > 0.25 or overlap(own, drawn) > 0.5:
            return None
        covered, agreement = self._covered(index, drawn), segment_dice(drawn, own)
        if covered is None and self._shift(index, drawn) is not None:
            return None
        other = "" if covered is None else self._own(covered).label.name
        if covered is not None:
            trust = max(trust, _trust(self.result.confidences[covered]), 0.6)
        is_partner = other and _without_side(other) == _without_side(own.label.name)
        score = trust * agreement + (1 - trust) * tuned.UNJUDGED
        return score, self._replacement(index, kinds.SWAPPED if is_partner else kinds.WRONG_ORGAN, trust, other)

    def _shift(self, index: int, drawn: Segment) -> np.ndarray | None:
        """The whole voxels (3,), in millimetres, by which the drawn structure must move to fit far better."""
        own = self._own(index).mask
        step = int(np.cbrt(own.array.size / 30_000)) + 1
        voxels = np.rint(own.grid.to_index(_thinned(drawn, step))).astype(int)
        padded, ratio = np.pad(own.array, 1), 2 * drawn.volume / (drawn.volume + self._own(index).volume)

        def fit(offset: np.ndarray) -> float:
            return ratio * float(padded[tuple(np.clip(voxels + offset + 1, 0, np.array(padded.shape) - 1).T)].mean())

        start = np.rint(own.grid.to_index(centre_of(self._own(index))) - voxels.mean(axis=0)).astype(int)
        before, enough = fit(0 * start), self.result.confidences[index] - tuned.SHIFT_SLACK
        if 1 - fit(start) > 0.85 * (1 - before):
            return None
        best = max((start + each for each in itertools.product((0, -1, 1), repeat=3)), key=fit)
        shift = own.grid.affine[:3, :3] @ best
        is_better = 1 - fit(best) < tuned.SHIFT_GAIN * (1 - before) and fit(best) > enough
        return shift if is_better and np.linalg.norm(shift) > 1.5 * own.grid.spacing.min() else None

    def _compared(self, index: int, trust: float) -> tuple[float, list[tuple[Finding, Edit]]]:
        """The score and the findings of a structure that is about where the model's is."""
        drawn, own, confidence = self.drawn[index], self._own(index), self.result.confidences[index]
        found, mended = mend_skipped_slices(drawn, own), drawn
        for _, edit in found:
            mended = edit.applied(mended, self.scan.grid)
        if (shift := self._shift(index, mended)) is not None:
            length, place = float(np.linalg.norm(shift)), place_of(-shift)
            finding = Finding(
                drawn.label.name, kinds.SHIFTED, middle_of(drawn), trust, drawn.volume / 1000, length, place
            )
            found.append((finding, Edit(shift=shift)))
            mended = found[-1][1].applied(mended, self.scan.grid)
        comparison = self.comparison(index, mended, drawn)
        truth, largest = comparison.drawn.astype(np.float32), 0
        for each in comparison.disagreements():
            found.append(self._explained(index, comparison, each))
            truth[each.box][each.voxels] = 1 - found[-1][0].suspicion if each.extra else found[-1][0].suspicion
            largest = max(largest, int(each.voxels.sum()))
        blamed = 1 - 2 * truth[comparison.drawn].sum() / (truth.sum() + comparison.drawn.sum() + 1e-9)
        share = largest / (comparison.drawn.sum() + comparison.own.sum() + 1e-9)
        score = _expected_dice(comparison.agreement, max(confidence, tuned.UNJUDGED), blamed, share)
        score = score * segment_dice(drawn, mended) if shift is None else segment_dice(drawn, own)
        belief = min(trust / tuned.SURE, 1)
        return belief * score + (1 - belief) * tuned.UNJUDGED, found

    def comparison(self, index: int, drawn: Segment, *also: Segment) -> Comparison:
        """On the scan's voxels round all of these."""
        own, scan = self._own(index), self.scan
        corners = np.concatenate([each.mask.grid.corners for each in (own, drawn, *also) if each.voxel_count])
        box = scan.grid.box_around(corners, 2 * scan.grid.spacing.min() + 0.05 * np.cbrt(own.volume))
        strides = np.maximum(np.cbrt(own.volume / _MOST_VOXELS) / scan.grid.spacing + 0.3, 1).astype(int)
        image = scan.cropped(
            tuple(slice(span.start, span.stop, stride) for span, stride in zip(box, strides, strict=True))
        )
        probability = self.result.probabilities[index]
        return Comparison(
            image.grid,
            image.array,
            drawn.on(image.grid),
            own.on(image.grid),
            probability,
            self.result.confidences[index],
        )

    def _explained(self, index: int, comparison: Comparison, each: Disagreement) -> tuple[Finding, Edit]:
        own, grid = self._own(index), comparison.grid.cropped(each.box)
        voxels, suspicion = with_voxels(own, each.voxels, grid), each.probability
        covered = self._covered(index, voxels) if each.extra else None
        is_large = voxels.volume > tuned.PART_SHARE * own.volume and each.depth > tuned.PART_DEPTH * comparison.radius
        kind = kinds.of_region(each.extra, is_large)
        if covered is not None and overlap(self._own(covered), voxels) > 0.5:
            suspicion = max(suspicion, _trust(self.result.confidences[covered]))
        if each.extra and each.gap > 1:
            kind = kind if covered is not None and is_large else kinds.ISLAND
            may_belong = each.evidence["intensity"] < 0 and each.depth < tuned.ISLAND_RADII * comparison.radius
            suspicion = max(suspicion, tuned.PLAIN_TO_SEE * (each.gap > tuned.ISLAND_GAP and not may_belong))
        elif not each.extra and comparison.cavities[each.box][each.voxels].mean() > 0.7:
            kind, suspicion = kinds.HOLE, max(suspicion, tuned.PLAIN_TO_SEE * (each.evidence["intensity"] > 0))
        finding = Finding(
            self.drawn[index].label.name,
            kind,
            each.deepest,
            suspicion if kind == kinds.HOLE else min(suspicion, _trust(comparison.confidence)),
            voxels.volume / 1000,
            -each.depth if each.extra else each.depth,
            place_of(each.deepest - centre_of(own)),
            "" if covered is None else self._own(covered).label.name,
            1.5 * voxels.volume / max(each.depth, 1e-9),
        )
        voxels = _on_all_voxels(voxels, own, each.extra, self.scan.grid)
        return finding, Edit(remove=voxels) if each.extra else Edit(add=voxels)


def _trust(confidence: float) -> float:
    return float(np.interp(confidence, *tuned.TRUST))


def _expected_dice(agreement: float, confidence: float, blamed: float, largest: float) -> float:
    """From the Dice with the model's result, and the Dice that the `blamed` and the `largest` disagreements cost.

    What remains beside the largest tells three kinds of mask apart. One that differs by next to nothing is a copy of
    the model's, and has its errors. One that differs by about those errors is a careful outline, wrong only by the
    excess. One that differs by more is rough all over, and is as far from the truth as from the model's.
    """
    error, excess = 1 - confidence, max(1 - agreement / confidence, 0)
    rest = max(1 - agreement - largest, 0) / (1 - largest)
    careful = (1 - tuned.CAREFUL_ERROR * error) * (1 - tuned.BLAME * blamed - (1 - tuned.BLAME) * excess)
    rough = expit(tuned.ROUGH_SHARPNESS * np.log((rest + 0.01) / (error + 0.01) / tuned.ROUGH_FROM))
    copy = np.interp(rest / error, tuned.COPY, [1, 0])
    score = copy * confidence * (1 - blamed) + (1 - copy) * (rough * agreement + (1 - rough) * careful)
    return float(min(score, 1 - tuned.LEAST_BLAME * blamed))


def _on_all_voxels(voxels: Segment, own: Segment, extra: bool, scan: Grid) -> Segment:
    """A disagreement that was found on some of the scan's voxels, on all of them."""
    if np.allclose(voxels.mask.grid.spacing, scan.spacing):
        return voxels
    grid = scan.cropped(scan.box_around(voxels.mask.grid.padded(1).corners))
    return with_voxels(voxels, (voxels.occupancy(grid) > 0) & (own.on(grid) != extra), grid)


def _thinned(segment: Segment, step: int) -> np.ndarray:
    mask = segment.mask.cropped((slice(None, None, step),) * 3)
    mask = mask if np.count_nonzero(mask.array) > 100 else segment.mask
    return mask.grid.to_world(np.argwhere(mask.array))


def _without_side(name: str) -> list[str]:
    return [word for word in name_key(name).replace("-", " ").split() if word not in ("left", "right", "l", "r")]
