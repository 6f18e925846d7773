"""A copy of an agent that only scores, and does so faster."""

import copy

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from napari_wheresee.agent.network import LIFT, Agent, Stem
from napari_wheresee.agent.onnx_graph import INPUT, onnx_model

_ERRORS_ONLY = 3


def tuned_for(agent: Agent, device: torch.device) -> Agent:
    tuned = folded(agent)
    if device.type != "cpu":
        return tuned.to(device)
    tuned.glimpse.trunk = nn.Sequential(_CpuTrunk(tuned.glimpse.trunk))
    if tuned.context:
        tuned.context = nn.Sequential(_CpuTrunk(tuned.context))
    return tuned


def folded(agent: Agent) -> Agent:
    """With each batch norm merged into the convolution before it."""
    merged = copy.deepcopy(agent).cpu().eval().requires_grad_(False)
    for layers in [each for each in merged.modules() if isinstance(each, nn.Sequential)]:
        for index in reversed(range(1, len(layers))):
            convolution, norm = layers[index - 1], layers[index]
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                layers[index - 1] = fuse_conv_bn_eval(convolution, norm)
                del layers[index]
    return merged.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


class _CpuTrunk(nn.Module):
    """Runs on the calling thread, without the interpreter's lock, so that threads scale."""

    def __init__(self, trunk: nn.Sequential) -> None:
        super().__init__()
        stem, *blocks = trunk
        assert isinstance(stem, Stem)
        self._unmix = stem.unmix.detach().numpy().T.copy()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(
            onnx_model(nn.Sequential(stem.filters, *blocks)), options, ["CPUExecutionProvider"]
        )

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
