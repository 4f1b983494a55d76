"""Learning the last stage from the training cases, each placed by appearance models that have not seen it."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import tuned
from ..aam.general import share_left
from ..aam.hierarchy import Placement
from ..aam.structure import Structure
from ..cohort.case import Case
from ..errors import InputError
from ..imaging.pyramid import Pyramid
from ..imaging.volume import Volume
from ..learning.network import Network, train_network
from ..registration.channels import aligned
from ..registration.summaries import TrainingSet, segments_of
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .classifier import VoxelClassifier
from .features import FeatureLayout, FeatureVolume, VoxelFeatures, standardised
from .settings import TrainingSettings
from .variation import bent, distortion, misplaced, relit

_STRUCTURE_VOXELS = 300_000  # Finer scans are labelled on a coarser grid.


@dataclass(frozen=True)
class TrainingConfiguration:
    """How one network is trained at the usual effort."""

    hidden: tuple[int, ...]
    volumes: int  # feature volumes, drawn from all the cases together
    rows: int  # kept from those volumes
    samples: int  # shown to the network


CONFIGURATIONS = (
    TrainingConfiguration((64, 32), 120, 2_000_000, 5_000_000),
    TrainingConfiguration((128, 64), 160, 3_000_000, 8_000_000),
)


def lay_out(
    training_set: TrainingSet, structures: Sequence[Structure], placements: Sequence[Placement]
) -> FeatureLayout:
    """Each structure's band covers nearly all of its shape's errors on unseen cases."""
    spacing, volume = training_set.spacing, sum(structure.mean.volume for structure in structures)
    while volume / spacing.prod() > _STRUCTURE_VOXELS:
        spacing = np.maximum(spacing, 1.1 * spacing.min())
    band_widths = []
    for index, structure in enumerate(structures):
        errors = [
            abs(structure.distance.sample(placement.warps[index].backward(summary.boundaries[index].points)))
            for summary, placement in zip(training_set.summaries, placements, strict=True)
        ]
        voxel = np.cbrt(spacing.prod())
        general = (tuned.BAND[0] * np.cbrt(structure.volume) + tuned.BAND[1] * voxel) * share_left(len(placements))
        band_widths.append(min(np.hypot(np.percentile(np.concatenate(errors), 99), general) + voxel, structure.margin))
    features = VoxelFeatures.of_channels(training_set.channels)
    return FeatureLayout(tuple(structures), spacing, np.array(band_widths), features)


def learn_network(
    classifier: VoxelClassifier,
    cases: Sequence[Case],
    placements: Sequence[Placement],
    settings: TrainingSettings,
    executor: Executor | None,
) -> Steps[Network]:
    """The network that follows the classifier's own."""
    number = len(classifier.networks)
    configuration, name = CONFIGURATIONS[number], f"pass {number + 1} of {len(CONFIGURATIONS)}"
    effort = settings.effort * min((len(cases) + 1) / tuned.FULL_CASES, 1) ** 0.7
    share = min(effort, 2) ** 0.5
    copies = max(round(configuration.volumes * min(share, tuned.VOL * effort) / len(cases)), 4 if share >= 1 else 2)
    drawing = partial(
        _draw, classifier, share_left(len(cases)), copies, int(configuration.rows * share / len(cases) / copies) + 1
    )
    seeds = [(settings.seed, number, index) for index in range(len(cases))]
    work = list(zip(cases, placements, seeds, strict=True))
    tables = yield from map_steps(drawing, work, f"Drawing examples, {name}", executor)
    features, targets = (np.concatenate(column) for column in zip(*tables, strict=True))
    del tables
    samples = int(min(configuration.samples * effort, 12 * max(settings.effort, 1) * len(targets)))
    batch, stage = int(np.clip(samples // 1000, 128, 2048)), f"Learning to label, {name}"
    return (
        yield from train_network(
            features, targets, configuration.hidden, samples, settings.seed, stage, batch, tuned.CLASSIFIER_DECAY
        )
    )


def _draw(
    classifier: VoxelClassifier, unknown: float, copies: int, rows: int, work: tuple[Case, Placement, tuple[int, ...]]
) -> tuple[np.ndarray, np.ndarray]:
    """Features and targets of undecided voxels, from varied copies of one case. Every other copy is resampled."""
    case, placement, seed = work
    random, layout = np.random.default_rng(seed), classifier.layout
    whole, segmentation = case.load()
    scan = aligned(Pyramid.of(whole).scan, placement.anchors)
    segments = segments_of(segmentation, [each.label for each in layout.structures])
    quotas = np.cbrt([segment.volume for segment in segments])
    features, targets = [], []
    own = layout.grid(scan.grid, placement)
    own = own.padded(np.ceil(layout.band_widths.max() / own.spacing).astype(int) + 2)
    try:
        image = standardised(scan, own, placement.anchors)
    except InputError as error:
        raise InputError(f"{case.name}: {error}") from error
    for copy in range(copies):
        varied = misplaced(placement, layout.band_widths, unknown, random)
        if copy % tuned.PLAIN:
            grid = layout.covering(own.affine @ distortion(layout.spacing, random), varied)
            sources = bent(grid, float(np.median(layout.band_widths)), unknown, random)
            shown = Volume(image.sample(sources), grid)
        else:
            shown = image.around(layout.covering(own.affine, varied).corners)
            sources = shown.grid.points()
        volume = FeatureVolume.of(layout, relit(shown, unknown, random), varied)
        probabilities = classifier.probabilities(volume)
        voxels = []
        for region, probability, segment, quota in zip(
            volume.regions, probabilities, segments, rows * quotas / quotas.sum(), strict=True
        ):
            chosen = random.permutation(layout.features.undecided(probability))[: 4 * int(quota) + 4]
            points = sources[region.box][np.unravel_index(chosen, probability.shape)]
            kept = np.flatnonzero(scan.grid.contains(points) & ~segmentation.ignored(points))[: int(quota) + 1]
            voxels.append(chosen[kept])
            targets.append(np.clip(2 * segment.mask.padded(1).sample(points[kept]) - 0.5, 0, 1))
        features += volume.features(len(classifier.networks), probabilities, voxels)
    return np.ascontiguousarray(np.concatenate(features)), np.concatenate(targets)
