"""A copy of an agent that only scores, and does so faster."""

import numpy as np
import torch
from torch import Tensor, nn

from napari_wheresee.agent.network import LIFT, Agent, Stem
from napari_wheresee.onnx_graph import INPUT, folded, session_for


def tuned_for(agent: Agent, device: torch.device) -> Agent:
    tuned = folded(agent)
    if device.type != "cpu":
        return tuned.to(device)
    tuned.glimpse.trunk = nn.Sequential(_CpuTrunk(tuned.glimpse.trunk))
    if tuned.context:
        tuned.context = nn.Sequential(_CpuTrunk(tuned.context))
    return tuned


class _CpuTrunk(nn.Module):
    """Runs on the calling thread, without the interpreter's lock, so that threads scale."""

    def __init__(self, trunk: nn.Sequential) -> None:
        super().__init__()
        stem, *blocks = trunk
        assert isinstance(stem, Stem)
        self._unmix = stem.unmix.detach().numpy().T.copy()
        self._session = session_for(nn.Sequential(stem.filters, *blocks))

    def forward(self, density: Tensor) -> Tensor:
        count, height, width, _ = density.shape
        planes = np.empty((count, 3, height * width), np.float32)
        # `Stem`'s arithmetic, an image at a time so that it stays in the processor's cache.
        for image, lifted in zip(density.numpy(), planes, strict=True):
            stains = self._unmix @ image.reshape(-1, 3).T
            np.abs(stains, out=lifted)
            lifted += LIFT
            np.divide(stains, np.sqrt(lifted, out=lifted), out=lifted)
        (maps,) = self._session.run(None, {INPUT: planes.reshape(count, 3, height, width)})
        return torch.from_numpy(maps)
