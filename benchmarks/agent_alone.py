"""The agent on cases that it never saw: how often it is right, where it looks, and how sure it is.

Usage: python benchmarks/agent_alone.py RUNS [MODEL_FOLDER]
RUNS is the folder of `recipes/train-her2`, or a new one.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import focus
import numpy as np
from common import DATA, GIGAPIXEL, runs_and_model
from counted import as_slide, cell_data
from focus import agent_data
from readers import SETS

from napari_wheresee import load_model, open_slide, score_slide, score_tile
from napari_wheresee.agent.network import Agent
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring.results.decided import SlideResult, TileResult
from napari_wheresee.training.evaluation.metrics import calibration_of

from bundled_training.stored import StoredTile

TILES = 500
# With the row from which they were not trained on.
OTHER_STAINS = (
    (GIGAPIXEL, None, 18_500),
    (DATA / "other-ihc/stomach-negative-20x.tiff", None, 3_200),
    (DATA / "formats/ome-tiff/OS-2-ki67-qupath.ome.tif", None, 0),
    (DATA / "formats/ome-tiff/OS-1-he-qupath.ome.tif", None, 0),
    (DATA / "formats/svs/CMU-1-Small-Region.svs", None, 0),
    (DATA / "formats/svs/tcga-jp2k-33005.svs", 0.25, 0),
)
# The outer two map cells of each side, which are 23% of a tile.
RIM = 1 / 16


def agents_chance(result: TileResult | SlideResult) -> float:
    """Return the agent's own probability for the score, over the tiles that reach it."""
    scored = [tile for tile in getattr(result, "tiles", [result]) if tile.score]
    tiles = [tile for tile in scored if tile.score >= result.score] or scored
    chances = [tile.probabilities[result.score] for tile in tiles]
    return float(np.average(chances, weights=[tile.tissue for tile in tiles]))


def line(name: str, truth: Sequence[str], results: Sequence[TileResult | SlideResult]) -> None:
    scored = [(t, each) for t, each in zip(truth, results, strict=True) if each.score]
    apart = np.array([abs(int(t[0]) - int(each.score[0])) for t, each in scored])
    calibration = calibration_of(np.array([agents_chance(each) for _, each in scored]), apart == 0)
    print(
        f"  {name}: {(apart == 0).sum()} of {len(truth)} right, {(apart > 1).sum()} two or more "
        f"off, {len(truth) - len(scored)} unscored; calibration error "
        f"{calibration.expected_error:.2f}; {calibration.confident_and_wrong} of "
        f"{calibration.confident} confident answers wrong; the commonest score gets "
        f"{Counter(truth).most_common(1)[0][1]}",
        flush=True,
    )


def looking(model: Model, location: str) -> Model:
    """The same network, with its looks placed another way."""
    config = model.config.agent.model_copy(update={"location": location})
    agent = Agent(config, len(model.config.classes))
    agent.load_state_dict(model.agent.state_dict(), strict=False)
    return Model.of(model.config.model_copy(update={"agent": config}), agent.eval())


def as_scored(tile: StoredTile, model: Model) -> TileResult:
    slide = as_slide(tile.pixels, model.config.agent.mpp * model.config.agent.reductions[-1])
    return score_tile(slide, *slide.bounds.centre, model, cells=False)


def painted(model: Model, runs: Path) -> None:
    classes = model.config.classes
    print("Painted tiles of the test cases, with a focus of 10 to 25% of the tumour")
    ways = {way: looking(model, way) for way in ("map", "random", "random-dab")}
    rows = [
        (classes[tile.truth.score], *(as_scored(tile, each) for each in ways.values()))
        for tile in focus.painted_tiles(runs, "test", TILES)
    ]
    truth, *columns = zip(*rows, strict=True)
    for way, results in zip(ways, columns, strict=True):
        line(way, truth, results)
    print("Painted tiles of the test cases, of every kind")
    tiles = focus.painted_tiles(runs, "test", TILES, focus=False)
    pairs = [(tile.truth, as_scored(tile, model)) for tile in tiles]
    line("agent", *zip(*((classes[t.score], r) for t, r in pairs if not t.off_target), strict=True))
    tally("off target", (result for truth, result in pairs if truth.off_target))


def tally(name: str, tiles: Iterable[TileResult]) -> None:
    counts = Counter(tile.score or "unscored" for tile in tiles)
    print(f"  {name}, {counts.total()} tiles: {dict(sorted(counts.items()))}")


def labelled_images(model: Model) -> None:
    for name, assay, mpp in SETS:
        print(name)
        rows, results = cell_data.rows_of(DATA / name), []
        for row in rows:
            with open_slide(DATA / name / row["path"], mpp or float(row["mpp"])) as slide:
                results.append(result := score_slide(slide, model, assay=assay, cells=False))
            part = agent_data.part_of(row["case"]) if name == "her2-cores" else ""
            answer = f"{result.score} {result.confidence:.0%}" if result.score else result.reason
            print(f"    {row['path']} {row['score']} {part}: {answer}")
        line("agent", [row["score"] for row in rows], results)


def other_stains(model: Model) -> None:
    print("Other real stains, in areas not trained on")
    for path, mpp, below in OTHER_STAINS:
        with open_slide(path, mpp) as slide:
            tiles = score_slide(slide, model, cells=False).tiles
        tally(path.name, (tile for tile in tiles if max(tile.y, 0) >= below))


def where_it_looks(model: Model) -> None:
    """A glimpse holds tumour if the count finds a tumour cell in its wider field."""
    rng, rows = np.random.default_rng(0), []
    for row in cell_data.rows_of(DATA / "her2-cores"):
        with open_slide(DATA / "her2-cores" / row["path"], 0.25) as slide:
            tiles = score_slide(slide, model).tiles
        for tile in (each for each in tiles if each.cells):
            tumour = tile.cell_table[tile.cell_table["tumour"]]
            for glimpse in tile.glimpses:
                anywhere = tile.box[:2] + rng.uniform(0, tile.width, 2)
                places = np.array([(glimpse.x, glimpse.y), anywhere])[..., None]
                apart = np.abs(places - [tumour["x"], tumour["y"]]).max(axis=1)
                within = (places[0, :, 0] - tile.box[:2]) / tile.width
                rows.append(
                    (
                        len(tumour),
                        agent_data.part_of(row["case"]) != "training",
                        *(apart < glimpse.boxes[1].width / 2).any(axis=1),
                        np.abs(within - 0.5).max() > 0.5 - RIM,
                    )
                )
    cells, held_out, hit, by_chance, in_rim = np.array(rows).T
    print(f"Glimpses on the cores: {in_rim.mean():.0%} in the outer 23% of their tile")
    for name, among in {
        "all tiles": cells >= 0,
        "tiles with tumour": cells > 0,
        "the same, of held-out cores": (cells > 0) & (held_out > 0),
    }.items():
        print(
            f"  {name}: {hit[among].mean():.0%} of {among.sum()} hold tumour cells, and "
            f"{by_chance[among].mean():.0%} of random ones"
        )


def main(runs: Path, model: Path | None) -> None:
    chosen = load_model(model)
    labelled_images(chosen)
    other_stains(chosen)
    where_it_looks(chosen)
    agent_data.prepare(DATA, runs)
    painted(chosen, runs)


if __name__ == "__main__":
    main(*runs_and_model(__doc__))
