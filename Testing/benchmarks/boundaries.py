"""How well a prior finds the displaced boundaries of unseen scans again, beside two Gaussian baselines."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from appearance_models.cohort.finding import read_cohort
from appearance_models.prior import building
from appearance_models.prior.scoring import mode_scorer, pooled_scorer, vertex_scorer
from appearance_models.prior.search import SearchStart, deformations
from appearance_models.prior.settings import PriorSettings
from appearance_models.prior.smoothing import automatic_beta
from appearance_models.prior.tuning import tune
from appearance_models.runtime.progress import finish
from benchmarks.measure import Row

COHORTS = {"abdomen-mr": (["liver"], 10, 4), "hippocampus": ([], 40, 12), "mandible-ct": ([], 10, 6)}
DRAWS = 3  # Of the one or three subjects.
WARP, MOST_WARP = 4, 4.0  # Along each axis: natural steps, but no more millimetres, or a thin bone would leave itself.
BASELINES = ((6, 0.5), (20, 0.2), (20, 0.5), (20, 0.9), (60, 0.5))  # Rounds of blur, and pooling of the covariance.


def run(data):
    for cohort, (labels, learnt, unseen) in COHORTS.items():
        cases = read_cohort(data / cohort / "train")[:learnt]
        prior = finish(building.build(cases, labels, PriorSettings(), None, None))
        yield Row(
            f"the map of `{cohort}` from {learnt}", quality=f"{spread(prior)}; the paper's: {spread(papers(prior))}"
        )
        trials = displaced(prior, read_cohort(data / cohort / "test")[:unseen])
        start = np.mean([distance(each.outline.surface, truth) for each, truth in trials])
        for count in (1, 3, learnt):
            draws = [prior.subjects[first : first + count] for first in range(0, learnt, count)][:DRAWS]
            errors = np.mean([errors_of(prior.with_subjects(each), trials) for each in draws], axis=0)
            tuned, automatic, paper, pooled, per_vertex = *errors[:4], errors[4:].min()
            quality = (
                f"from {start:.2f} mm to: tuned {tuned:.3f}, untuned {automatic:.3f}, the paper's {paper:.3f}, "
                f"pooled {pooled:.3f}, per vertex {per_vertex:.3f}; {tuned / min(pooled, per_vertex) - 1:+.0%}"
            )
            yield Row(f"boundary error on `{cohort}` from {count}", quality=quality)


def spread(prior):
    largest = (
        np.bincount(prior.probabilities().argmax(axis=1), prior.reference.areas).max() / prior.reference.areas.sum()
    )
    betas = [each.clustering.auto_beta for each in prior.subjects]
    return (
        f"{len(prior.modes)} modes, one on {largest:.0%}, beta {min(betas):g} to {max(betas):g} ({betas.count(2)} at 2)"
    )


def errors_of(prior, trials):
    """One subject cannot be tuned. The Gaussian per vertex is tried in several forms, and its best one counts."""
    found = finish(tune(prior)).tuning if len(prior.subjects) > 1 else None
    scorers = [
        mode_scorer(each) for each in (prior.tuned(found.j, found.beta) if found else prior, prior, papers(prior))
    ]
    scorers += [pooled_scorer(prior), *(vertex_scorer(prior, *each) for each in BASELINES)]
    return [
        np.mean(
            [distance(list(deformations(scorer, prior.protocol, each))[-1].surface, truth) for each, truth in trials]
        )
        for scorer in scorers
    ]


def papers(prior):
    """Chains of arcs at J = 0.6, and Dang's beta."""
    subjects = [
        replace(
            each,
            clustering=replace(each.clustering, auto_beta=automatic_beta(each.clustering.likelihoods, each.seen.sum())),
        )
        for each in prior.subjects
    ]
    return replace(prior, settings=replace(prior.settings, j=0.6, fusion="paper")).with_subjects(subjects)


def displaced(prior, cases, repeats=2):
    """Pairs of a start and the true outline. Space is warped smoothly, and the start is registered as it then is."""
    rng, trials = np.random.default_rng(0), []
    for truth in (prior.protocol.outline(case, prior.settings) for case in cases):
        points = truth.surface.vertices
        for _ in range(repeats):
            waves = rng.normal(size=(3, 24)) / np.sqrt(points.var(axis=0).sum())
            field = np.sin(points @ waves + rng.uniform(0, 2 * np.pi, 24)) @ rng.normal(size=(24, 3))
            moved = points + field * min(WARP * truth.step, MOST_WARP) / np.sqrt(np.mean(field**2))
            trials.append((SearchStart.on(prior, replace(truth, surface=truth.surface.with_vertices(moved))), truth))
    return trials


def distance(surface, truth):
    """The mean distance both ways, each point to the disc round the closest vertex. Cut faces do not count."""
    means = []
    for source, target in ((surface, truth.surface), (truth.surface, surface)):
        lengths, closest = KDTree(target.vertices).query(source.vertices)
        across = np.sum((source.vertices - target.vertices[closest]) * target.normals[closest], axis=1)
        along = np.maximum(np.sqrt(np.maximum(lengths**2 - across**2, 0)) - truth.surface.spacing, 0)
        means.append(np.average(np.hypot(across, along), weights=truth.surface.areas * truth.seen))
    return np.mean(means)
