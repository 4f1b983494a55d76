"""Rigid alignment of a scan's further channels with its first, since people move between series."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from ..imaging.affine import compose
from ..imaging.grid import Grid
from ..imaging.sitk_images import to_image
from ..imaging.volume import Scan, Volume

_WHOLE_VOXELS, _NEAR_VOXELS = (3_000, 20_000), 60_000


def aligned(scan: Volume, points: np.ndarray) -> Volume:
    """The scan with each channel moved onto the first, most exactly round `points` (N, 3).

    A channel on the first one's lattice has been aligned already, and stays.
    """
    if not (isinstance(scan, Scan) and scan.further):
        return scan
    return replace(scan, further=tuple(_aligned(scan, each, points) for each in scan.further))


def _aligned(first: Volume, channel: Volume, points: np.ndarray) -> Volume:
    steps = channel.grid.inverse @ first.grid.affine
    if np.allclose(steps[:3, :3], np.eye(3), atol=1e-3) and np.allclose(steps, steps.round(), atol=0.01):
        return channel
    near = first.around(points, 0.1 * np.ptp(points, axis=0).max())
    motion = sitk.Euler3DTransform(points.mean(axis=0).tolist())
    levels = [(first, count) for count in _WHOLE_VOXELS] + [(near, _NEAR_VOXELS)] * bool(near.array.size)
    for fixed, count in levels:
        spacing = float(np.cbrt(fixed.grid.voxel_volume * max(fixed.grid.size / count, 1)))
        part = channel.around(fixed.grid.moved(_matrix(motion)).corners, 6 * spacing)
        if min(part.grid.shape) > 1:
            motion = _improved(motion, _image(fixed, spacing), _image(part, spacing), spacing)
    return channel.moved(np.linalg.inv(_matrix(motion)))


def _image(volume: Volume, spacing: float) -> sitk.Image:
    """Reduced, on axes without shear, and without the extremes that would take up the histogram."""
    level = volume.reduced(spacing)
    if level.grid.voxel_volume < 0.999 * level.grid.spacing.prod():
        level = level.resampled(Grid.around(level.grid.corners, spacing))
    return to_image(Volume(np.clip(level.array, *np.percentile(level.array, [0.5, 99.5]).tolist()), level.grid))


def _improved(start: sitk.Euler3DTransform, fixed: sitk.Image, moving: sitk.Image, step: float) -> sitk.Transform:
    """By mutual information, on one thread so that its sums have one order."""
    motion, method = sitk.Euler3DTransform(start), sitk.ImageRegistrationMethod()
    method.SetNumberOfWorkUnits(1)
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricUseFixedImageGradientFilter(False)
    method.SetMetricUseMovingImageGradientFilter(False)
    method.SetSmoothingSigmasPerLevel([0])
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(step / 2, step / 50, 60, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetInitialTransform(motion)
    try:
        method.Execute(fixed, moving)
    except RuntimeError:  # They hardly overlap, or one is blank. `standardised` refuses such a channel.
        return start
    return motion


def _matrix(motion: sitk.Euler3DTransform) -> np.ndarray:
    return compose(np.reshape(motion.GetMatrix(), (3, 3)), np.array(motion.TransformPoint((0.0, 0.0, 0.0))))
