"""Writes the graphs of the bundled networks. Run it after any change of their code."""

import torch

from napari_wheresee.cells.inputs import BLOCK
from napari_wheresee.cells.network import CellNetwork
from napari_wheresee.models.config import BUNDLED, read_config
from napari_wheresee.models.graphs import export_graphs, write_graphs
from napari_wheresee.models.method import BUNDLED_FINDER, BUNDLED_GUESSER
from napari_wheresee.networks.exporting import export_graph

from bundled_training.cells.networks import low_power_network

if __name__ == "__main__":
    write_graphs(export_graphs(read_config()), BUNDLED)
    finder = export_graph(CellNetwork(), [(2, 17, 17, 2 * BLOCK**2)], (0, 1, 2), torch.uint8)
    BUNDLED_FINDER.with_suffix(".onnx").write_bytes(finder)
    guesser = export_graph(low_power_network(), [(2, 2, 64, 64)], (0, 2, 3))
    BUNDLED_GUESSER.with_suffix(".onnx").write_bytes(guesser)
