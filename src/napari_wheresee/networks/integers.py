"""A network's steps in bytes. Whole numbers add up exactly, so every device gives the same maps.

Maps are images × rows × columns × channels. Each step is exported as ONNX Runtime's own.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# With larger weights, a processor that has only AVX2 overflows in adding two products.
LARGEST_WEIGHT = 64


class Layer(nn.Module):
    """A convolution and a ReLU. `scale` takes each channel's sums back to bytes."""

    weight: Tensor
    bias: Tensor
    scale: Tensor

    def __init__(self, before: int, after: int, size: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.stride, self.padding = stride, (size - 1) // 2
        self.register_buffer("weight", torch.zeros(after, before, size, size, dtype=torch.int8))
        self.register_buffer("bias", torch.zeros(after, dtype=torch.int32))
        self.register_buffer("scale", torch.ones(after))

    def forward(self, maps: Tensor) -> Tensor:
        return _Convolve.apply(maps, self.weight, self.bias, self.scale, self.stride, self.padding)


def add(first: Tensor, second: Tensor) -> Tensor:
    """Add two maps of bytes, stopping at 255."""
    return _Add.apply(first, second)


def double(maps: Tensor) -> Tensor:
    """Repeat each row and column. ONNX Runtime's own way is ten times as slow on bytes."""
    images, rows, columns, channels = maps.shape
    wider = torch.cat([maps, maps], dim=3)
    return torch.cat([wider, wider], dim=2).reshape(images, 2 * rows, 2 * columns, channels)


def as_floats(maps: Tensor) -> Tensor:
    """Return the maps as torch's own layers take them: floats, with channels before rows."""
    return maps.permute(0, 3, 1, 2).float()


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        _: Any, maps: Tensor, weight: Tensor, bias: Tensor, scale: Tensor, stride: int, padding: int
    ) -> Tensor:
        # The sums are whole and under 2**24, so rounding undoes any error of a GPU's method.
        sums = F.conv2d(as_floats(maps), weight.float(), bias.float(), stride, padding).round()
        return (sums.permute(0, 2, 3, 1) * scale).round().clamp(0, 255).byte()

    @staticmethod
    def symbolic(
        graph: Any, maps: Any, weight: Any, bias: Any, scale: Any, stride: int, padding: int
    ) -> Any:
        plain, signed = _unit_scale(graph), _constant(graph, 0, torch.int8)
        values = maps, *plain, weight, scale, signed, *plain, bias
        layout = {"strides_i": [stride] * 2, "pads_i": [padding] * 4, "channels_last_i": 1}
        return _free_sizes(graph.op("com.microsoft::QLinearConv", *values, **layout), maps)


class _Add(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, first: Tensor, second: Tensor) -> Tensor:
        return first + torch.minimum(second, 255 - first)

    @staticmethod
    def symbolic(graph: Any, first: Any, second: Any) -> Any:
        plain = _unit_scale(graph)
        total = graph.op("com.microsoft::QLinearAdd", first, *plain, second, *plain, *plain)
        return _free_sizes(total, first)


def _unit_scale(graph: Any) -> tuple[Any, Any]:
    """Return the scale and the zero point of bytes that stand for themselves."""
    return _constant(graph, 1, torch.float32), _constant(graph, 0, torch.uint8)


def _constant(graph: Any, value: int, kind: torch.dtype) -> Any:
    return graph.op("Constant", value_t=torch.tensor(value, dtype=kind))


def _free_sizes(value: Any, like: Any) -> Any:
    """Leave a value's four sizes open, or the exporter would fix them at those of the example."""
    return value.setType(like.type().with_sizes([None] * 4))
