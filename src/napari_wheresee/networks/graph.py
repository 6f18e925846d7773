"""A network as an ONNX graph, which is built in memory and run by ONNX Runtime."""

from collections.abc import Sequence
from functools import cache, cached_property
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

import numpy as np

from napari_wheresee.networks.weights import Floats, Weights

_IR_VERSION, _OPSET, _ERRORS_ONLY = 8, 13, 3
# What torch's batch norm adds to a variance.
_EPSILON = 1e-5


class _Node(NamedTuple):
    kind: str
    inputs: list[str]
    output: str
    attributes: dict[str, int | str | tuple[int, ...]]


class Graph:
    """A value is known by its name. Each method adds a step, and returns the name of its result."""

    def __init__(self, *inputs: str) -> None:
        self.inputs, self.outputs = inputs, tuple[str, ...]()
        self._nodes: list[_Node] = []
        self._constants: dict[str, np.ndarray] = {}

    def add(
        self, kind: str, *inputs: str | np.ndarray, **attributes: int | str | tuple[int, ...]
    ) -> str:
        """An operator of the ONNX standard."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(_Node(kind, names, f"{kind}{len(self._nodes)}", attributes))
        return self._nodes[-1].output

    def convolution(
        self, maps: str, kernel: Floats, bias: Floats, stride: int = 1, padding: int = 0
    ) -> str:
        return self.add("Conv", maps, kernel, bias, strides=(stride,) * 2, pads=(padding,) * 4)

    def normalised(
        self, maps: str, layers: Weights, shape: Sequence[int], stride: int = 1, first: int = 0
    ) -> str:
        """A convolution with the batch norm after it merged in. They are `layers` from `first` on.

        `shape` is the channels before and after, and the kernel's side.
        """
        before, after, side = shape
        gain, shift, mean, variance = (
            layers[first + 1].take(name, after)
            for name in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + _EPSILON)
        kernel = layers[first].take("weight", after, before, side, side)
        padding = max(0, side - stride + 1) // 2
        scaled = kernel * scale[:, None, None, None]
        return self.convolution(maps, scaled, shift - mean * scale, stride, padding)

    def pointwise(self, maps: str, layer: Weights, before: int, after: int) -> str:
        kernel = layer.take("weight", after, before, 1, 1)
        return self.convolution(maps, kernel, layer.take("bias", after))

    def linear(self, values: str, layer: Weights, before: int, after: int, suffix: str = "") -> str:
        matrix = layer.take(f"weight{suffix}", after, before)
        return self.add("Gemm", values, matrix, layer.take(f"bias{suffix}", after), transB=1)

    def doubled(self, maps: str) -> str:
        scales = np.array([1, 1, 2, 2], np.float32)
        grid = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self.add("Resize", maps, np.zeros(0, np.float32), scales, **grid)

    def run(self, *values: Floats) -> list[Floats]:
        """On the calling thread and without the GIL, so that threads scale."""
        return list(self._session.run(None, dict(zip(self.inputs, values, strict=True))))

    def _constant(self, array: np.ndarray) -> str:
        self._constants[name := f"constant{len(self._constants)}"] = array
        return name

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        # For its Windows builds, and where another plugin has loaded it before this package.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ERRORS_ONLY
        return onnxruntime.InferenceSession(self._serialised(), options, ["CPUExecutionProvider"])

    def _serialised(self) -> bytes:
        schema = _schema()
        model = schema.ModelProto(ir_version=_IR_VERSION, opset_import=[{"version": _OPSET}])
        graph, types = model.graph, schema.TensorProto
        for listed, names in ((graph.input, self.inputs), (graph.output, self.outputs)):
            for name in names:
                listed.add(name=name).type.tensor_type.elem_type = types.FLOAT
        for name, array in self._constants.items():
            kind, stored = (types.FLOAT, "<f4") if array.dtype.kind == "f" else (types.INT64, "<i8")
            content = array.astype(stored).tobytes()
            graph.initializer.add(name=name, dims=array.shape, data_type=kind, raw_data=content)
        for step in self._nodes:
            node = graph.node.add(op_type=step.kind, input=step.inputs, output=[step.output])
            for name, value in step.attributes.items():
                node.attribute.add(name=name, **_typed(value))
        return bytes(model.SerializeToString())


def _typed(value: int | str | tuple[int, ...]) -> dict[str, Any]:
    if isinstance(value, str):
        return {"type": "STRING", "s": value.encode()}
    return (
        {"type": "INT", "i": value} if isinstance(value, int) else {"type": "INTS", "ints": value}
    )


@cache
def _schema() -> Any:
    """The `onnx` library's messages without the rest of it, which takes 0.7 s to import."""
    package = find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx_ml_pb2", package.submodule_search_locations)
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    return module
