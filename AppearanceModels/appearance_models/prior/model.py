"""The multimodal prior appearance model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from .. import tuned
from ..imaging.segmentation import Label
from ..imaging.surface import Surface
from ..registration.surfaces import ShadedSurface
from . import fusion
from .mixture import Mixture
from .mode import Mode
from .protocol import Protocol
from .settings import PriorSettings
from .subject import Subject
from .tuning_result import TuningResult


@dataclass(frozen=True, eq=False)
class PointProfile:
    """The features (M,) at one vertex, NaN where missing, and the probability of each of the prior's modes there."""

    vertex: int
    position: np.ndarray
    values: np.ndarray
    probabilities: np.ndarray


@dataclass(frozen=True, eq=False)
class MultimodalPrior:
    """Subjects clustered one by one, and a reference shape that they are registered to.

    What depends on J and beta is worked out when first asked for. `skipped` says which cases the last change left out,
    and why. Wherever a method takes `subject`, it is an index into `subjects`, or None for the reference.
    `tuning` is what the last tuning found; a change of the subjects or of their clustering drops it.
    """

    label: Label
    settings: PriorSettings
    protocol: Protocol
    shape: ShadedSurface
    subjects: tuple[Subject, ...]
    skipped: tuple[str, ...]
    tuning: TuningResult | None = field(default=None, kw_only=True)

    def with_subjects(self, subjects: Sequence[Subject], skipped: Sequence[str] = ()) -> Self:
        ordered = tuple(sorted(subjects, key=lambda each: each.name))
        return replace(self, subjects=ordered, skipped=tuple(skipped), tuning=None)

    @property
    def j(self) -> float:
        """The J in force: the setting, or else the automatic one."""
        if self.settings.j is not None:
            return self.settings.j
        return self.tuning.auto_j if self.tuning else tuned.UNTUNED_J

    @property
    def reference(self) -> Surface:
        return self.shape.surface

    @property
    def reference_subject(self) -> int | None:
        """The subject whose surface the reference is, unless it has been removed."""
        centre = self.reference.centre
        return next(
            (n for n, each in enumerate(self.subjects) if np.allclose(each.surface.centre, centre, atol=1e-3)), None
        )

    @property
    def offsets(self) -> np.ndarray:
        """Millimetres (M,) along the outward normal, or the indices of a custom feature."""
        if self.protocol.custom_feature:
            return np.arange(self.subjects[0].sampling.features.shape[1], dtype=float)
        return self.protocol.offsets(self.settings)

    def tuned(self, j: float | None, beta: float | None) -> Self:
        """The same prior at another J and beta. None means automatic."""
        other = replace(self, settings=replace(self.settings, j=j, beta=beta))
        vars(other)["identities"] = self.identities
        return other

    @cached_property
    def identities(self) -> np.ndarray:
        """A number (T,) for each mode of each subject in turn, which neither J nor beta changes."""
        numbering = fusion.lasting_identities if self.settings.fusion == "paper" else fusion.identities_by_share
        return numbering(Mixture.stack([each.clustering.mixture(None) for each in self.subjects]), self.owners)

    @cached_property
    def modes(self) -> tuple[Mode, ...]:
        identities, groups = self._merging
        merged = fusion.merged(self.own_modes, groups)
        return tuple(
            Mode(
                int(identity),
                merged.means[index],
                merged.covariances[index],
                float(merged.weights[index]),
                tuple(self.subjects[owner].name for owner in np.unique(self.owners[groups == index])),
            )
            for index, identity in enumerate(identities)
        )

    @cached_property
    def equivalence(self) -> tuple[np.ndarray, ...]:
        """The paper's table eta: for each subject, the index into `modes` of each of its own modes."""
        return tuple(np.split(self.groups, np.flatnonzero(np.diff(self.owners)) + 1))

    @property
    def groups(self) -> np.ndarray:
        """The index into `modes` (T,) of each of `own_modes`."""
        return self._merging[1]

    @property
    def grouping(self) -> tuple[object, ...]:
        """Equal for priors that have the same modes, as most small moves of J leave them."""
        return self.subjects, self.settings.fusion, self.settings.beta, self.groups.tobytes()

    def mode_counts(self, thresholds: np.ndarray) -> np.ndarray:
        """The number of modes at each value of J."""
        return len(self.owners) - np.sum(self._arcs[1] >= np.asarray(thresholds)[..., None], axis=-1)

    def surface(self, subject: int | None = None) -> Surface:
        return self.reference if subject is None else self.subjects[subject].surface

    def probabilities(self, subject: int | None = None, smoothed: bool = True) -> np.ndarray:
        """The probability (V, modes) of each mode at each vertex."""
        beta = self.settings.beta if smoothed else 0.0
        sums = np.zeros((len(self.modes), len(self.surface(subject).vertices)), np.float32)
        for index in range(len(self.subjects)) if subject is None else [subject]:
            own = self.subjects[index].on_reference(beta) if subject is None else self.subjects[index].posteriors(beta)
            for mode, column in zip(self.equivalence[index], own.T, strict=True):
                sums[mode] += column
        sums[:, ~sums.any(axis=0)] = np.array([mode.share for mode in self.modes])[:, None]
        return (sums / sums.sum(axis=0)).T

    def disagreement(self) -> np.ndarray:
        """The chance (R,) that two subjects have different modes at each reference vertex; 0 where only one is seen."""
        sums, alone, seen = np.zeros((len(self.modes), len(self.reference.vertices))), 0.0, np.zeros(1)
        for subject, table in zip(self.subjects, self.equivalence, strict=True):
            modes = np.unique(table)
            own = (modes[:, None] == table).astype(np.float32) @ subject.on_reference(self.settings.beta).T
            sums[modes] += own
            alone, seen = alone + np.sum(own**2, axis=0), seen + own.sum(axis=0).round()
        pairs = seen * (seen - 1)
        return ((pairs - np.sum(sums**2, axis=0) + alone) / np.maximum(pairs, 1)).clip(0, 1)

    def profile_at(self, point: np.ndarray, subject: int | None = None) -> PointProfile:
        """What lies at the vertex nearest to `point` (3,). On the reference, that is the subjects' mean profile."""
        vertices = self.surface(subject).vertices
        vertex = int(np.linalg.norm(vertices - point, axis=1).argmin())
        if subject is None:
            rows = [each.sampling.features[each.correspondence.from_reference[vertex]] for each in self.subjects]
            values = np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan)
        else:
            values = self.subjects[subject].sampling.features[vertex]
        return PointProfile(vertex, vertices[vertex], values, self.probabilities(subject)[vertex])

    @cached_property
    def own_modes(self) -> Mixture:
        """The T modes of all subjects in turn, before they are merged."""
        return Mixture.stack([subject.clustering.mixture(self.settings.beta) for subject in self.subjects])

    @cached_property
    def owners(self) -> np.ndarray:
        """The index (T,) of the subject that each of `own_modes` came from."""
        return np.repeat(np.arange(len(self.subjects)), [subject.clustering.mode_count for subject in self.subjects])

    @cached_property
    def _arcs(self) -> tuple[np.ndarray, np.ndarray]:
        rule = fusion.strongest_arcs if self.settings.fusion == "paper" else fusion.average_arcs
        return rule(self.own_modes, self.owners)

    @cached_property
    def _merging(self) -> tuple[np.ndarray, np.ndarray]:
        """The merged modes' identities, and the index among them of each subject's modes."""
        ends, strengths = self._arcs
        return np.unique(fusion.leaders(ends[strengths >= self.j], self.identities), return_inverse=True)
