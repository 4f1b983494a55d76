"""Learning the last stage from the training cases, each placed by appearance models that have not seen it."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import tuned
from ..aam.hierarchy import Placement
from ..aam.structure import Structure
from ..cohort.case import Case
from ..errors import InputError
from ..imaging.affine import compose, rotation
from ..imaging.pyramid import Pyramid
from ..imaging.sampling import filter_axes, linear_matrix
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from ..learning.network import Network, train_network
from ..registration.channels import aligned
from ..registration.summaries import TrainingSet, segments_of
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .classifier import VoxelClassifier
from .features import FeatureLayout, FeatureVolume, VoxelFeatures, standardised
from .settings import TrainingSettings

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
        band_widths.append(min(np.percentile(np.concatenate(errors), 99) + np.cbrt(spacing.prod()), structure.margin))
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
    share = min(settings.effort, 2) ** 0.5
    copies = max(round(configuration.volumes * share / len(cases)), 4 if share >= 1 else 2)
    drawing = partial(_draw, classifier, copies, int(configuration.rows * share / len(cases) / copies) + 1)
    seeds = [(settings.seed, number, index) for index in range(len(cases))]
    work = list(zip(cases, placements, seeds, strict=True))
    tables = yield from map_steps(drawing, work, f"Drawing examples, {name}", executor)
    features, targets = (np.concatenate(column) for column in zip(*tables, strict=True))
    del tables
    samples = int(min(configuration.samples * settings.effort, 12 * max(settings.effort, 1) * len(targets)))
    batch, stage = int(np.clip(samples // 1000, 128, 2048)), f"Learning to label, {name}"
    return (
        yield from train_network(
            features, targets, configuration.hidden, samples, settings.seed, stage, batch, tuned.CLASSIFIER_DECAY
        )
    )


def _draw(
    classifier: VoxelClassifier, copies: int, rows: int, work: tuple[Case, Placement, tuple[int, ...]]
) -> tuple[np.ndarray, np.ndarray]:
    """Features and targets of undecided voxels, from varied copies of one case. Every other copy is resampled."""
    case, placement, seed = work
    random, layout = np.random.default_rng(seed), classifier.layout
    whole, segmentation = case.load()
    scan = aligned(Pyramid.of(whole).scan, placement.anchors)
    segments = segments_of(segmentation, [each.label for each in layout.structures])
    quotas = np.cbrt([segment.volume for segment in segments])
    features, targets = [], []
    for copy in range(copies):
        varied = _jittered(placement, layout, random)
        grid = layout.grid(scan.grid, varied)
        if copy % 2:
            grid = layout.covering(grid.affine @ _distortion(layout.spacing, random), varied)
        try:
            volume = FeatureVolume.of(layout, _relit(standardised(scan, grid, placement.anchors), random), varied)
        except InputError as error:
            raise InputError(f"{case.name}: {error}") from error
        probabilities = classifier.probabilities(volume)
        voxels = []
        for region, probability, segment, quota in zip(
            volume.regions, probabilities, segments, rows * quotas / quotas.sum(), strict=True
        ):
            chosen = random.permutation(layout.features.undecided(probability))
            points = grid.cropped(region.box).to_world(np.column_stack(np.unravel_index(chosen, probability.shape)))
            kept = np.flatnonzero(scan.grid.contains(points) & ~segmentation.ignored(points))[: int(quota) + 1]
            voxels.append(chosen[kept])
            targets.append(np.clip(2 * segment.mask.padded(1).sample(points[kept]) - 0.5, 0, 1))
        features += volume.features(len(classifier.networks), probabilities, voxels)
    return np.ascontiguousarray(np.concatenate(features)), np.concatenate(targets)


def _jittered(placement: Placement, layout: FeatureLayout, random: np.random.Generator) -> Placement:
    """Each shape a little off, as it might be in another scan."""
    warps = []
    for warp, band_width in zip(placement.warps, layout.band_widths, strict=True):
        lattice = warp.displacement.grid
        noise = random.normal(0, 0.15 * band_width, (3, 3, 3, 3))
        warps.append(Warp(warp.pose, Volume(warp.displacement.array + _spread(noise, lattice.shape), lattice)))
    return replace(placement, warps=tuple(warps))


def _distortion(spacing: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A turn, stretch and shift of a lattice, in its own indices. Thick slices tilt less."""
    thinness = np.array([np.delete(spacing, axis).min() / np.delete(spacing, axis).max() for axis in range(3)])
    turn = rotation(random.normal(0, np.radians(7), 3) * thinness) * spacing / spacing[:, None]
    return compose(turn * np.exp(random.normal(0, 0.07, 3)), random.uniform(-0.5, 0.5, 3))


def _relit(image: Volume, random: np.random.Generator) -> Volume:
    """Another contrast, bias field and amount of noise, for each channel."""
    if image.array.ndim > 3:
        channels = [_relit(Volume(each, image.grid), random).array for each in np.moveaxis(image.array, -1, 0)]
        return Volume(np.stack(channels, axis=-1), image.grid)
    array, strength = image.array, random.uniform()
    array = array + np.float32(random.normal(0, 0.15)) * np.sqrt(1 + array**2)
    gain, offset = (_spread(random.normal(mean, 0.2 * strength, (3, 3, 3)), array.shape) for mean in (1, 0))
    noise = random.standard_normal(array.shape, np.float32) * np.float32(0.2 * random.uniform() ** 3)
    return Volume(gain * array * np.float32(random.normal(1, 0.1)) + offset + noise, image.grid)


def _spread(values: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """A coarse array (3, 3, 3, ...) stretched over `shape`."""
    return filter_axes(values, [linear_matrix(3, np.linspace(0, 2, count)) for count in shape])
