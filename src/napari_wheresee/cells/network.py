"""The small networks that find nuclei and tumour, close up and at low power."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from napari_wheresee.cells.table import TRAIT_GROUPS


def layer(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (size - stride + 1) // 2
    convolution = nn.Conv2d(before, after, size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class Shortcut(nn.Module):
    """Adds a layer's output to its input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = layer(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layer(maps)


class CellNetwork(nn.Module):
    """Nuclei depend on 16 µm around them only, so that neighbouring tiles find the same ones.

    Tumour is judged on about 160 µm.
    """

    reducing8: Tensor
    reducing16: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.at4 = nn.Sequential(layer(2, 32, 8, 4), Shortcut(32))
        self.at8 = nn.Sequential(layer(32, 48, stride=2), Shortcut(48))
        self.at16 = nn.Sequential(layer(48, 64, stride=2), Shortcut(64), Shortcut(64))
        self.at32 = nn.Sequential(layer(64, 64, stride=2), Shortcut(64), Shortcut(64))
        self.up4 = nn.Sequential(layer(48, 32, 1), nn.Upsample(scale_factor=2))
        self.nuclei = nn.Sequential(layer(32, 16), nn.Conv2d(16, 8, 1), nn.PixelShuffle(2))
        self.up16 = nn.Upsample(scale_factor=2)
        self.up8 = nn.Sequential(layer(64, 48), nn.Upsample(scale_factor=2))
        self.tumour = nn.Sequential(layer(48, 16), nn.Conv2d(16, 1, 1))
        self.register_buffer("reducing8", _reduction(48), persistent=False)
        self.register_buffer("reducing16", _reduction(64), persistent=False)

    def forward(self, stains: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """`stains` are images × 2 × rows × columns, with sides a multiple of `DEEPEST_STRIDE`.

        Gives the logits of nuclei (two planes: their centres, and their whole area) and of tumour,
        and some of what tumour is judged from, at `TUMOUR_STRIDE` and at twice that.
        """
        at4 = self.at4(stains)
        at8 = self.at8(at4)
        at16 = self.at16(at8)
        context = self.up8(at16 + self.up16(self.at32(at16)))
        nuclei, features = self.nuclei(at4 + self.up4(at8)), at8 + context
        reduced = F.conv2d(features, self.reducing8), F.conv2d(at16, self.reducing16)
        return nuclei, self.tumour(features), *reduced


def _reduction(width: int) -> Tensor:
    """A kernel that leaves few enough features to keep for every cell. Channels have no order, so
    cosines keep distances as well as a random projection does."""
    angles = torch.outer(torch.arange(1.0, TRAIT_GROUPS[0] + 1), torch.arange(width) + 0.5)
    return (torch.cos(angles * torch.pi / width) * (2 / width) ** 0.5)[..., None, None]


def low_power_network() -> nn.Sequential:
    """Return a network that gives the logarithm of the number of tumour cells in each square."""
    shapes = zip(pairwise((2, 16, 24, 24, 24)), (4, 3, 3, 3), (2, 2, 1, 1), strict=True)
    layers = (layer(*widths, side, stride) for widths, side, stride in shapes)
    return nn.Sequential(*layers, nn.Conv2d(24, 1, 1))
