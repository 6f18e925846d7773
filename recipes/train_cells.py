"""Trains the cell finder. See recipes/train-cells."""

import argparse
from pathlib import Path

import numpy as np
import torch

from napari_wheresee.cells.finding import CellFinder
from napari_wheresee.cells.network import CellNetwork
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.networks.weights import arrays_of, write_weights
from napari_wheresee.progress import prefixed
from napari_wheresee.training.checkpoint import Checkpoint

from bundled_training.cells.loop import train
from bundled_training.cells.samples import Samples
from bundled_training.sections.canvas import Canvas, found_nuclei, outlined_nuclei
from cell_data import FOLDS, all_sections

RATE = 0.003
# The last steps are gentler, and some of their tiles have nuclei that took no counterstain.
LAST_STEPS, LAST_RATE, EMPTY_SHARE = 3_000, 0.001, 0.2


def trained(
    name: str, samples: Samples, steps: int, out: Path, start: CellNetwork, rate: float = RATE
) -> CellNetwork:
    network = CellNetwork()
    network.load_state_dict(start.state_dict())
    checkpoint = Checkpoint(out / f"{name}.checkpoint", f"{name} {steps}")
    with progress_display() as progress:
        train(network, samples, steps, checkpoint, prefixed(progress, name), rate)
    write_weights(arrays_of(network), out / f"{name}.safetensors")
    return network


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("runs", nargs="*", default=["cells"], help="cells, or fold-1 to fold-3")
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--nuclei-steps", type=int, default=5_000)
    options = parser.parse_args()
    torch.manual_seed(0)
    rng, sections = np.random.default_rng(0), all_sections(options.data)
    canvases = [
        Canvas.of(s, outlined_nuclei(s.nuclei), rng) for s in sections if s.nuclei is not None
    ]
    # The first network learns nuclei alone, and marks them where nobody has.
    samples = Samples(canvases, of_tumour=False)
    first = trained("nuclei", samples, options.nuclei_steps, options.out, CellNetwork())
    finder = CellFinder(arrays_of(first))
    canvases += [Canvas.of(s, found_nuclei(s, finder), rng) for s in sections if s.nuclei is None]
    del sections
    for name in options.runs:
        seen = [canvas for canvas in canvases if canvas.case not in FOLDS.get(name, ())]
        samples = Samples(seen, of_tumour=True)
        rough = trained(f"{name}-rough", samples, options.steps, options.out, first)
        samples = Samples(seen, of_tumour=True, empty_share=EMPTY_SHARE)
        trained(name, samples, LAST_STEPS, options.out, rough, LAST_RATE)


if __name__ == "__main__":
    main()
