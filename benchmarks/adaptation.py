"""How much `wheresee adapt` wins back in simulated other laboratories, and how long it takes.

Usage: python benchmarks/adaptation.py [MODEL_FOLDER]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.assays import her2
from napari_wheresee.models.config import BUNDLED
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, UNMIX, to_pixels
from napari_wheresee.training.data.labels import OFF_TARGET
from napari_wheresee.training.data.scene_maker import SceneMaker
from napari_wheresee.training.data.synthetic.layers import Crop

MPP, GLASS = 0.46, (236, 236, 240)
SHOWN, TESTED = 5, 25
# Other cells than any training run draws.
SEED = 20_261_225
# What becomes of haematoxylin and of DAB.
LABORATORIES = {
    "weak DAB, heavy counterstain": (1.4 * HAEMATOXYLIN, 0.4 * DAB),
    "dark, reddish DAB": (0.8 * HAEMATOXYLIN, 2.4 * np.array([0.22, 0.64, 0.74])),
}
Tiles = dict[str, list[np.ndarray]]


def drawn_tiles(seed: int) -> Tiles:
    maker, rng = SceneMaker([], load_model().config.agent, 28, SEED), np.random.default_rng(seed)
    tiles: Tiles = {label: [] for label in (*her2.CLASSES, OFF_TARGET)}
    while min(map(len, tiles.values())) < SHOWN + TESTED:
        scene = maker.make(rng, real_share=0)
        alike = tiles[OFF_TARGET if scene.truth.off_target else her2.CLASSES[scene.truth.score]]
        if scene.visible.width == maker.config.tile_size and len(alike) < SHOWN + TESTED:
            alike.append(scene.crop(Crop(1024, 1024, 1024, 2)).astype(np.float16))
    return tiles


def write(tiles: Tiles, stains: tuple[np.ndarray, np.ndarray], folder: Path) -> None:
    restain = (UNMIX @ np.stack([*stains, np.linalg.inv(UNMIX)[2]])).astype(np.float32)
    for label, images in tiles.items():
        for number, density in enumerate(images):
            part = "shown" if number < SHOWN and label != OFF_TARGET else "tested"
            (folder / part / label).mkdir(parents=True, exist_ok=True)
            pixels = to_pixels((density.astype(np.float32) @ restain).clip(0), GLASS)
            Image.fromarray(pixels).save(folder / part / label / f"{number}.bmp")


def tested(model_folder: Path, folder: Path) -> tuple[float, float]:
    """The share of scored images right, and of off-target ones refused."""
    model, right, refused = load_model(model_folder), [], []
    for path in sorted(folder.glob("tested/*/*")):
        with open_slide(path, MPP) as slide:
            score = score_slide(slide, model, cells=False).score
        if path.parent.name == OFF_TARGET:
            refused.append(score is None)
        else:
            right.append(score == path.parent.name)
    return float(np.mean(right)), float(np.mean(refused))


def main(model: Path, scratch: Path, seed: int = SEED) -> None:
    tiles = drawn_tiles(seed)
    write(tiles, (HAEMATOXYLIN, DAB), scratch / "home")
    home, refused = tested(model, scratch / "home")
    print(f"{4 * TESTED} synthetic images: {home:.0%} right; off-target refused {refused:.0%}")
    for number, (name, stains) in enumerate(LABORATORIES.items()):
        folder = scratch / str(number)
        write(tiles, stains, folder)
        command = [Path(sys.executable).with_name("wheresee"), "adapt", folder / "shown"]
        command += ["--mpp", str(MPP), "--model", model, "--out", folder / "model"]
        start = time.perf_counter()
        subprocess.run([*command, "--device", "cpu"], check=True, capture_output=True)
        seconds = time.perf_counter() - start
        (before, was), (after, now) = tested(model, folder), tested(folder / "model", folder)
        print(
            f"  {name}: {before:.0%} → {after:.0%} right, {(after - before) / (home - before):.0%} "
            f"of the loss, in {seconds:.0f} s; off-target refused {was:.0%} → {now:.0%}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else BUNDLED, Path(scratch))
