"""The active appearance model: shape, texture, their combined modes and the update (Cootes et al., 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import tuned
from ..imaging.precision import rounded
from ..imaging.volume import Volume
from .general import share_left
from .region import ModelRegion, Observation
from .shape import ShapeModel, principal_scores
from .texture import TextureModel

POSE = 7  # Parameters: shift in millimetres (3), rotation in radians (3) and log scale.
_SHADES = 12


@dataclass(frozen=True, eq=False)
class Resolution:
    """The texture model of one resolution, and the modes that it shares with the shape."""

    texture: TextureModel
    combined: np.ndarray  # (C, learnt + T) each mode's learnt shape and texture parameters, per standard deviation


@dataclass(frozen=True, eq=False)
class Update:
    """The Gauss-Newton step at one resolution. Its Q parameters are pose, shape, texture and lighting.

    With the Jacobian J (Q, P) of the scan's texture less the model's, the step is (J J' + P)^-1 (J r - P p).
    """

    shape_modes: np.ndarray  # (learnt, 3 P)
    general_fields: np.ndarray  # (P, k)
    texture_modes: np.ndarray  # (T + L, P): the learnt ones, then smooth changes of offset and gain
    precision: np.ndarray  # (Q, Q) P, of the parameters' prior
    gain: np.ndarray  # (Q, P) (J J' + P)^-1 J
    pull: np.ndarray  # (Q, Q) (J J' + P)^-1 P


@dataclass(frozen=True, eq=False)
class AAM:
    shape: ShapeModel
    resolutions: tuple[Resolution, ...]  # coarse to fine
    pose_deviations: np.ndarray  # (POSE,) how far the pose may move from its start
    shading: float = 0.0  # how far the shape's first general fields change the texture, per millimetre of theirs

    @classmethod
    def learn(cls, region: ModelRegion, observations: Sequence[Observation], pose_deviations: np.ndarray) -> "AAM":
        bend = np.float32(tuned.GENERAL_SHAPE * region.radius * share_left(len(observations)) ** 0.5)
        fields = region.fields.array[..., : max(tuned.GENERAL_ROOM // len(observations), _SHADES)]
        general = Volume(rounded(fields * bend, float(bend) / 128), region.lattice)
        shape, shape_scores = ShapeModel.learn(region.points, [each.warp for each in observations], general)
        shape_sizes = np.sqrt(shape.variances)
        resolutions = []
        for level, mask in enumerate(region.masks):
            texture, texture_scores = TextureModel.learn(mask, [each.textures[level] for each in observations])
            scores = np.hstack([shape_scores, texture_scores])
            sizes = [
                each / (np.linalg.norm(each) + 1e-12) for each in (shape_sizes, np.linalg.norm(texture.modes, axis=1))
            ]
            combined = principal_scores(scores * np.concatenate(sizes), scores.shape[1])
            resolutions.append(Resolution(texture, combined.T @ scores / len(scores)))
        return cls(shape, tuple(resolutions), pose_deviations, tuned.GENERAL_SHADING / float(bend))

    @cached_property
    def centre(self) -> np.ndarray:
        """The reference point that the pose turns and scales about."""
        return self.shape.points.mean(axis=0)

    @cached_property
    def updates(self) -> tuple[Update, ...]:
        return tuple(self._update(resolution) for resolution in self.resolutions)

    def _update(self, resolution: Resolution) -> Update:
        """J is fixed at the mean texture. Its rows are shift, rotation, scale, shape, and texture with lighting."""
        texture, combined = resolution.texture, resolution.combined
        arms, (modes, fields) = texture.points - self.centre, self.shape.factors_at(texture.points)
        trends = np.vstack([np.ones(len(arms), np.float32), arms.T / arms.std()])
        shades = np.float32(self.shading) * fields.T[:_SHADES]
        texture_modes = np.vstack([texture.modes, shades, shades * texture.mean, trends, trends * texture.mean])
        jacobian = texture.weights * np.vstack(
            [
                texture.gradient.T,
                np.cross(arms, texture.gradient).T,
                np.einsum("pc,pc->p", arms, texture.gradient),
                np.einsum("kpc,pc->kp", modes, texture.gradient),
                (fields.T[:, None] * texture.gradient.T).reshape(-1, len(arms)),
                -texture_modes,
            ]
        )
        units = np.ones(len(jacobian) - POSE - 2 * len(trends))
        precision = np.diag(np.concatenate([self.pose_deviations**-2.0, units, np.full(2 * len(trends), 10)]))
        learnt = POSE + np.r_[: len(modes), self.shape.mode_count + np.arange(len(texture.modes))]
        covariance = tuned.COUPLING * combined.T @ combined + (1 - tuned.COUPLING) * np.eye(len(learnt))
        precision[np.ix_(learnt, learnt)] = np.linalg.inv(covariance)
        precision /= tuned.SAMPLE_EVIDENCE
        inverse = np.linalg.inv(jacobian @ jacobian.T + precision)
        gain = inverse.astype(np.float32) @ jacobian
        return Update(modes.reshape(len(modes), arms.size), fields, texture_modes, precision, gain, inverse @ precision)
