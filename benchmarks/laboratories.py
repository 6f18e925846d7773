"""The real laboratories of the shared images, and simulated ones that are made from them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from common import DATA
from counted import as_slide

from napari_wheresee import open_slide
from napari_wheresee.assays import ASSAYS
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, UNMIX, optical_density, to_pixels
from napari_wheresee.tissue.survey import evenly_lit, survey

from cell_data import rows_of

PATCH_MPP = 0.92
BREAST = ("HER2-IHC-40x crops", "photographed crops", "fields")


class Image(NamedTuple):
    laboratory: str
    assay: str
    path: Path
    mpp: float
    case: str
    score: str
    percent: float | None = None


def real_images() -> Iterator[Image]:
    folders = {"breast-crops": "", "breast-fields": "fields", "breast-patches": "BCI patches"}
    for name, laboratory in (folders | {"cores": "gastric cores"}).items():
        assay = "her2-gastric-resection" if name == "cores" else "her2-breast"
        for row in rows_of(folder := DATA / f"her2-{name}"):
            path, mpp = folder / row["path"], float(row.get("mpp", PATCH_MPP))
            own = laboratory or BREAST[path.name.startswith("photo")]
            yield Image(own, assay, path, mpp, row.get("case") or path.stem, row["score"])
    for row in rows_of(folder := DATA / "nuclei/ki67-breast"):
        path, marked = folder / row["path"], int(row["positive"]) + int(row["negative"])
        share, laboratory = int(row["positive"]) / marked, path.name.split("-")[0]
        score, case = ASSAYS["ki67"].score_at(share), row.get("case") or path.stem
        yield Image(laboratory, "ki67", path, float(row["mpp"]), case, score, 100 * share)


def restained(slide: Slide, dab: float = 1, counterstain: float = 1) -> np.ndarray:
    glass = survey(slide).glass
    density = optical_density(evenly_lit(slide).read_region(*slide.bounds), glass)
    blue, brown = np.split((density @ UNMIX[:, :2]).clip(0), 2, axis=2)
    return to_pixels(
        density + (counterstain - 1) * blue * HAEMATOXYLIN + (dab - 1) * brown * DAB, glass
    )


def through_a_steep_camera(slide: Slide) -> np.ndarray:
    pixels = 255 * (slide.read_region(*slide.bounds).clip(1) / 255) ** 1.8
    return (2 * pixels - cv2.GaussianBlur(pixels, (0, 0), 1.5)).clip(0, 255).astype(np.uint8)


SHIFTS: dict[str, Callable[[Slide], np.ndarray]] = {
    "weak DAB": partial(restained, dab=0.5),
    "dark DAB": partial(restained, dab=2),
    "a steep camera": through_a_steep_camera,
    "a heavy counterstain": partial(restained, counterstain=2),
}


def slide_of(image: Image, shift: Callable[[Slide], np.ndarray] | None = None) -> Slide:
    slide = open_slide(image.path, image.mpp)
    if shift is None:
        return slide
    with slide:
        return as_slide(shift(slide), image.mpp)
