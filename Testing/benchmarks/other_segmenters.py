"""Segmenters that share nothing with ours, for their real errors. Each gives label values on the scan's grid."""

import numpy as np
import SimpleITK as sitk

from appearance_models.imaging.affine import compose
from appearance_models.imaging.segmentation import Segmentation
from appearance_models.imaging.sitk_images import array_of, to_image
from appearance_models.imaging.volume import Volume


def as_segmentation(values, truth):
    found = Segmentation.from_label_map(
        Volume(values, truth.grid), {each.label.value: each.label for each in truth.segments}
    )
    return Segmentation(found.segments, truth.grid)


def _around(scan, truth, voxels=120_000):
    """The scan round its labels, at a resolution that keeps the work small, from 0 to 1."""
    whole = truth.union().mask.grid
    part = scan.around(whole.corners, 0.15 * np.ptp(whole.corners, axis=0).max())
    part = part.reduced(max(np.cbrt(part.grid.size * part.grid.voxel_volume / voxels), part.grid.spacing.min()), 0.3)
    low, high = np.percentile(part.array, [1, 99])
    return Volume(((part.array - low) / (high - low)).clip(0, 1).astype("f"), part.grid)


def single_atlas(scan, truth, atlas):
    """SimpleITK's demons, from the atlas placed with its labels' box on the true one."""
    image, drawn = atlas.load()
    start = compose(np.eye(3), truth.union().mask.grid.centre - drawn.union().mask.grid.centre)
    fixed = to_image(_around(scan, truth))
    moving = sitk.Resample(to_image(_around(image, drawn).moved(start)), fixed, useNearestNeighborExtrapolator=True)
    moving, field = sitk.HistogramMatching(moving, fixed), None
    for shrink, iterations in ((4, 40), (2, 25), (1, 8)):
        factors = [max(min(shrink, size // 8), 1) for size in fixed.GetSize()]
        images = [sitk.BinShrink(each, factors) for each in (fixed, moving)]
        demons = sitk.FastSymmetricForcesDemonsRegistrationFilter()
        demons.SetNumberOfIterations(iterations)
        demons.SetStandardDeviations(1.5)
        field = demons.Execute(*images, *([sitk.Resample(field, images[0])] if field else []))
    labels = to_image(drawn.label_map().moved(start))
    carried = sitk.Resample(labels, to_image(scan), sitk.DisplacementFieldTransform(field), sitk.sitkNearestNeighbor)
    return as_segmentation(array_of(carried), truth)


def region_growing(scan, truth, rng):
    """SimpleITK's confidence-connected growing, from five clicks in each structure and within a box round it."""
    values = np.zeros(scan.grid.shape, np.uint8)
    for segment in truth.segments:
        box = scan.grid.box_around(segment.mask.grid.corners, 0.15 * np.cbrt(segment.volume))
        part = scan.cropped(box).smoothed(scan.grid.spacing.min())
        inside = Volume(segment.on(part.grid), part.grid).smoothed(2 * scan.grid.spacing.min()).array
        seeds = rng.choice(np.argwhere(inside > 0.8 * inside.max()), 5)[:, ::-1].tolist()
        grown = sitk.ConfidenceConnected(to_image(part), seeds, 1, rng.uniform(1.5, 2.5), 1)
        values[box][array_of(grown) > 0] = segment.label.value
    return as_segmentation(values, truth)


def brief_unet(cases, steps=300):
    """A small 3D U-Net, trained briefly round the labels of `cases`. Returns a function of a scan and its truth."""
    import torch
    from torch import nn

    def block(inputs, outputs):
        return nn.Sequential(
            *(
                layer
                for n in (inputs, outputs)
                for layer in (
                    nn.Conv3d(n, outputs, 3, padding=1),
                    nn.InstanceNorm3d(outputs, affine=True),
                    nn.LeakyReLU(),
                )
            )
        )

    def forward(x):
        first = layers[0](x)
        second = layers[1](nn.functional.max_pool3d(first, 2, ceil_mode=True))
        x = layers[2](nn.functional.max_pool3d(second, 2, ceil_mode=True))
        for layer, skip in ((layers[3], second), (layers[4], first)):
            x = layer(torch.cat([nn.functional.interpolate(x, skip.shape[2:]), skip], 1))
        return layers[5](x)

    def inputs(image):
        places = np.moveaxis(image.grid.points() - image.grid.centre, -1, 0) / np.ptp(image.grid.corners, axis=0).max()
        return torch.tensor(np.concatenate([image.array[None], places]), dtype=torch.float32)[None]

    torch.manual_seed(0)
    loaded = [case.load() for case in cases]
    values = np.array([0, *(each.label.value for each in loaded[0][1].segments)], np.uint8)
    layers = nn.ModuleList(
        [block(4, 8), block(8, 16), block(16, 32), block(48, 16), block(24, 8), nn.Conv3d(8, len(values), 1)]
    )
    examples = []
    for scan, truth in loaded:
        image = _around(scan, truth, 40_000).reoriented()
        masks = [each.occupancy(image.grid) for each in truth.segments]
        if len(masks) == len(values) - 1:
            examples.append((inputs(image), torch.tensor(np.stack([(1 - sum(masks)).clip(0), *masks]))[None]))
    optimiser = torch.optim.Adam(layers.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, total_steps=steps)
    for step in range(steps):
        image, target = examples[step % len(examples)]
        logs = forward(image).log_softmax(1)
        overlaps = 2 * (logs.exp() * target).sum((2, 3, 4)) / (logs.exp() + target).sum((2, 3, 4))
        optimiser.zero_grad()
        (-(target * logs).sum(1).mean() - overlaps.mean()).backward()
        optimiser.step()
        schedule.step()

    def segment(scan, truth):
        image = _around(scan, truth, 40_000).reoriented()
        with torch.no_grad():
            maps = Volume(forward(inputs(image))[0].softmax(0).permute(1, 2, 3, 0).numpy(), image.grid)
        found, box = np.zeros(scan.grid.shape, np.uint8), scan.grid.box_around(image.grid.corners)
        found[box] = values[maps.resampled(scan.grid.cropped(box)).array.argmax(axis=3)]
        return as_segmentation(found, truth)

    return segment
