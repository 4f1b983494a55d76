"""The gross errors that people and programs make, planted in true segmentations. Nothing is trained on these."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from appearance_models.imaging.affine import compose
from appearance_models.imaging.segmentation import Segment, Segmentation
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.imaging.volume import Volume
from appearance_models.samples.errors import plant


def radius_of(segment):
    return np.cbrt(3 * segment.volume / 4 / np.pi)


def direction(rng):
    return (vector := rng.standard_normal(3)) / np.linalg.norm(vector)


def partner_of(name):
    return " ".join({"left": "right", "right": "left"}.get(word, word) for word in name.split())


def with_mask(segment, array, grid):
    return replace(segment, mask=Segment.from_mask(segment.label, Volume(array, grid)).mask)


def ball(grid, centre, radius):
    array = np.zeros(grid.shape, bool)
    box = grid.box_around(centre[None], radius)
    array[box] = np.linalg.norm(grid.cropped(box).points() - centre, axis=-1) < radius
    return array


def empty(segment, truth, rng):
    return with_mask(segment, np.zeros(truth.grid.shape, bool), truth.grid)


def wrong_organ(segment, truth, rng):
    """Another labelled structure, or where there is none a blob of the same volume elsewhere in the scan."""
    others = [
        each for each in truth.segments if each.label.name not in (segment.label.name, partner_of(segment.label.name))
    ]
    if others:
        return replace(segment, mask=others[rng.integers(len(others))].mask)
    grid, own = truth.grid, segment.on(truth.grid)
    blobs = (
        ball(grid, segment.mask.grid.centre + 2.6 * radius_of(segment) * direction(rng), radius_of(segment))
        for _ in range(50)
    )
    return with_mask(segment, max(blobs, key=lambda blob: blob.sum() - 3 * (blob & own).sum()), grid)


def swapped(segment, truth, rng):
    partner = truth.find(partner_of(segment.label.name))
    return replace(segment, mask=partner.mask) if partner and partner.label.name != segment.label.name else None


def part_missing(segment, truth, rng):
    heights = segment.mask.grid.points() @ direction(rng)
    kept = heights < np.quantile(heights[segment.mask.array], rng.uniform(0.55, 0.88))
    return with_mask(segment, segment.mask.array & kept, segment.mask.grid)


def part_extra(segment, truth, rng):
    """Another structure, or a large blob on the boundary."""
    other, grid, surface = wrong_organ(segment, truth, rng), truth.grid, surface_of(segment, 500)
    if len(truth.segments) > 1 and other.volume > 0.1 * segment.volume and rng.random() < 0.5:
        return with_mask(segment, segment.on(grid) | other.on(grid), grid)
    vertex, radius = rng.integers(len(surface.vertices)), radius_of(segment) * rng.uniform(0.55, 0.85)
    return with_mask(
        segment,
        segment.on(grid) | ball(grid, surface.vertices[vertex] + 0.6 * radius * surface.normals[vertex], radius),
        grid,
    )


def island(segment, truth, rng):
    grid, own, radius = (
        truth.grid,
        segment.on(truth.grid),
        max(0.25 * radius_of(segment), 1.5 * truth.grid.spacing.max() ** 0.5),
    )
    for _ in range(50):
        centre = segment.mask.grid.centre + rng.uniform(1.5, 3) * radius_of(segment) * direction(rng)
        if grid.contains(centre) and not (ball(grid, centre, 2 * radius + 2 * grid.spacing.max()) & own).any():
            return with_mask(segment, own | ball(grid, centre, radius), grid)
    return None


def hole(segment, truth, rng):
    mask = segment.mask.padded(1)
    depths = ndimage.distance_transform_edt(mask.array, mask.grid.spacing)
    centre = mask.grid.to_world(rng.choice(np.argwhere(depths > 0.9 * depths.max())))
    carved = ball(mask.grid, centre, 0.6 * depths.max()) & ndimage.binary_erosion(mask.array, np.ones((3, 3, 3)))
    return with_mask(segment, mask.array & ~carved, mask.grid) if carved.sum() >= 10 else None


def skipped_slice(segment, truth, rng):
    """Across the thickest side of the voxels."""
    array = segment.mask.array.copy()
    slices = np.moveaxis(array, int(np.argmax(segment.mask.grid.spacing.round(2))), 0)
    slices[int(np.quantile(np.nonzero(slices)[0], rng.uniform(0.3, 0.7)))] = False
    return with_mask(segment, array, segment.mask.grid)


def shifted(segment, truth, rng):
    offset = direction(rng) * max(radius_of(segment) * rng.uniform(0.2, 0.7), 2 * truth.grid.spacing.min())
    return with_mask(
        segment, replace(segment, mask=segment.mask.moved(compose(np.eye(3), offset))).on(truth.grid), truth.grid
    )


def leak(segment, truth, rng, sign=1):
    radius, point = radius_of(segment), rng.choice(surface_of(segment, 500).vertices)
    depth = max(radius * rng.uniform(0.12, 0.3), 3 * truth.grid.spacing.min())
    return with_mask(segment, plant(segment, point, sign * depth, 2.2 * depth).on(truth.grid), truth.grid)


def dent(segment, truth, rng):
    return leak(segment, truth, rng, -1)


KINDS = {
    each.__name__.replace("_", " "): each
    for each in (
        empty,
        wrong_organ,
        swapped,
        part_missing,
        part_extra,
        island,
        hole,
        skipped_slice,
        shifted,
        leak,
        dent,
    )
}


def spoilt(truth, index, kind, rng):
    """The segmentation with that error in one segment, or None if it cannot have it. A swap changes two."""
    segment = truth.segments[index]
    wrong = KINDS[kind](segment, truth, rng)
    if wrong is None:
        return None
    changed = {segment.label.name: wrong}
    if kind == "swapped":
        partner = truth.find(partner_of(segment.label.name))
        changed[partner.label.name] = replace(partner, mask=segment.mask)
    return Segmentation(tuple(changed.get(each.label.name, each) for each in truth.segments), truth.grid)
