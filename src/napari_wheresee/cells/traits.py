"""A few numbers that say what a cell looks like among its neighbours."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.spatial import KDTree
from torch import Tensor, nn

from napari_wheresee.cells.network import CellNetwork
from napari_wheresee.cells.table import TRAIT_GROUPS, Cells, places_of

_OF_STAIN = ("darkness", "completeness", "cytoplasm", "nucleus")
_NEIGHBOURS = 8
# Steps of a stored trait in one unit of a feature.
_STEPS = 64


class TraitNetwork(nn.Module):
    """The finder, with its features reduced to few enough to keep for every cell."""

    def __init__(self, network: CellNetwork) -> None:
        super().__init__()
        self.network, self.fine, self.coarse = network, _reduction(48), _reduction(64)

    def forward(self, stains: Tensor) -> tuple[Tensor, ...]:
        nuclei, tumour, fine, coarse = self.network.with_features(stains)
        return nuclei, tumour, self.fine(fine), self.coarse(coarse)


def _reduction(width: int) -> nn.Conv2d:
    """Channels have no order, so cosines keep distances as well as a random projection does."""
    layer = nn.utils.skip_init(nn.Conv2d, width, TRAIT_GROUPS[0], 1)
    cosines = dct(np.eye(width), axis=0, norm="ortho")[1 : TRAIT_GROUPS[0] + 1]
    layer.weight.data = torch.tensor(cosines, dtype=torch.float32)[..., None, None]
    layer.bias.data = torch.zeros(TRAIT_GROUPS[0])
    return layer


def traits_of(cells: Cells, features: NDArray[np.float32]) -> NDArray[np.int8]:
    """`features` are those of `TraitNetwork` at each nucleus."""
    stain = np.sqrt(np.column_stack([cells[name] for name in _OF_STAIN]).astype(np.float32).clip(0))
    own, places = np.hstack([features, stain]), places_of(cells)
    _, nearest = KDTree(places).query(places, range(1, min(_NEIGHBOURS, len(cells)) + 1))
    blended = (own + 2 * own[nearest].mean(axis=1)) / 3
    return np.asarray(np.rint(_STEPS * blended).clip(-127, 127), np.int8)
