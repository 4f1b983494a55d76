"""A 3D U-Net for the CPU, after nnU-Net's recipe (Isensee et al., 2021), that trains for a given time.

It departs from that where two cores and a minute gain by it: it is narrow, learns with AdamW in half-precision
products, is told each voxel's place, and sees only the box in which the training cases have their labels.
"""

import time
from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import nn
from torch.nn import functional

from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.pyramid import Pyramid
from appearance_models.imaging.volume import Volume
from benchmarks.other_segmenters import as_segmentation


@dataclass(frozen=True)
class Recipe:
    width: int  # of the first layer
    patch_voxels: int = 32**3
    label_voxels: int = 100_000  # Larger structures are learnt at a lower resolution.
    batch: int = 2
    balance: float = 0.25  # the power of a class's size that its voxels are weighted down by
    frozen: float = 0.7  # the share of the time after which the batch statistics stay fixed


RATE = 0.01
RECIPES = {  # Each is from several trials on held-out training cases.
    "hippocampus": Recipe(8, balance=0, frozen=1),
    "head-t1": Recipe(16, batch=1),
    "abdomen-mr": Recipe(12, label_voxels=20_000),
    "heart-cine": Recipe(12, 24**3, 10_000),
}


class UNet(nn.Module):
    def __init__(self, classes, width, strides):
        super().__init__()
        widths = [width * 2**level for level in range(len(strides) + 1)]
        self.down = nn.ModuleList(
            nn.Sequential(_layer(before, own, stride), _layer(own, own))
            for before, own, stride in zip([4, *widths], widths, [1, *strides], strict=False)
        )
        self.widen = nn.ModuleList(nn.ConvTranspose3d(2 * w, w, s, s) for w, s in zip(widths, strides, strict=False))
        self.up = nn.ModuleList(_layer(2 * each, each) for each in widths[:-1])
        self.out = nn.Conv3d(width, classes, 1)
        self.out.bias.data[0] = 3  # Most voxels are background.

    def forward(self, x):
        skips = [x := layer(x) for layer in self.down]
        for widen, up, skip in reversed(list(zip(self.widen, self.up, skips, strict=False))):
            x = up(torch.cat([widen(x), skip], 1))
        return self.out(x)


def _layer(inputs, outputs, stride=1):
    return nn.Sequential(nn.Conv3d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm3d(outputs), nn.LeakyReLU())


class Learner:
    """The plan and the prepared cases, from which networks are trained."""

    def __init__(self, cases, recipe):
        loaded = [(Pyramid.of(scan).scan, truth) for scan, truth in (case.load() for case in cases)]
        self.recipe, self.labels = recipe, [each.label for each in loaded[0][1].segments]
        self.spacing = np.median([scan.grid.spacing for scan, _ in loaded], axis=0)
        while loaded[0][1].union().volume / self.spacing.prod() > recipe.label_voxels:
            self.spacing = np.maximum(self.spacing, 1.1 * self.spacing.min())
        corners = np.vstack(
            [
                (scan.grid.to_index(truth.union().mask.grid.corners) - _middle(scan)) * scan.grid.spacing
                for scan, truth in loaded
            ]
        )
        margin = (0.15 + 0.2 / len(loaded)) * np.ptp(corners, axis=0)
        self.bounds = np.array([corners.min(axis=0) - margin, corners.max(axis=0) + margin])
        self.strides, step = [], self.spacing
        for _ in range(3):
            self.strides.append(tuple(np.where(step < 2 * step.min(), 2, 1).tolist()))
            step = step * self.strides[-1]
        self.multiple = np.prod(self.strides, axis=0)
        side = np.cbrt(recipe.patch_voxels * self.spacing.prod())
        self.patch = (np.maximum(np.round(side / self.spacing / self.multiple), 1) * self.multiple).astype(int)
        self.examples = [self._example(*each) for each in loaded]

    def _inputs(self, scan):
        """The standardised scan and each voxel's place (4, X, Y, Z), and their grid."""
        first = np.maximum(np.floor(self.bounds[0] / scan.grid.spacing + _middle(scan)), 0)
        last = np.minimum(self.bounds[1] / scan.grid.spacing + _middle(scan), np.array(scan.grid.shape) - 1)
        steps = self.spacing / scan.grid.spacing
        shape = np.ceil(((last - first) / steps + 1) / self.multiple).astype(int) * self.multiple
        grid = Grid(tuple(shape.tolist()), scan.grid.affine @ compose(np.diag(steps), first))
        image = (scan.smoothed(0.3 * self.spacing.min()) if steps.max() > 1.5 else scan).resampled(grid).array
        image = image.clip(*np.percentile(image, [0.5, 99.5]))
        places = (scan.grid.to_index(grid.points()) - _middle(scan)) * scan.grid.spacing - self.bounds.mean(axis=0)
        places = np.moveaxis(4 * places / np.ptp(self.bounds, axis=0), -1, 0)
        return torch.tensor(np.array([(image - image.mean()) / image.std(), *places], np.float32)), grid

    def _example(self, scan, truth):
        inputs, grid = self._inputs(scan)
        target = np.zeros(grid.shape, np.float32)
        for number, label in enumerate(self.labels, 1):
            if own := truth.find(label.name):
                target[own.occupancy(grid) >= 0.5] = number
        return inputs, torch.tensor(target), [np.argwhere(target == each) for each in np.unique(target)[1:]]

    def _patch(self, random):
        """Half lie on a structure. They are turned, scaled, shifted in their place, and lit anew."""
        inputs, target, voxels = self.examples[random.integers(len(self.examples))]
        shape, slack = np.array(target.shape), np.maximum(np.array(target.shape) - self.patch, 0)
        start = random.integers(slack + 1)
        if random.uniform() < 0.5:
            start = np.clip(random.choice(voxels[random.integers(len(voxels))]) - self.patch // 2, 0, slack)
        linear, half = np.eye(3), (self.patch - 1) / 2
        if random.uniform() < 0.6:
            thin = [np.delete(self.spacing, n).min() / np.delete(self.spacing, n).max() for n in range(3)]
            turn = rotation(random.normal(0, 0.17, 3) * thin) * self.spacing / self.spacing[:, None]
            linear = turn * np.exp(random.normal(0, 0.1, 3))
        matrix = compose(linear * half, start + half)[:3] * (2 / (shape - 1))[:, None] - [0, 0, 0, 1]
        theta = torch.tensor(matrix[::-1][:, [2, 1, 0, 3]].astype(np.float32))
        where = functional.affine_grid(theta[None], (1, 1, *self.patch.tolist()), align_corners=True)
        patch = functional.grid_sample(inputs[None], where, padding_mode="border", align_corners=True)[0]
        labels = functional.grid_sample(target[None, None], where, "nearest", "border", align_corners=True)[0, 0]
        image = patch[0] + random.normal(0, 0.15) * (1 + patch[0] ** 2).sqrt()
        patch[0] = (
            random.normal(1, 0.15) * image
            + random.normal(0, 0.2)
            + 0.2 * random.uniform() ** 3 * torch.randn_like(image)
        )
        patch[1:] += torch.tensor(random.normal(0, 0.05 + 0.2 / len(self.examples), (3, 1, 1, 1)))
        return patch, labels.long()

    def train(self, seconds, seed=0):
        """The rate falls with the time, so that every budget gives a finished network."""
        torch.manual_seed(seed)
        random, count = np.random.default_rng(seed), len(self.labels) + 1
        network = UNet(count, self.recipe.width, self.strides).to(memory_format=torch.channels_last_3d)
        optimiser, start = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True), time.perf_counter()
        while (done := (time.perf_counter() - start) / seconds) < 1:
            optimiser.param_groups[0]["lr"] = RATE * min(0.1 + 20 * done, 1, 1.5 * (1 - done))
            network.train(done < self.recipe.frozen)  # The last steps see the statistics that a whole scan will.
            patches, labels = map(
                torch.stack, zip(*(self._patch(random) for _ in range(self.recipe.batch)), strict=True)
            )
            logs, labels = _logits(network, patches).flatten(0, 3).log_softmax(1), labels.flatten()
            right = logs.gather(1, labels[:, None])[:, 0]
            overlaps = torch.zeros(count).index_add(0, labels, right.exp())
            sizes = labels.bincount(minlength=count)
            dices = (2 * overlaps + 1) / (logs.exp().sum(0) + sizes + 1)
            optimiser.zero_grad()
            weights = (sizes + 50.0) ** -self.recipe.balance
            (-(weights[labels] * right).sum() / (weights * sizes).sum() - dices[sizes > 0].mean()).backward()
            optimiser.step()
        return network.eval()

    def segment(self, network, scan, truth):
        """Each structure's largest piece, with the values of `truth`."""
        inputs, grid = self._inputs(Pyramid.of(scan).scan)
        with torch.no_grad():
            maps = Volume(_logits(network, inputs[None])[0].softmax(-1).numpy(), grid)
        values, box = np.zeros(scan.grid.shape, np.uint8), scan.grid.box_around(grid.corners)
        winners = maps.resampled(scan.grid.cropped(box)).array.argmax(axis=3)
        for number, label in enumerate(self.labels, 1):
            pieces, count = ndimage.label(winners == number, np.ones((3, 3, 3)))
            if count:
                values[box][pieces == np.bincount(pieces.ravel())[1:].argmax() + 1] = label.value
        return as_segmentation(values, truth)


def _middle(scan):
    return (np.array(scan.grid.shape) - 1) / 2


def _logits(network, inputs):
    """With the classes last."""
    with torch.autocast("cpu", torch.bfloat16, torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        return network(inputs.contiguous(memory_format=torch.channels_last_3d)).permute(0, 2, 3, 4, 1).float()
