"""How often an agent alone is right on synthetic tiles, and what it makes of other real stains.

Usage: python benchmarks/agreement.py [MODEL_FOLDER]
"""

import sys
from collections import Counter
from collections.abc import Iterable

import focus
import numpy as np
from common import DATA, GIGAPIXEL, require_data

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.agent.episode import Episode, rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.tissue.stains import UNMIX
from napari_wheresee.training.evaluation.baseline import fit_thresholds
from napari_wheresee.training.scenes import SceneMaker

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


def answer(episode: Episode, model: Model) -> int:
    """The grade that scoring would give, or −1 for none."""
    chances = (episode.logits[-1] / (model.config.temperature or 1)).softmax(dim=0).numpy()
    crops, off_target = list(episode.crops[:, -1].numpy()), float(episode.off_target[-1])
    refused = refusals.after_looking(crops, chances, off_target, model.config, model.assay)
    return -1 if refused else int(chances.argmax())


def line(name: str, truth: np.ndarray, given: np.ndarray, more: str = "") -> None:
    far = (given >= 0) & (abs(truth - given) > 1)
    print(
        f"  {name}: {(truth == given).sum()} of {len(truth)} right, {far.sum()} two or more off, "
        f"{(given < 0).sum()} unscored{more}"
    )


def looking(model: Model, location: str) -> Agent:
    """The same network, with its looks placed another way."""
    config = model.config.agent.model_copy(update={"location": location})
    agent = Agent(config, len(model.config.classes))
    agent.load_state_dict(model.agent.state_dict(), strict=False)
    return agent.eval()


def focus_task(model: Model, maker: SceneMaker) -> None:
    print("Synthetic tiles with a focus of 10 to 25%")
    for location in (model.config.agent.location, "random", "random-dab"):
        tiles = focus.held_out_tiles(maker, TILES)
        rows = [
            (truth.score, answer(each, model), focus.overlap(each, maker.config))
            for truth, each in focus.episodes(looking(model, location), tiles)
        ]
        truth, given, overlap = np.array(rows).T
        line(location, truth, given, f", overlap {overlap.mean():.2%}")


def whole_mix(model: Model, maker: SceneMaker) -> None:
    rng, rows = np.random.default_rng(focus.SEED), []
    for _ in range(TILES):
        scene = maker.make(rng, real_share=0)
        episode = Episode(*(values[0] for values in rollout(model.agent, [scene])))
        peak = np.percentile(episode.crops.numpy() @ UNMIX[:, 1], 98)
        rows.append((scene.truth.off_target, scene.truth.score, answer(episode, model), peak))
    table = np.array(rows)
    _, truth, given, peaks = table[table[:, 0] == 0].T
    print("Synthetic tiles of every kind")
    line("agent", truth, given)
    cuts = fit_thresholds(peaks, truth.astype(int), 4)
    line("DAB thresholds on its glimpses, fitted on these", truth, np.digitize(peaks, cuts))
    strays = table[table[:, 0] == 1, 2]
    print(f"  off-target tiles refused: {(strays < 0).sum()} of {len(strays)}")


def tally(name: str, tiles: Iterable[TileResult]) -> None:
    counts = Counter(tile.score or "unscored" for tile in tiles)
    print(f"  {name}, {counts.total()} tiles: {dict(sorted(counts.items()))}")


def real(model: Model) -> None:
    print("Other real stains, in areas not trained on")
    for path, mpp, below in OTHER_STAINS:
        with open_slide(path, mpp) as slide:
            tally(
                path.name,
                (t for t in score_slide(slide, model, cells=False).tiles if max(t.y, 0) >= below),
            )
    tiles: list[TileResult] = []
    for path in sorted((DATA / "her2-cores").glob("*.jpg")):
        with open_slide(path, 0.25) as slide:
            tiles += score_slide(slide, model, cells=False).tiles
    tally("HER2 cores", tiles)


if __name__ == "__main__":
    chosen = load_model(sys.argv[1] if len(sys.argv) > 1 else None)
    held_out = focus.held_out_maker(chosen.config.agent)
    focus_task(chosen, held_out)
    whole_mix(chosen, held_out)
    require_data()
    real(chosen)
