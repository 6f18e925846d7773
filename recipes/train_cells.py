"""Trains the cell finder. See recipes/train-cells."""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file

from napari_wheresee import load_model
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.common.progress import prefix_progress
from napari_wheresee.networks.trainable import with_weights
from napari_wheresee.networks.weights import arrays_of, write_weights
from napari_wheresee.training.checkpoint import Checkpoint

from bundled_training.cells.loop import train
from bundled_training.cells.networks import FLOAT_FINDER, FloatNetwork
from bundled_training.cells.quantising import quantise
from bundled_training.cells.samples import Samples
from bundled_training.sections.canvas import Canvas
from bundled_training.sections.storing import read_canvases, write_canvases
from cell_data import FOLDS, all_sections

# The share of its length by which a step moves a kernel, in a new network and in the bundled one.
RATE, CONTINUING_RATE = 0.015, 0.003
QUANTISING_TILES = 600


def train_one(name: str, canvases: list[Canvas], steps: int, out: Path) -> None:
    """A fold's finder starts from nothing, since the bundled one has seen every case."""
    torch.manual_seed(0)
    network, rate = FloatNetwork(), RATE
    if name not in FOLDS:
        with_weights(network, load_file(FLOAT_FINDER)).requires_grad_(True)
        rate = CONTINUING_RATE
    samples = Samples([canvas for canvas in canvases if canvas.case not in FOLDS.get(name, ())])
    checkpoint = Checkpoint(out / f"{name}.checkpoint", f"{name} {steps}")
    with progress_display() as progress:
        train(network, samples, steps, checkpoint, prefix_progress(progress, name), rate)
    write_weights(arrays_of(network), out / f"{name}.float.safetensors")
    stains = [samples.draw(np.random.default_rng(n)).stains for n in range(QUANTISING_TILES)]
    finder = quantise(network, torch.from_numpy(np.stack(stains)))
    write_weights(arrays_of(finder), out / f"{name}.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("runs", nargs="*", default=["cells"], help="cells, or fold-1 to fold-3")
    parser.add_argument("--steps", type=int, default=10_000)
    options = parser.parse_args()
    if not (folder := options.out / "canvases").exists():
        write_canvases(all_sections(options.data), load_model().finder, folder)
    canvases = read_canvases(folder)
    for name in options.runs:
        train_one(name, canvases, options.steps, options.out)


if __name__ == "__main__":
    main()
