"""From a torch module to the graph that scoring runs."""

import io
import threading
import warnings
from collections.abc import Sequence

import onnx
import torch
from torch import nn

from napari_wheresee.networks.graph import INPUT

_OPSET = 17
# The exporter keeps its state in globals.
_exporting = threading.Lock()


def export_graph(
    network: nn.Module,
    shapes: Sequence[Sequence[int]],
    varying: Sequence[int] = (0,),
    kind: torch.dtype = torch.float32,
) -> bytes:
    """Return the network's steps without its weights, which keep their names.

    `shapes` and `kind` are those of example inputs. The sizes of their `varying` axes may differ.
    """
    names, written = [f"{INPUT}{place}" for place in range(len(shapes))], io.BytesIO()
    with _exporting, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            tuple(torch.zeros(shape, dtype=kind) for shape in shapes),
            written,  # type: ignore[arg-type]
            input_names=names,
            opset_version=_OPSET,
            dynamic_axes={name: [*varying] for name in names},
            # Otherwise weights that happen to be equal would be merged.
            keep_initializers_as_inputs=True,
            do_constant_folding=False,
            # The newer exporter takes ten seconds for a graph, where this takes a fifth of one.
            dynamo=False,
        )
    model = onnx.load_from_string(written.getvalue())
    for weights in model.graph.initializer:
        onnx.external_data_helper.set_external_data(weights, "weights")
        weights.ClearField("raw_data")
    for each in [*model.graph.input]:
        if each.name not in names:
            model.graph.input.remove(each)
    return bytes(model.SerializeToString())
