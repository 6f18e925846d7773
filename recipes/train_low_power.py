"""Trains the low-power network on the agent's training tiles. Its labels are the count's own."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from napari_wheresee import load_model
from napari_wheresee.cells import low_power
from napari_wheresee.cells.inputs import network_input
from napari_wheresee.networks.weights import write_weights
from napari_wheresee.scoring.results.tile_maps import by_block
from napari_wheresee.scoring.tile.field import tile_around
from napari_wheresee.scoring.tile.reading import read_tiles
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.tissue.survey import survey

import agent_data
from agent_data import CONFIG
from bundled_training.cells.low_power import fit_guesser
from bundled_training.stored import StoredTile

TILES, STEPS, SIDE = 1200, 3000, 64


def example(tile: StoredTile) -> tuple[np.ndarray, ...]:
    """Its stains at low power, its tumour cells by square, its most DAB, and its clusters."""
    slide = Slide(array_source([tile.pixels]), "painted")
    slide.pixel_size = (CONFIG.agent.mpp * CONFIG.agent.reductions[-1],) * 2
    box, squares = (
        tile_around(*slide.bounds.centre, slide.pixel_size, CONFIG.agent),
        SIDE // low_power.STRIDE,
    )
    pixels, glass = slide.read_region(*box, (SIDE, SIDE)), survey(slide).glass
    (result,) = read_tiles(slide, [Task(box)], load_model())
    cells, clustered = np.zeros(squares**2, int), (False,) * 4
    if result.cells:
        tumour = result.cell_table[result.cell_table["tumour"]]
        cells, clustered = by_block(tumour, box, squares, 4).sum(axis=1), result.cells.clustered
    most = low_power.dab_in(pixels, glass).max()
    return network_input(pixels, glass), cells.reshape(squares, -1), most, np.array(clustered)


def examples(data: Path, runs: Path) -> list[np.ndarray]:
    if not (kept := runs / "low-power.npz").exists():
        agent_data.prepare(data, runs)
        tiles, first = agent_data.TrainingTiles(runs, CONFIG), agent_data.FIRST_AS_SCORED
        with ThreadPoolExecutor(2) as pool:
            made = pool.map(lambda number: example(tiles(first + number)), range(TILES))
            np.savez(kept, *map(np.stack, zip(*made, strict=True)))
    return [*np.load(kept).values()]


def main(data: Path, runs: Path, out: Path) -> None:
    stains, cells, dab, clustered = examples(data, runs)
    write_weights(fit_guesser(stains, cells, STEPS), out)
    least = np.percentile(dab[clustered[:, -1]], [0, 1, 5, 50]).round(3)
    print(f"DAB of {clustered[:, -1].sum()} tiles with a 3+ cluster: least, 1%, 5%, median {least}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in ("data", "runs", "out"):
        parser.add_argument(name, type=Path)
    main(**vars(parser.parse_args()))
