"""How often a model is right, on synthetic tiles and on real tissue, beside trivial baselines.

Usage: python benchmarks/agreement.py [MODEL_FOLDER]
"""

import itertools
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, GIGAPIXEL, require_data

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.field import point_of
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.tissue.stains import UNMIX, optical_density
from napari_wheresee.training.caption_loop import captioned_examples
from napari_wheresee.training.labels import CLASSES, read_labels
from napari_wheresee.training.scenes import SceneMaker

TILES = 1000
# Other cells and other tiles than any training run's default.
SEED = 20_261_225
RECIPE = Path(__file__).parents[1] / "recipes" / "her2.csv"


def fit_thresholds(peaks: np.ndarray, grades: np.ndarray) -> tuple[float, ...]:
    """The three DAB thresholds that get most of these right."""
    candidates = np.quantile(peaks, np.linspace(0, 1, 41))
    return max(
        itertools.combinations_with_replacement(candidates, 3),
        key=lambda cuts: (np.digitize(peaks, cuts) == grades).sum(),
    )


def line(name: str, truth: Sequence[int], given: Sequence[int | None]) -> None:
    errors = [abs(a - b) for a, b in zip(truth, given, strict=True) if b is not None]
    print(
        f"  {name}: {errors.count(0)} of {len(truth)} right, {errors.count(1)} one grade off, "
        f"{sum(e > 1 for e in errors)} two or more off, {len(truth) - len(errors)} unscored"
    )


def synthetic(model: Model) -> None:
    config, rng = model.config.agent, np.random.default_rng(SEED)
    maker = SceneMaker([], config, swatches=21, seed=SEED)
    truth, given, peaks, refused = [], [], [], []
    for _ in range(TILES):
        scene = maker.make(rng, real_share=0)
        episode = rollout(model.agent, [scene])
        off_target = bool(episode.off_target[0, -1] > 0)
        if scene.truth.off_target:
            refused.append(off_target)
            continue
        truth.append(scene.truth.score)
        given.append(None if off_target else int(episode.logits[0, -1].argmax()))
        crops = [scene.look(*point_of(c, scene.visible, config)) for c in episode.cells[0].tolist()]
        peaks.append(np.percentile(np.stack(crops) @ UNMIX[:, 1], 98))
    print("Synthetic tiles of drawn cells, not trained on")
    line("agent", truth, given)
    cuts = fit_thresholds(np.array(peaks), np.array(truth))
    line("DAB thresholds on its glimpses, fitted on these", truth, np.digitize(peaks, cuts))
    line("commonest score", truth, [Counter(truth).most_common(1)[0][0]] * len(truth))
    print(f"  off-target tiles refused: {sum(refused)} of {len(refused)}")
    examples = captioned_examples(model.agent, maker, TILES, rng, lambda *_: None)
    right = sum(model.captioner.describe(e.features, e.score) == e.caption for e in examples)
    by_score = [Counter(e.caption for e in examples if e.score == s) for s in range(len(CLASSES))]
    print(
        f"  captions right to the word, given the true score: {right} of {len(examples)}; "
        f"each score's commonest caption: {sum(max(each.values()) for each in by_score)}"
    )


def scored_images(model: Model, folder: str, mpp: float) -> pd.DataFrame:
    rows = []
    for image in read_labels(DATA / folder / "labels.csv", mpp=mpp):
        with open_slide(image.path, image.mpp) as slide:
            result = score_slide(slide, model)
            pixels = slide.read_region(0, 0, slide.width, slide.height)[::2, ::2].copy()
        peak = np.percentile(optical_density(pixels, (240, 240, 240)) @ UNMIX[:, 1], 98)
        given = CLASSES.index(result.score) if result.score else None
        rows.append((image.path.name, CLASSES.index(image.label), given, result.confidence, peak))
    return pd.DataFrame(
        rows, columns=["name", "truth", "given", "confidence", "peak"], dtype=object
    )


def compare(title: str, images: pd.DataFrame) -> None:
    print(title)
    truth, peaks = images.truth.to_numpy(int), images.peak.to_numpy(float)
    line("agent", truth, list(images.given))
    others = ~np.eye(len(truth), dtype=bool)
    left_out = [
        int(np.digitize(peak, fit_thresholds(peaks[rest], truth[rest])))
        for peak, rest in zip(peaks, others, strict=True)
    ]
    line("DAB thresholds, leaving one image out", truth, left_out)
    line("commonest score", truth, [np.bincount(truth).argmax()] * len(truth))
    pairs = Counter(
        (CLASSES[r.truth], "none" if r.given is None else CLASSES[r.given])
        for r in images.itertuples()
    )
    print("  truth → agent: " + ", ".join(f"{a} → {b}: {n}" for (a, b), n in sorted(pairs.items())))
    sure = images[[(value or 0) >= 0.8 for value in images.confidence]]
    print(f"  at probability 0.8 or more: {(sure.truth != sure.given).sum()} of {len(sure)} wrong")


def tally(name: str, tiles: Sequence[TileResult]) -> None:
    counts = Counter(tile.score or "refused" for tile in tiles)
    print(f"  {name}, {len(tiles)} tiles: {dict(sorted(counts.items()))}")


def real(model: Model) -> None:
    cores = scored_images(model, "her2-cores", 0.25)
    trained = cores.name.isin([Path(path).name for path in pd.read_csv(RECIPE).path])
    compare("Real cores that the bundled model was trained on", cores[trained])
    for core in cores[~trained].itertuples():
        given = "none" if core.given is None else CLASSES[core.given]
        print(f"  not trained on: {core.name}, {CLASSES[core.truth]} → {given}")
    compare(
        "Real breast patches, not trained on", scored_images(model, "her2-breast-patches", 0.46)
    )
    print("Other stains, in areas not trained on")
    for path, mpp, below in (
        (GIGAPIXEL, None, 18_500),
        (DATA / "other-ihc/stomach-negative-20x.tiff", None, 3_200),
        (DATA / "formats/ome-tiff/OS-2-ki67-qupath.ome.tif", None, 0),
        (DATA / "formats/ome-tiff/OS-1-he-qupath.ome.tif", None, 0),
        (DATA / "formats/svs/CMU-1-Small-Region.svs", None, 0),
        (DATA / "formats/svs/tcga-jp2k-33005.svs", 0.25, 0),
    ):
        with open_slide(path, mpp) as slide:
            tally(
                path.name,
                [tile for tile in score_slide(slide, model).tiles if max(tile.y, 0) >= below],
            )


if __name__ == "__main__":
    chosen = load_model(sys.argv[1] if len(sys.argv) > 1 else None)
    synthetic(chosen)
    require_data()
    real(chosen)
