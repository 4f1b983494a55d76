"""A small multilayer network that tells two classes apart, trained on a CPU in seconds to minutes."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from ..runtime.progress import Progress, Steps

_BATCH = 2048
_RATE = 0.02
_MOMENTUM = 0.9


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of weights (inputs, outputs) and biases (outputs,), rectified in between, ending in logits."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def logits(self, features: np.ndarray) -> np.ndarray:
        """Log odds (N,) of the positive class for features (N, F), or (N, T) if it was taught T questions."""
        logits = np.empty((len(features), len(self.biases[-1])), np.float32)
        for start in range(0, len(features), _BATCH):
            logits[start : start + _BATCH] = self._activations(features[start : start + _BATCH])[-1]
        return logits if logits.shape[1] > 1 else logits[:, 0]

    def gradient(self, features: np.ndarray, targets: np.ndarray) -> "Network":
        """The derivative of the mean cross-entropy with respect to every weight and bias."""
        *inputs, logits = self._activations(features)
        error = (0.5 * np.tanh(0.5 * logits) + 0.5 - targets.reshape(logits.shape)) / np.float32(len(targets))
        weights, biases = [], []
        for layer in reversed(range(len(inputs))):
            weights.append(inputs[layer].T @ error)
            biases.append(np.ones(len(error), np.float32) @ error)
            if layer:
                error = np.dot(error, self.weights[layer].T)
                error *= inputs[layer] > 0
        return Network(tuple(weights[::-1]), tuple(biases[::-1]))

    def _activations(self, features: np.ndarray) -> list[np.ndarray]:
        activations = [features.astype(np.float32, copy=False)]
        for weights, biases in zip(self.weights, self.biases, strict=True):
            values = activations[-1] @ weights
            values += biases
            if len(activations) < len(self.weights):
                np.maximum(values, np.zeros_like(biases), out=values)
            activations.append(values)
        return activations


def train_network(
    features: np.ndarray,
    targets: np.ndarray,
    hidden: Sequence[int],
    samples: int,
    seed: int,
    stage: str,
    batch: int = _BATCH,
    decay: float = 0.05,
    start: Network | None = None,
    pace: float = 1.0,
    thread: Executor | None = None,
) -> Steps[Network]:
    """Learn targets (N,) or (N, T) in [0, 1] from features (N, F) of any numeric type, shown `samples` random rows.

    The inputs are partly whitened and each step's momentum is orthogonalised (Jordan et al.'s Muon). Together these
    need several times fewer steps than Adam on raw intensities, whose neighbours are nearly equal. A higher
    `decay` of the weights gives a smoother answer. Going on from a `start`, a `pace` under 1 keeps more of it.
    A `thread` works half of each batch, to the same result.
    """
    random = np.random.default_rng(seed)
    centre, whitening = _whitening(features[random.integers(len(features), size=20000)])
    sizes = [features.shape[1], *hidden, targets[0].size]
    weights = [random.normal(0, rows**-0.5, (rows, columns)).astype(np.float32) for rows, columns in pairwise(sizes)]
    biases = [np.zeros(size, np.float32) for size in sizes[1:]]
    if start:
        weights = [np.linalg.solve(whitening, start.weights[0]), *map(np.copy, start.weights[1:])]
        biases = [start.biases[0] + centre @ start.weights[0], *map(np.copy, start.biases[1:])]
    momenta = [np.zeros_like(values) for values in weights + biases]

    def network() -> Network:
        first = whitening @ weights[0]
        return Network((first, *weights[1:]), (biases[0] - centre @ first, *biases[1:]))

    def slopes_at(current: Network, rows: np.ndarray) -> list[np.ndarray]:
        gradient = current.gradient(features.take(rows, axis=0), targets.take(rows, axis=0).astype(np.float32))
        return [*gradient.weights, *gradient.biases]

    steps = max(samples // batch, 50)
    for step in range(steps):
        if step % 25 == 0:
            yield Progress(stage, step, steps)
        current, rows = network(), random.integers(len(features), size=(2, -(-batch // 2)))
        second = thread.submit(slopes_at, current, rows[1]) if thread else None
        slopes = list(
            map(np.add, slopes_at(current, rows[0]), second.result() if second else slopes_at(current, rows[1]))
        )
        slopes[0] = whitening.T @ (slopes[0] - np.outer(centre, slopes[len(weights)]))
        rate = pace * _RATE * min(1, (step + 1) / 20, 1.25 * (1 - step / steps))
        for values, momentum, slope in zip(weights + biases, momenta, slopes, strict=True):
            momentum *= _MOMENTUM
            momentum += slope
            values *= 1 - rate * decay
            values -= rate * _orthogonalised(slope + _MOMENTUM * momentum)
    yield Progress(stage, steps, steps)
    return network()


def calibrated(network: Network, features: np.ndarray, targets: np.ndarray) -> Network:
    """The network with its log odds scaled to suit examples that it has not learnt from."""
    logits, slopes = network.logits(features), np.linspace(0.4, 1.2, 9, dtype=np.float32)
    slope = min(slopes, key=lambda slope: np.mean((expit(slope * logits) - targets) ** 2))
    return Network(*((*layers[:-1], slope * layers[-1]) for layers in (network.weights, network.biases)))


def _whitening(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean (F,) and a matrix (F, F) that evens out the features' variances without blowing up their noise."""
    deviations = features.std(axis=0)
    deviations = np.maximum(deviations, 0.2 * deviations.mean() + 1e-12)
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(features / deviations, rowvar=False)))
    matrix = (directions / np.sqrt(np.maximum(variances, 0) + 0.3)) @ directions.T / deviations[:, None]
    return features.mean(axis=0).astype(np.float32), matrix.astype(np.float32)


def _orthogonalised(step: np.ndarray) -> np.ndarray:
    """The same singular vectors with singular values near one, by Newton-Schulz iteration. A vector is normalised."""
    step = step / (np.linalg.norm(step) + np.float32(1e-12))
    if step.ndim == 1 or step.shape[1] == 1:
        return step
    for _ in range(4):
        gram = step.T @ step
        step = 3.4445 * step + step @ (2.0315 * (gram @ gram) - 4.775 * gram)
    return step
