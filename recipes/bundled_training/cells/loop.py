"""The cell finder's training loop. A run that is stopped carries on from its checkpoint."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from napari_wheresee.common.progress import Progress
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.training.checkpoint import Checkpoint

from bundled_training.cells.batches import Batches
from bundled_training.cells.networks import FloatNetwork
from bundled_training.cells.optimiser import Muon
from bundled_training.cells.samples import Samples

_WARM_UP, SAVE_EVERY = 0.02, 250
_CENTRE_WEIGHT, _AREA_WEIGHT = 8.0, 1.0
# Outlines are rough, and hold cells of the other kind.
_SMOOTHING = 0.03
_LOSSES = ("centres", "area", "tumour")


def train(
    network: FloatNetwork,
    samples: Samples,
    steps: int,
    checkpoint: Checkpoint,
    progress: Progress,
    rate: float,
) -> FloatNetwork:
    device = choose_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    weights = dict(network.named_parameters())
    kernels = [weights.pop(name) for name in [*weights] if _is_normalised(network, name)]
    optimiser, batches = Muon(kernels, weights.values()), Batches(samples)
    for step in range(checkpoint.restore(network, optimiser) + 1, steps + 1):
        batch = batches.draw(step, np.random.default_rng((steps, step)))
        stains, nuclei, tumour = (torch.from_numpy(each).to(device) for each in batch)
        with torch.autocast(device.type, torch.bfloat16, _has_bfloat16(device)):
            logits = network(stains.contiguous(memory_format=torch.channels_last))
        losses = _losses([each.float() for each in logits[:2]], nuclei, tumour)
        optimiser.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.descend(rate * min(step / steps / _WARM_UP, 1.01 - step / steps))
        if step % SAVE_EVERY == 0 or step == steps:
            checkpoint.save(network, optimiser, step)
        progress("cell finder", step, steps, dict(zip(_LOSSES, losses.tolist(), strict=True)))
    return network.cpu().eval()


def _is_normalised(network: FloatNetwork, name: str) -> bool:
    layer = network.get_submodule(name.rpartition(".")[0])
    return isinstance(layer, torch.nn.Conv2d) and layer.bias is None


def _has_bfloat16(device: torch.device) -> bool:
    """It halves a step's time where the hardware has it, and is very slow elsewhere."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001, RUF100


def _losses(logits: list[Tensor], nuclei: Tensor, tumour: Tensor) -> Tensor:
    """Of centres, of the nuclei's area and of tumour."""
    found = cross_entropy(logits[0], nuclei[:, :2], nuclei[:, 2:], reduction="none")
    centres, area = found.mean(dim=(0, 2, 3))
    share, weight = tumour[:, :1] * (1 - 2 * _SMOOTHING) + _SMOOTHING, tumour[:, 1:]
    # Or a crowded lymph node would outweigh many fields of stroma.
    weight = weight / (weight.mean(dim=(1, 2, 3), keepdim=True) + 0.1)
    told = cross_entropy(logits[1], share, weight)
    return torch.stack([_CENTRE_WEIGHT * centres, _AREA_WEIGHT * area, 1.5 * told])
