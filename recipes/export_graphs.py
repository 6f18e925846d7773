"""Writes the graphs of the bundled networks. Run it after any change of their code."""

from napari_wheresee.cells.network import CellNetwork, low_power_network
from napari_wheresee.models.config import BUNDLED, read_config
from napari_wheresee.models.graphs import export_graphs, write_graphs
from napari_wheresee.models.method import BUNDLED_FINDER, BUNDLED_GUESSER
from napari_wheresee.networks.exporting import export_graph

if __name__ == "__main__":
    write_graphs(export_graphs(read_config()), BUNDLED)
    for weights, network in (BUNDLED_FINDER, CellNetwork()), (BUNDLED_GUESSER, low_power_network()):
        graph = export_graph(network, [(2, 2, 64, 64)], varying=(0, 2, 3))
        weights.with_suffix(".onnx").write_bytes(graph)
