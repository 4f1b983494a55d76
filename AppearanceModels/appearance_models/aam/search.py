"""The multi-resolution search of an active appearance model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.affine import compose, rotation, scale_of, transform
from ..imaging.pyramid import Pyramid
from .appearance import POSE, ActiveModel
from .shape import Instance
from .texture import LIMIT

_MOST_STEPS = 15
_STEP_SIZES = (1.3, 0.5)
_OUTLIER = 2.0  # Standard deviations beyond which a residual pulls no harder (Huber).
_CONVERGED = 0.002  # The relative fall in cost that is not worth another step.


@dataclass(frozen=True, eq=False)
class Iteration:
    """One step of the search. Costs compare only within one resolution."""

    instance: Instance
    resolution: int
    cost: float


@dataclass(frozen=True, eq=False)
class Fit:
    """Where a search ended, and how well the scan matches there."""

    instance: Instance
    similarity: float  # see `TextureModel.similarity`
    visible: float  # the share of the model that is in view

    @property
    def credit(self) -> float:
        """1, or less where a good similarity could be chance: for a small piece, a strange size or a strained shape."""
        size, strain = abs(np.log(scale_of(self.instance.pose))), np.sqrt(np.mean(self.instance.shape**2))
        return float(
            min(self.visible / 0.75, 1)
            * np.interp(size, np.log([1.35, 2]), [1, 0.4])
            * np.interp(strain, [1.8, 4], [1, 0.6])
        )


def presence(overall: Fit, structures: Sequence[Fit]) -> float:
    """The evidence that the structures are there, from the global fit and theirs together."""
    local = np.average([each.similarity for each in structures], weights=[each.visible + 1e-6 for each in structures])
    return float((overall.similarity + local) / 2 * overall.credit)


def search(model: ActiveModel, scan: Pyramid, start: Instance, resolutions: int | None = None) -> Iterator[Iteration]:
    """Yield the start and every improvement on it, over the first so many resolutions (by default all)."""
    instance, moved = start, np.zeros(POSE)
    for level, update in enumerate(model.updates[:resolutions]):
        parameters = np.concatenate([moved, instance.shape, np.zeros(len(update.texture_modes))])
        residuals, cost = _residuals(model, level, scan, instance, parameters)
        yield Iteration(instance, level, cost)
        for _ in range(_MOST_STEPS):
            step = update.gain @ residuals - update.pull @ parameters
            for size in _STEP_SIZES:
                trial_parameters = parameters + size * step
                trial = _stepped(model, instance, size * step)
                trial_residuals, trial_cost = _residuals(model, level, scan, trial, trial_parameters)
                if trial_cost < cost:
                    break
            else:
                break
            converged = cost - trial_cost < _CONVERGED * cost
            instance, parameters, residuals, cost = trial, trial_parameters, trial_residuals, trial_cost
            yield Iteration(instance, level, cost)
            if converged:
                break
        moved = parameters[:POSE]


def judge(model: ActiveModel, scan: Pyramid, last: Iteration) -> Fit:
    values, seen = _texture(model, last.resolution, scan, last.instance)
    texture = model.resolutions[last.resolution].texture
    return Fit(last.instance, texture.similarity(values, seen), float(seen[texture.weights > 0].mean()))


def fit(model: ActiveModel, scan: Pyramid, start: Instance, resolutions: int | None = None) -> Fit:
    *_, last = search(model, scan, start, resolutions)
    return judge(model, scan, last)


def _stepped(model: ActiveModel, instance: Instance, step: np.ndarray) -> Instance:
    linear = rotation(step[3:6]) * np.exp(step[6])
    pose = instance.pose @ compose(linear, model.centre + step[:3] - linear @ model.centre)
    return Instance(pose, instance.shape + step[POSE : POSE + len(instance.shape)])


def _texture(model: ActiveModel, level: int, scan: Pyramid, instance: Instance) -> tuple[np.ndarray, np.ndarray]:
    """The scan's intensities (P,) under an instance, on the model's scale, and which of them are in view."""
    texture = model.resolutions[level].texture
    shifts = instance.shape.astype(np.float32) @ model.updates[level].shape_modes
    points = transform(instance.pose, texture.points + shifts.reshape(-1, 3))
    values, seen = scan.level(texture.spacing).sample(points), scan.scan.grid.contains(points)
    if seen.sum() < 8:
        return np.zeros_like(values), np.zeros_like(seen)
    visible, expected = values[seen], texture.mean[seen]
    scale = expected.std() / (texture.mean.std() + 1e-12) / (visible.std() + 1e-12)
    return np.clip((values - visible.mean()) * scale + expected.mean(), -LIMIT, LIMIT), seen


def _residuals(
    model: ActiveModel, level: int, scan: Pyramid, instance: Instance, parameters: np.ndarray
) -> tuple[np.ndarray, float]:
    """The weighted, bounded differences (P,) between the model's texture and the scan's, and their cost per sample."""
    texture, update = model.resolutions[level].texture, model.updates[level]
    values, seen = _texture(model, level, scan, instance)
    synthesis = texture.mean + parameters[-len(update.texture_modes) :].astype(np.float32) @ update.texture_modes
    residuals = (synthesis - values) * texture.weights * seen
    bounded = np.clip(residuals, -_OUTLIER, _OUTLIER)
    misfit = bounded @ (2 * residuals - bounded) / seen.sum() if seen.any() else np.inf
    return bounded, float(misfit + parameters @ update.precision @ parameters / len(seen))
