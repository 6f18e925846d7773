"""A stack of convolutions as an ONNX model, in memory.

The `onnx` package would write these few messages too, but importing it takes as long as scoring
80 tiles. The numbers are the field numbers of onnx.proto.
"""

import numpy as np
from torch import Tensor, nn

from napari_wheresee.agent.network import ResidualBlock

INPUT = "input"

_IR_VERSION, _OPSET, _FLOAT, _INTS = 8, 13, 1, 7


def onnx_model(layers: nn.Sequential) -> bytes:
    """From images of three planes to feature maps. Batch norm must have been folded away."""
    graph = _Graph()
    output = graph.apply(layers, INPUT)
    ends = (11, _float_value(INPUT)), (12, _float_value(output))
    body = _message(*graph.fields, (2, "maps"), *ends)
    return _message((1, _IR_VERSION), (7, body), (8, _message((2, _OPSET))))


class _Graph:
    def __init__(self) -> None:
        self.fields: list[tuple[int, bytes]] = []

    def apply(self, module: nn.Module, value: str) -> str:
        match module:
            case nn.Sequential():
                for layer in module:
                    value = self.apply(layer, value)
                return value
            case ResidualBlock():
                branches = self.apply(module.body, value), self.apply(module.skip, value)
                return self._node("Relu", self._node("Add", *branches))
            case nn.Conv2d(bias=Tensor() as bias):
                weights = self._constant(module.weight), self._constant(bias)
                pads = tuple(map(int, module.padding)) * 2
                return self._node("Conv", value, *weights, strides=module.stride, pads=pads)
            case nn.ReLU():
                return self._node("Relu", value)
        raise TypeError(f"{module} has no ONNX form here")

    def _node(self, operator: str, *inputs: str, **lists: tuple[int, ...]) -> str:
        name = f"value{len(self.fields)}"
        attributes = [
            (5, _message((1, key), *((8, each) for each in numbers), (20, _INTS)))
            for key, numbers in lists.items()
        ]
        node = _message(*((1, each) for each in inputs), (2, name), (4, operator), *attributes)
        self.fields.append((1, node))
        return name

    def _constant(self, tensor: Tensor) -> str:
        name, data = f"value{len(self.fields)}", np.asarray(tensor.detach(), "<f4").tobytes()
        shape = ((1, side) for side in tensor.shape)
        self.fields.append((5, _message(*shape, (2, _FLOAT), (8, name), (9, data))))
        return name


def _float_value(name: str) -> bytes:
    return _message((1, name), (2, _message((1, _message((1, _FLOAT))))))


def _message(*fields: tuple[int, int | str | bytes]) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
