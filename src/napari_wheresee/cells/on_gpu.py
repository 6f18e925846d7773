"""The finder on a GPU. It is a third of a tile's time on a processor, and the agent is little."""

import threading

import numpy as np
import torch

from napari_wheresee.cells.network import CellNetwork
from napari_wheresee.networks.trainable import with_weights
from napari_wheresee.networks.weights import Arrays, Floats


class TorchFinder:
    """Runs the finder in torch, with the same outputs as its graph."""

    def __init__(self, arrays: Arrays, device: torch.device) -> None:
        self._network, self._device = with_weights(CellNetwork(), arrays).to(device), device
        # Apple's GPU cannot be used from several threads at once.
        self._turn = threading.Lock()

    @torch.inference_mode()
    def run(self, blocks: np.ndarray) -> list[Floats]:
        # NVIDIA's default, TF32, has too few digits to find the processor's nuclei.
        with self._turn, torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False):
            outputs = self._network(torch.from_numpy(blocks).to(self._device))
            return [each.contiguous().cpu().numpy() for each in outputs]
