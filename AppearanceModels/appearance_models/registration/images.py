"""Coarse-to-fine non-rigid registration of a many-channel image to a template.

Each step solves for the best small shift in a Gaussian window round every node of a lattice (Lucas and Kanade), with
the template's own gradients, and composes it with the displacement so far.
"""

from collections.abc import Sequence

import numpy as np

from .. import tuned
from ..imaging.sampling import filter_axes, gaussian_matrix, smooth
from ..imaging.volume import Volume


def register(image: Volume, template: Volume, displacement: Volume, schedule: Sequence[tuple[int, int]]) -> Volume:
    """Improve `displacement` (x, y, z, 3) so that ``image(x + displacement(x))`` looks like ``template(x)``.

    The grids share their axes. The image (X, Y, Z, C + 1) has one channel more than the template: its weight in
    [0, 1]. `schedule` holds pairs of a shrink factor and a number of steps.
    """
    lattice, nodes = displacement.grid, displacement.grid.points()
    for shrink, steps in schedule:
        voxel = shrink * float(template.grid.spacing[0])
        fixed, moving = (each.reduced(voxel) if shrink > 1 else each for each in (template, image))
        gradients = np.stack(np.gradient(fixed.array, voxel, axis=(0, 1, 2)), axis=3)
        window = [
            gaussian_matrix(length, tuned.REGISTRATION_WINDOW, places)
            for length, places in zip(fixed.grid.shape, lattice.places_in(fixed.grid), strict=True)
        ]
        hessians = filter_axes(np.einsum("...ic,...jc->...ij", gradients, gradients), window)
        gains = _inverses(
            hessians
            + np.float32(tuned.REGISTRATION_DAMPING * np.einsum("...ii", hessians).mean() + 1e-12)
            * np.eye(3, dtype="f")
        )
        points = fixed.grid.points()
        for _ in range(steps):
            warped = moving.sample(points + displacement.resampled(fixed.grid).array)
            residuals = (fixed.array - warped[..., :-1]) * warped[..., -1:]
            forces = filter_axes(np.einsum("...ic,...c->...i", gradients, residuals), window)
            shifts = np.einsum("...ij,...j->...i", gains, forces)
            shifts = 0.7 * voxel * np.tanh(shifts / (0.7 * voxel))
            composed = shifts + displacement.sample(nodes + shifts)
            composed += tuned.REGISTRATION_DIFFUSION * (smooth(composed, shrink) - composed)
            displacement = Volume(composed, lattice)
    return displacement


def _inverses(matrices: np.ndarray) -> np.ndarray:
    """Of symmetric matrices (..., 3, 3), by cofactors, which is many times quicker than LAPACK one by one."""
    cofactors = np.cross(matrices[..., [1, 2, 0], :], matrices[..., [2, 0, 1], :])
    return cofactors / np.einsum("...i,...i", matrices[..., 0, :], cofactors[..., 0, :])[..., None, None]
