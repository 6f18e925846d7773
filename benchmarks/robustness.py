"""How often a real tile keeps its score when its image is changed in ways that should not matter.

Usage: python benchmarks/robustness.py [MODEL_FOLDER]
"""

import sys
from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np
import simplejpeg
from common import DATA, require_data

from napari_wheresee import load_model, open_slide, score_slide, score_tile
from napari_wheresee.models.folder import Model
from napari_wheresee.slides import Slide
from napari_wheresee.slides.arrays import array_source

SHIFT = 64
GLASSES = {"grey glass": (0.8, 0.8, 0.8), "tinted glass": (0.97, 0.9, 0.82)}
SETS = {"HER2 cores": ("her2-cores", 0.25), "breast patches": ("her2-breast-patches", 0.46)}

# What was changed, the image, its pixel size, and where the tiles' centres went.
Change = tuple[str, np.ndarray, float, np.ndarray]


def changes(pixels: np.ndarray, mpp: float, centres: np.ndarray) -> Iterator[Change]:
    image, points = pixels, centres
    # Transposing and mirroring by turns goes through the seven other orientations.
    for turn in range(7):
        if turn % 2:
            image, points = cv2.flip(image, 1), (image.shape[1], 0) + points * (-1, 1)
        else:
            image, points = cv2.transpose(image), points[:, ::-1]
        yield "flips and rotations", image, mpp, points
    for shift in ((SHIFT, 0), (0, -SHIFT)):
        yield "64 px shift", pixels, mpp, centres + shift
    stream = simplejpeg.encode_jpeg(pixels, 60, colorsubsampling="420")
    yield "JPEG quality 60", simplejpeg.decode_jpeg(stream), mpp, centres
    if mpp < 0.3:
        halved = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        yield "20× source", halved, 2 * mpp, centres / 2
    for name, tint in GLASSES.items():
        yield name, cv2.transform(pixels, np.diag(tint)), mpp, centres


def measure(model: Model, folder: str, mpp: float) -> tuple[Counter, Counter]:
    held, tried = Counter(), Counter()
    for path in sorted(p for p in (DATA / folder).iterdir() if p.suffix in (".jpg", ".png")):
        with open_slide(path, mpp) as slide:
            tiles = [tile for tile in score_slide(slide, model, cells=False).tiles if tile.score]
            pixels = slide.read_region(0, 0, slide.width, slide.height)
        centres = np.array([tile.box.centre for tile in tiles]).reshape(-1, 2)
        for name, image, size, points in changes(pixels, mpp, centres):
            with Slide(array_source([image]), name) as changed:
                changed.pixel_size = (size, size)
                for tile, point in zip(tiles, points, strict=True):
                    held[name] += (
                        score_tile(changed, *point, model, cells=False).score == tile.score
                    )
                    tried[name] += 1
    return held, tried


if __name__ == "__main__":
    require_data()
    chosen = load_model(sys.argv[1] if len(sys.argv) > 1 else None)
    for title, (folder, mpp) in SETS.items():
        held, tried = measure(chosen, folder, mpp)
        print(f"{title}; losing the score counts as a change")
        for name, count in tried.items():
            print(f"  {name}: {held[name]} of {count} ({held[name] / count:.0%})")
