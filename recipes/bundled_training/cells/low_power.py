"""Teaching the low-power network to foretell how many tumour cells the count will find."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from napari_wheresee.networks.weights import Arrays, Floats, arrays_of

from bundled_training.cells.networks import low_power_network

_BATCH, _RATE = 32, 6e-3
# The spread of a laboratory's stains, in the logarithm that the network sees.
_STRENGTH = 0.2


def fit_guesser(stains: Floats, cells: NDArray[np.integer], steps: int, seed: int = 0) -> Arrays:
    """`stains` are the tiles as `network_input` gives them, and `cells` their counts by square."""
    torch.manual_seed(seed)
    network = low_power_network()
    images, counts = torch.from_numpy(stains), torch.from_numpy(cells).float()[:, None]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps)
    for step in range(steps):
        picks = torch.randint(len(images), (_BATCH,))
        seen, wanted = (each[picks].rot90(step, (2, 3)) for each in (images, counts))
        if step // 4 % 2:
            seen, wanted = seen.flip(2), wanted.flip(2)
        strength = (_STRENGTH * torch.randn(_BATCH, 1, 1, 1)).exp()
        loss = F.poisson_nll_loss(network(((seen + 1).expm1() * strength).log1p() - 1), wanted)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return arrays_of(network)
