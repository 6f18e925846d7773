"""Small layers in NumPy. Each computes what torch's layer of that name does."""

import numpy as np
from scipy.special import erf, expit

from napari_wheresee.networks.weights import Floats, Weights


class Linear:
    def __init__(self, weights: Weights, before: int, after: int, suffix: str = "") -> None:
        self.matrix = weights.take(f"weight{suffix}", after, before).T.copy()
        self.bias = weights.take(f"bias{suffix}", after)

    def __call__(self, values: Floats) -> Floats:
        return values @ self.matrix + self.bias


class GRUCell:
    def __init__(self, weights: Weights, before: int, size: int) -> None:
        self._of_input = Linear(weights, before, 3 * size, "_ih")
        self._of_state = Linear(weights, size, 3 * size, "_hh")
        self._size = size

    def __call__(self, values: Floats, hidden: Floats) -> Floats:
        new, old, size = self._of_input(values), self._of_state(hidden), self._size
        gates = expit(new[..., :-size] + old[..., :-size])
        candidate = np.tanh(new[..., -size:] + gates[..., :size] * old[..., -size:])
        return np.asarray(candidate + gates[..., size:] * (hidden - candidate))


class Attention:
    """Bahdanau's, as `captions.attention` trains it."""

    def __init__(self, weights: Weights, value_size: int, query_size: int, size: int) -> None:
        self.key = Linear(weights["key"], value_size, size)
        self.query = Linear(weights["query"], query_size, size)
        self._energy = Linear(weights["energy"], size, 1)

    def energies(self, keys: Floats, queries: Floats) -> Floats:
        return self._energy(np.tanh(keys + queries[..., None, :]))[..., 0]


def gelu(values: Floats) -> Floats:
    return np.asarray(values * (1 + erf(values * 0.5**0.5)) / 2)


def softmax(logits: Floats) -> Floats:
    """Over the last axis. SciPy's takes five times as long on so few numbers."""
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
