"""What the benchmarks of the count share: the folds' finders, and scoring an array."""

from pathlib import Path

import cv2
import numpy as np
from common import DATA
from PIL import Image

from napari_wheresee import load_model
from napari_wheresee.cells.table import Cells
from napari_wheresee.models.method import Choice
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.scoring.score import Request, score_map
from napari_wheresee.scoring.slide.filling import start_map
from napari_wheresee.scoring.slide.grid import grid_over
from napari_wheresee.scoring.tile.counting import count_cells
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide
from napari_wheresee.slides.arrays import array_source

import cell_data
from bundled_training.sections.section import Section


def finders_by_case(runs: Path) -> dict[str, Path]:
    """For each case, the finder that was trained without it."""
    return {
        case: path
        for fold, cases in cell_data.FOLDS.items()
        if (path := runs / f"{fold}.safetensors").exists()
        for case in cases
    }


def pixels_of(section: Section) -> np.ndarray:
    """Immunohistochemistry is read as it was scanned, and H&E as its haematoxylin."""
    if section.dab is None:
        return section.picture()
    pixels = np.asarray(Image.open(DATA / section.name).convert("RGB"))
    return cv2.resize(pixels, section.labels.shape[::-1], interpolation=cv2.INTER_AREA)


def as_slide(pixels: np.ndarray, mpp: float) -> Slide:
    slide = Slide(array_source([pixels]), "array")
    slide.pixel_size = (mpp, mpp)
    return slide


def scored(slide: Slide, choice: Choice) -> SlideResult:
    model = load_model().choosing(choice)
    return score_map(start_map(slide, model), slide, model, Request())[1]


def cells_of(pixels: np.ndarray, mpp: float, finder: Path | None) -> Cells:
    """As scoring finds them, but also in tiles that would be refused."""
    model, slide = load_model().choosing(Choice(finder=finder)), as_slide(pixels, mpp)
    tiles = [tile for row in grid_over(slide.bounds, slide, model.config.agent) for tile in row]
    return np.concatenate(
        [count_cells(slide, Task(tile), model.finder, model.assay)[0] for tile in tiles]
    )
