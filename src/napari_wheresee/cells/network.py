"""The small network that finds nuclei and tumour."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from napari_wheresee.cells.inputs import BLOCK
from napari_wheresee.cells.table import TRAIT_GROUPS
from napari_wheresee.networks import integers


class Arithmetic(NamedTuple):
    """The network's operations: in bytes for scoring, and in floating point for training."""

    layer: Callable[..., nn.Module] = integers.Layer
    add: Callable[[Tensor, Tensor], Tensor] = integers.add
    double: Callable[[Tensor], Tensor] = integers.double
    as_floats: Callable[[Tensor], Tensor] = integers.as_floats


BYTES = Arithmetic()


class Stage(nn.ModuleList):
    """A layer that shrinks the maps, and some whose output is added to their input."""

    def __init__(self, steps: Arithmetic, first: nn.Module, width: int, added: int) -> None:
        super().__init__([first, *(steps.layer(width, width) for _ in range(added))])
        self._add = steps.add

    def forward(self, maps: Tensor) -> Tensor:
        first, *added = self
        maps = first(maps)
        for layer in added:
            maps = self._add(maps, layer(maps))
        return maps


class CellNetwork(nn.Module):
    """Finds nuclei from 16 µm around them only, so that neighbouring tiles find the same ones.

    Tumour is judged on about 160 µm.
    """

    reducing8: Tensor
    reducing16: Tensor

    def __init__(self, steps: Arithmetic = BYTES) -> None:
        super().__init__()
        self._steps, layer = steps, steps.layer
        self.at4 = Stage(steps, layer(2 * BLOCK**2, 32, 2), 32, 1)
        self.at8 = Stage(steps, layer(32, 48, stride=2), 48, 1)
        self.at16 = Stage(steps, layer(48, 64, stride=2), 64, 2)
        self.at32 = Stage(steps, layer(64, 64, stride=2), 64, 2)
        self.up8, self.up4 = layer(64, 48), layer(48, 32, 1)
        self.for_nuclei, self.nuclei = layer(32, 16), nn.Conv2d(16, 8, 1)
        self.for_tumour, self.tumour = layer(48, 16), nn.Conv2d(16, 1, 1)
        # They leave few enough features to keep for every cell.
        self.register_buffer("reducing8", torch.zeros(TRAIT_GROUPS[0], 48, 1, 1))
        self.register_buffer("reducing16", torch.zeros(TRAIT_GROUPS[0], 64, 1, 1))

    def forward(self, blocks: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the logits of nuclei (two planes: their centres, and their whole area) and of
        tumour, and some of what tumour is judged from, at `TUMOUR_STRIDE` and at twice that.

        `blocks` are images as `finder_input` gives them.
        """
        _, add, double, as_floats = self._steps
        at4 = self.at4(blocks)
        at8 = self.at8(at4)
        at16 = self.at16(at8)
        features = add(at8, double(self.up8(add(at16, double(self.at32(at16))))))
        nuclei = self.nuclei(as_floats(self.for_nuclei(add(at4, double(self.up4(at8))))))
        return (
            _interleave(nuclei),
            self.tumour(as_floats(self.for_tumour(features))),
            F.conv2d(as_floats(features), self.reducing8),
            F.conv2d(as_floats(at16), self.reducing16),
        )


def _interleave(maps: Tensor) -> Tensor:
    """Shuffle pixels by two, in steps that ONNX Runtime takes five times as fast as its own."""
    images, _, rows, columns = maps.shape
    wider = maps.reshape(-1, 2, rows * columns).transpose(1, 2).reshape(-1, 2, rows, 2 * columns)
    return wider.transpose(1, 2).reshape(images, -1, 2 * rows, 2 * columns)
