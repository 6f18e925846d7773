"""A torch network of convolutions, run by ONNX Runtime from a graph that is built in memory."""

import copy
import operator
from functools import partial
from typing import Any, TypeVar

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import Tensor, fx, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

INPUT = "input"

_IR_VERSION, _OPSET, _ERRORS_ONLY = 8, 13, 3
_FUNCTIONS: dict[Any, str] = {operator.add: "Add", torch.relu: "Relu"}

Network = TypeVar("Network", bound=nn.Module)


def folded(network: Network) -> Network:
    """A frozen copy, with each batch norm merged into the convolution before it."""
    merged = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    for layers in [each for each in merged.modules() if isinstance(each, nn.Sequential)]:
        for index in reversed(range(1, len(layers))):
            convolution, norm = layers[index - 1], layers[index]
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                layers[index - 1] = fuse_conv_bn_eval(convolution, norm)
                del layers[index]
    return merged.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def session_for(network: nn.Module) -> onnxruntime.InferenceSession:
    """Of a folded network. It runs on the calling thread, and releases the GIL."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _ERRORS_ONLY
    model = _model_of(network).SerializeToString()
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _steps_of(network: nn.Module) -> fx.Graph:
    """`fx.Tracer` would patch every module's class, and so break networks on other threads."""
    graph, recording = fx.Graph(), copy.deepcopy(network)
    tracer = fx.proxy.GraphAppendingTracer(graph)

    def record(name: str, *inputs: fx.Proxy) -> fx.Proxy:
        return tracer.create_proxy("call_module", name, inputs, {})

    for name, layer in recording.named_modules():
        if not (isinstance(layer, nn.Sequential) or [*layer.children()]):
            layer.forward = partial(record, name)
    maps = recording(fx.Proxy(graph.placeholder(INPUT), tracer))
    graph.output(tracer.create_arg(maps))
    return graph


def _model_of(network: nn.Module) -> onnx.ModelProto:
    nodes, constants, names = [], [], {}
    *steps, end = _steps_of(network).nodes
    for step in steps:
        names[step] = INPUT if step.op == "placeholder" else step.name
        inputs = [names[each] for each in step.all_input_nodes]
        if step.op == "call_module":
            kind, arrays, attributes = _operator_of(network.get_submodule(step.target))
            for index, array in enumerate(arrays):
                inputs.append(f"{step.name}/{index}")
                constants.append(numpy_helper.from_array(array, inputs[-1]))
            nodes.append(helper.make_node(kind, inputs, [step.name], **attributes))
        elif step.target in _FUNCTIONS:
            nodes.append(helper.make_node(_FUNCTIONS[step.target], inputs, [step.name]))
        elif step is not steps[0]:
            raise TypeError(f"{step.target} has no ONNX form here")
    image, *maps = (
        helper.make_tensor_value_info(names[step], onnx.TensorProto.FLOAT, None)
        for step in (steps[0], *end.all_input_nodes)
    )
    graph = helper.make_graph(nodes, "maps", [image], maps, constants)
    opset = helper.make_opsetid("", _OPSET)
    return helper.make_model(graph, ir_version=_IR_VERSION, opset_imports=[opset])


def _operator_of(layer: nn.Module) -> tuple[str, list[np.ndarray], dict[str, Any]]:
    """The operator, its constant inputs and its attributes."""
    match layer:
        case nn.Conv2d(bias=Tensor() as bias):
            arrays = [each.detach().contiguous().numpy() for each in (layer.weight, bias)]
            return "Conv", arrays, {"strides": layer.stride, "pads": tuple(layer.padding) * 2}
        case nn.ReLU():
            return "Relu", [], {}
        case nn.Upsample(mode="nearest", scale_factor=float() as factor):
            arrays = [np.zeros(0, np.float32), np.array([1, 1, factor, factor], np.float32)]
            grid = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
            return "Resize", arrays, grid
        case nn.PixelShuffle():
            return "DepthToSpace", [], {"blocksize": layer.upscale_factor, "mode": "CRD"}
    raise TypeError(f"{layer} has no ONNX form here")
