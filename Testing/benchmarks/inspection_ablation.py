"""The classifier with the prior's modes taken away or replaced, and each model of profiles judging on its own."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from appearance_models.inspection.classifier_training import train_classifier
from appearance_models.inspection.likelihood import ProfileLikelihood
from appearance_models.runtime.progress import finish
from benchmarks.inspection_measures import area_under_roc
from benchmarks.measure import Row


def without_place(prior, indices):
    likelihood = prior.likelihood_of(indices)
    shares = np.broadcast_to(likelihood.probabilities.mean(axis=0), likelihood.probabilities.shape)
    return replace(likelihood, probabilities=shares, locations=0 * likelihood.locations)


@dataclass(frozen=True, eq=False)
class VertexGaussians(ProfileLikelihood):
    """One Gaussian for each reference vertex, from the same profiles and with the same averaging over the surface."""

    means: np.ndarray
    precisions: np.ndarray

    def expected(self):
        return self.means

    def log_likelihoods(self, described, features, places, shift):
        middle, half = len(described.profile) // 2 + shift, self.means.shape[1] - 1
        apart = features[:, middle - half : middle + half + 1 : 2] - self.means[places]
        return -0.5 * np.einsum("ni,nij,nj->n", apart, self.precisions[places], apart)


def vertex_gaussians(prior, indices):
    subjects, reference, usual = [prior.subjects[n] for n in indices], prior.reference, prior.likelihood_of(indices)
    windows = [prior.compressed_window(each)[each.correspondence.from_reference] for each in subjects]
    profiles = np.where(np.isfinite(windows), windows, np.nanmean(windows, axis=(0, 1)))
    means = reference.diffused(profiles.mean(axis=0), 3)
    products = np.einsum("svi,svj->vij", profiles, profiles) / len(subjects)
    covariances = reference.diffused(products.reshape(len(means), -1), 3).reshape(products.shape)
    covariances = covariances - means[:, :, None] * means[:, None]
    covariances = 0.9 * covariances + 0.1 * covariances.mean(axis=0) + np.eye(means.shape[1])
    precisions = np.linalg.inv(covariances).astype("f")
    return VertexGaussians(usual.modes, usual.probabilities, usual.locations, means, precisions)


@dataclass(frozen=True, eq=False)
class NoPrior(ProfileLikelihood):
    """It tells the classifier nothing."""

    def evidence(self, described, features, places):
        return 0 * super().evidence(described, features, places)

    def log_likelihoods(self, described, features, places, shift):
        return np.zeros(len(features), np.float32)


def no_prior(prior, indices):
    usual = prior.likelihood_of(indices)
    return NoPrior(usual.modes, usual.probabilities, usual.locations)


VARIANTS = {
    "modes with spatial probabilities": lambda prior, indices: prior.likelihood_of(indices),
    "modes without place": without_place,
    "one Gaussian for each vertex": vertex_gaussians,
    "no prior": no_prior,
}


def ablation_rows(name, prior, trials, depth):
    maps = [prior.classifier.error_map(trial.scan, trial.segment) for trial in trials]
    errors = np.concatenate([abs(trial.errors(each.outline.surface)) for trial, each in zip(trials, maps, strict=True)])
    clear = np.concatenate([each.outline.seen for each in maps]) & ((errors >= depth) | (errors < depth / 3))
    examples = [prior.examples[subject.name] for subject in prior.subjects]

    def auc(scores):
        return area_under_roc(np.concatenate(scores)[clear], errors[clear] >= depth)

    for variant, make in VARIANTS.items():
        likelihood, networks = finish(train_classifier(examples, prior.features, partial(make, prior), 0, None))
        classifier = replace(prior.classifier, likelihood=likelihood, networks=networks)
        learnt = [classifier.error_map(trial.scan, trial.segment).suspicion for trial in trials]
        alone = [_misfit(classifier, each) for each in maps]
        yield Row(f"{name}: {variant}", quality=f"AUC {auc(alone):.3f} alone, {auc(learnt):.4f} in the classifier")


def _misfit(classifier, errors):
    """How much better a shifted boundary fits than the drawn one, with no network."""
    shown = classifier.features, classifier.features.of(errors.outline, classifier.protocol.ct)[0], errors.places
    logs = np.array([classifier.likelihood.log_likelihoods(*shown, shift) for shift in (0, -6, -4, -2, 2, 4, 6)])
    return errors.outline.surface.diffused((special.logsumexp(logs[1:], axis=0) - logs[0]).clip(-5, 5), 6)
