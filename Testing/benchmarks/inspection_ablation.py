"""The inspector with the prior's modes taken away or replaced, and each model of profiles judging on its own."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from appearance_models.inspection.classifier_training import train_inspector
from appearance_models.inspection.features import ALONG, WINDOW, compressed, cues
from appearance_models.inspection.likelihood import Atlas
from appearance_models.runtime.progress import finish
from benchmarks.inspection_measures import area_under_roc
from benchmarks.measure import Row


def pooled_atlas(subjects, reference, ct):
    """The same modes, which know nothing of place."""
    atlas = Atlas.of(subjects, reference, ct)
    shares = np.broadcast_to(atlas.probabilities.mean(axis=0), atlas.probabilities.shape)
    return replace(atlas, probabilities=shares, locations=0 * atlas.locations)


@dataclass(frozen=True, eq=False)
class VertexGaussians(Atlas):
    """One Gaussian for each reference vertex, from the same profiles and with the same averaging over the surface."""

    means: np.ndarray
    precisions: np.ndarray

    @classmethod
    def of(cls, subjects, reference, ct):
        windows = [
            compressed(each.window[each.correspondence.from_reference, ::2].astype(np.float32) - each.level, ct)
            for each in subjects
        ]
        profiles = np.where(np.isfinite(windows), windows, np.nanmean(windows, axis=(0, 1)))
        means = reference.diffused(profiles.mean(axis=0), 3)
        products = np.einsum("svi,svj->vij", profiles, profiles) / len(subjects)
        covariances = reference.diffused(products.reshape(len(means), -1), 3).reshape(products.shape)
        covariances = covariances - means[:, :, None] * means[:, None]
        covariances = 0.9 * covariances + 0.1 * covariances.mean(axis=0) + np.eye(means.shape[1])
        atlas = Atlas.of(subjects, reference, ct)
        return cls(atlas.modes, atlas.probabilities, atlas.locations, means, np.linalg.inv(covariances).astype("f"))

    def expected(self):
        return self.means

    def log_likelihoods(self, cues, places, shift):
        first = (len(ALONG) - len(WINDOW)) // 2 + shift
        apart = cues[:, first : first + len(WINDOW) : 2] - self.means[places]
        return -0.5 * np.einsum("ni,nij,nj->n", apart, self.precisions[places], apart)


VARIANTS = {
    "modes with spatial probabilities": Atlas.of,
    "modes without place": pooled_atlas,
    "one Gaussian for each vertex": VertexGaussians.of,
}


def ablation_rows(name, prior, trials, depth):
    verdicts = [prior.judge.verdict(trial.scan, trial.segment) for trial in trials]
    shown = [cues(verdict.outline, prior.protocol.ct)[0] for verdict in verdicts]
    errors = np.concatenate(
        [abs(trial.errors(each.outline.surface)) for trial, each in zip(trials, verdicts, strict=True)]
    )
    clear = np.concatenate([each.outline.seen for each in verdicts]) & ((errors >= depth) | (errors < depth / 3))

    def auc(scores):
        return area_under_roc(np.concatenate(scores)[clear], errors[clear] >= depth)

    for variant, make in VARIANTS.items():

        def atlas_of(subjects, make=make):
            return make(subjects, prior.reference, prior.protocol.ct)

        inspector = finish(train_inspector(prior.subjects, atlas_of, 0, None))
        judge = replace(prior.judge, inspector=inspector)
        learnt = [judge.judged(each.outline, each.places).suspicion for each in verdicts]
        alone = [_misfit(inspector.atlas, *pair) for pair in zip(verdicts, shown, strict=True)]
        yield Row(f"{name}: {variant}", quality=f"AUC {auc(alone):.3f} alone, {auc(learnt):.4f} in the inspector")


def _misfit(atlas, verdict, shown):
    """How much better a shifted boundary fits than the drawn one, with no network."""
    logs = np.array([atlas.log_likelihoods(shown, verdict.places, shift) for shift in (0, -6, -4, -2, 2, 4, 6)])
    return verdict.outline.surface.diffused((special.logsumexp(logs[1:], axis=0) - logs[0]).clip(-5, 5), 6)
