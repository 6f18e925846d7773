"""An optimiser that needs fewer steps than AdamW on a small convolutional network."""

from collections.abc import Iterable

import torch
from torch import Tensor

# Jordan et al.'s polynomial, five rounds of which bring every singular value near 1.
_POLYNOMIAL, _ROUNDS = (3.4445, -4.775, 2.0315), 5
_MOMENTUM = 0.9
# The rate of the other weights, against that of the kernels.
_OTHER_RATE = 0.3


class Muon(torch.optim.AdamW):
    """Moves each kernel by the share `lr` of its length, evenly in all its directions.

    A batch norm must follow every one of the `kernels`, since their length is held. torch's own
    Muon takes no kernels, and works in bfloat16, which most processors are very slow at.
    """

    def __init__(self, kernels: Iterable[Tensor], others: Iterable[Tensor]) -> None:
        super().__init__([{"params": kernels}, {"params": others}], betas=(0.9, 0.99))

    @torch.no_grad()
    def descend(self, rate: float) -> None:
        for kernel in self.param_groups[0]["params"]:
            state = self.state[kernel]
            state.setdefault("step", torch.zeros(()))
            mean = state.setdefault("momentum", torch.zeros_like(kernel))
            mean.lerp_(kernel.grad, 1 - _MOMENTUM)
            change, length = _evened(kernel.grad.lerp(mean, _MOMENTUM)), kernel.norm()
            kernel.sub_(change * (rate * length / (change.norm() + 1e-12)))
            kernel.mul_(length / kernel.norm())
            # So that AdamW passes it by.
            kernel.grad = None
        self.param_groups[1]["lr"] = _OTHER_RATE * rate
        self.step()


def _evened(gradient: Tensor) -> Tensor:
    matrix, (a, b, c) = gradient.flatten(1) / (gradient.norm() + 1e-12), _POLYNOMIAL
    for _ in range(_ROUNDS):
        square = matrix @ matrix.T
        matrix = a * matrix + (b * square + c * square @ square) @ matrix
    return matrix.reshape(gradient.shape)
