"""A prior as users have it: the paper's, together with what inspection learns from the same subjects."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from ..cohort.case import Case
from ..learning.network import Network
from ..prior import building
from ..prior.legend import two_sided_means
from ..prior.model import MultimodalPrior
from ..prior.profiles import Feature
from ..prior.protocol import Protocol
from ..prior.settings import PriorSettings
from ..prior.subject import Subject
from ..runtime.executors import map_steps
from ..runtime.progress import Steps, finish
from .classifier import BoundaryClassifier
from .classifier_training import MOST_EXAMPLES, train_classifier
from .features import BoundaryFeatures
from .likelihood import ProfileLikelihood
from .resemblance import Resemblance
from .simulated_errors import ErrorExamples, simulate_errors

_WRONG_SEGMENTS, _FEWEST, _MOST = 80, 3, 24  # In all, and of each subject.


@dataclass(frozen=True, eq=False)
class Prior(MultimodalPrior):
    """A change of the subjects drops the `likelihood` and the `networks`. They are learnt when they are next needed."""

    features: BoundaryFeatures
    examples: dict[str, ErrorExamples]  # by subject
    likelihood: ProfileLikelihood | None = None
    networks: tuple[Network, ...] = ()
    channels = 1  # Of a scan with several, the first.

    def with_subjects(self, subjects: Sequence[Subject], skipped: Sequence[str] = ()) -> Self:
        examples = {name: each for name, each in self.examples.items() if any(name == own.name for own in subjects)}
        return replace(super().with_subjects(subjects, skipped), examples=examples, likelihood=None, networks=())

    def trained(self, executor: Executor | None = None) -> Steps[Self]:
        if self.networks:
            return self
        examples = [self.examples[subject.name] for subject in self.subjects]
        learnt = yield from train_classifier(examples, self.features, self.likelihood_of, self.settings.seed, executor)
        return replace(self, likelihood=learnt[0], networks=learnt[1])

    @cached_property
    def classifier(self) -> BoundaryClassifier:
        own = finish(self.trained())
        assert own.likelihood
        return BoundaryClassifier(
            self.protocol, self.shape, self.settings.vertices, self.features, own.likelihood, own.networks
        )

    @cached_property
    def resemblance(self) -> Resemblance:
        return Resemblance.of(
            self.subjects, list(map(self.compressed_window, self.subjects)), self.reference, self.reference_subject
        )

    @cached_property
    def reference_probabilities(self) -> np.ndarray:
        return self.probabilities()

    @cached_property
    def window_modes(self) -> tuple[np.ndarray, np.ndarray]:
        """Means and standard deviations (modes, W) of the subjects' two-sided profiles in each merged mode."""
        means, squares = (two_sided_means(self, power) for power in (1, 2))
        return means, np.sqrt(np.maximum(squares - means**2, 0))

    def likelihood_of(self, indices: Sequence[int]) -> ProfileLikelihood:
        subjects = [self.subjects[index] for index in indices]
        return ProfileLikelihood.of(subjects, list(map(self.compressed_window, subjects)), self.reference)

    def compressed_window(self, subject: Subject) -> np.ndarray:
        differences = subject.window[:, ::2].astype(np.float32) - self.examples[subject.name].level
        return self.features.compressed(differences, self.protocol.ct)


def build_prior(
    cases: Sequence[Case],
    labels: Sequence[str] = (),
    settings: PriorSettings | None = None,
    executor: Executor | None = None,
    feature: Feature | None = None,
) -> Steps[Prior]:
    """As `building.build`, and ready to inspect with. `feature` replaces the intensity profiles."""
    built = yield from building.build(cases, labels, settings or PriorSettings(), executor, feature)
    prior = Prior(
        **{each.name: getattr(built, each.name) for each in fields(built)}, features=BoundaryFeatures(), examples={}
    )
    return (yield from (yield from _with_examples(prior, cases, executor)).trained(executor))


def add_subjects(
    prior: Prior, cases: Sequence[Case], executor: Executor | None = None, feature: Feature | None = None
) -> Steps[Prior]:
    return (yield from _with_examples((yield from building.add(prior, cases, executor, feature)), cases, executor))


def _with_examples(prior: Prior, cases: Sequence[Case], executor: Executor | None) -> Steps[Prior]:
    by_name = {case.name: case for case in cases}
    new = [(by_name[each.name], each.correspondence.to_reference) for each in prior.subjects if each.name in by_name]
    simulating = partial(_examples, prior.protocol, prior.settings, prior.features, len(prior.subjects))
    examples = yield from map_steps(simulating, new, "Simulating errors", executor)
    return replace(
        prior, examples=prior.examples | {case.name: each for (case, _), each in zip(new, examples, strict=True)}
    )


def _examples(
    protocol: Protocol, settings: PriorSettings, features: BoundaryFeatures, subjects: int, new: tuple[Case, np.ndarray]
) -> ErrorExamples:
    outline, count = protocol.outline(new[0], settings), min(max(_WRONG_SEGMENTS // subjects, _FEWEST), _MOST)
    examples = simulate_errors(outline, new[1], partial(features.of, ct=protocol.ct), protocol.ct, count, settings.seed)
    return examples.thinned(MOST_EXAMPLES // subjects)
