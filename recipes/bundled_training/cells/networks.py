"""The cell finder in floating point, as it is trained, and the low-power network."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from napari_wheresee.cells.inputs import BLOCK
from napari_wheresee.cells.network import Arithmetic, CellNetwork

# The bundled finder before it was quantised. Training goes on from it.
FLOAT_FINDER = Path(__file__).with_name("float-finder.safetensors")


def layer(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class FloatNetwork(CellNetwork):
    def __init__(self) -> None:
        double = partial(F.interpolate, scale_factor=2)
        super().__init__(Arithmetic(layer, torch.add, double, lambda maps: maps))
        for kernel in (self.reducing8, self.reducing16):
            kernel.copy_(_cosines(*kernel.shape[:2]))

    def forward(self, stains: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """`stains` are images × 2 × rows × columns, with sides a multiple of `DEEPEST_STRIDE`."""
        return super().forward(in_blocks(stains).permute(0, 3, 1, 2))


def in_blocks(stains: Tensor) -> Tensor:
    """In the order of `finder_input`."""
    padded = F.pad(stains, [BLOCK // 2] * 4)
    blocks = padded.unflatten(3, (-1, BLOCK)).unflatten(2, (-1, BLOCK))
    return blocks.permute(0, 2, 4, 3, 5, 1).flatten(3)


def _cosines(count: int, width: int) -> Tensor:
    """Channels have no order, so cosines keep distances as well as a random projection does."""
    angles = torch.outer(torch.arange(1.0, count + 1), torch.arange(width) + 0.5)
    return (torch.cos(angles * torch.pi / width) * (2 / width) ** 0.5)[..., None, None]


def low_power_network() -> nn.Sequential:
    """Return a network that gives the logarithm of the number of tumour cells in each square."""
    shapes = zip(pairwise((2, 16, 24, 24, 24)), (4, 3, 3, 3), (2, 2, 1, 1), strict=True)
    layers = (layer(*widths, side, stride) for widths, side, stride in shapes)
    return nn.Sequential(*layers, nn.Conv2d(24, 1, 1))
