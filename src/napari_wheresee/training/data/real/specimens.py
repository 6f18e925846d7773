"""A scored image: which of its tiles bear out its label. Its pixels stay on disk."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.tile import refusals
from napari_wheresee.scoring.tile.field import read_density
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.cache import shared_cache
from napari_wheresee.slides.finding import PICTURES
from napari_wheresee.tissue.stains import Density, brown
from napari_wheresee.tissue.survey import survey
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.labels import OFF_TARGET, LabelledImage
from napari_wheresee.training.data.real import tiling

_log = logging.getLogger(__name__)

VISIBLE_BROWN = 0.025

Reader = Callable[[Box, tuple[int, int]], Density]

_ANCHORS_A_TILE, _MOST_ANCHORS = 100, 2000
_LARGEST_MAP = 3000
_MOST_OPEN = 100


@cache
def _slide_cache() -> LRUCache[tuple[Path, float | None], Slide]:
    """Return the cache of open slides, of four tile caches' size. Pictures count as decoded."""
    budget = 4 * shared_cache().megabytes * 2**20

    def weight(slide: Slide) -> int:
        whole = slide.path is not None and slide.path.suffix.lower() in PICTURES
        return int(np.clip(3 * slide.width * slide.height * whole, budget // _MOST_OPEN, budget))

    return LRUCache(budget, weight)


def _open_cached(image: LabelledImage) -> Slide:
    slides, key = _slide_cache(), (image.path, image.mpp)
    if key not in slides:
        slides[key] = open_slide(*key)
    return slides[key]


class Specimen:
    def __init__(self, image: LabelledImage, config: TrainingConfig) -> None:
        self.image = image
        slide, agent = _open_cached(image), config.agent
        if slide.pixel_size is None:
            raise self._unfit_error("its pixel size is unknown; add an mpp column or give --mpp.")
        if reason := refusals.for_slide(slide):
            raise self._unfit_error(reason)
        self.glass = survey(slide).glass
        # Level-0 pixels in one field pixel.
        self.scale = agent.mpp / np.array(slide.pixel_size)
        self.region = (image.region or slide.bounds).clipped(slide.bounds)
        extent = np.array(self.region[2:])
        if (extent / self.scale).min() < agent.closest_field:
            raise self._unfit_error("it, or its region, is smaller than one glimpse.")
        step = np.maximum(self.scale * agent.context_reduction, extent.max() / _LARGEST_MAP)
        width, height = np.maximum(1, extent // step).astype(int).tolist()
        read = self.reader()
        density = read(self.region, (width, height))
        tissue, browns = tiling.tissue_by_entropy(density), tiling.local_brown(density)
        # Whether the label speaks of stain, so that unstained tissue says nothing of it.
        self.by_stain = config.dab_filter and image.label.casefold() not in ("0", "negative")
        if image.label == OFF_TARGET:
            telling = tissue & (browns > VISIBLE_BROWN)
        else:
            telling = tiling.dab_filter(tissue, browns) if self.by_stain else tissue
        rows, columns = np.nonzero(telling)
        if not len(rows):
            raise self._unfit_error("no tissue in it fits its score.")
        side = agent.tile_size * self.scale / step
        centres, self.tiles_left_out = tiling.tile_centres(
            tissue, telling, side, config.tile_overlap
        )
        # Level-0 centres of its tiles, and points of its telling tissue.
        self.tiles = (centres * extent / (width, height) + self.region[:2]).astype(np.float32)
        # Solid sheets of off-target brown would crowd out its scattered, more deceptive forms.
        odds = browns[rows, columns].astype(float) ** (-0.3 if image.label == OFF_TARGET else 0)
        count = min(_MOST_ANCHORS, _ANCHORS_A_TILE * len(self.tiles))
        picks = np.random.default_rng(config.seed).choice(len(rows), count, p=odds / odds.sum())
        rows, columns = rows[picks], columns[picks]
        points = (np.stack([columns, rows], axis=1) + 0.5) * step + self.region[:2]
        self.anchors = points.astype(np.float32)
        self.counterstain = float(np.percentile(density[rows, columns, 0], 90)) + 0.02
        # How much darker membranes are, seen closely, than the mean that the context shows.
        boxes = [Box.around(x, y, *self.scale * 128) for x, y in points[:24]]
        peaks = [np.percentile(brown(read(box, (64, 64))), 98) for box in boxes]
        self.peak_ratio = float(np.median(peaks / (browns[rows, columns][:24] + 1e-3))) + 1e-3

    def reader(self) -> Reader:
        """Return a reader of densities, which keeps the image open for as long as it is held."""
        return partial(read_density, _open_cached(self.image), glass=self.glass, area=self.region)

    def _unfit_error(self, why: str) -> WhereSeeError:
        return WhereSeeError(f"Cannot train on {self.image.path}: {why}")


def warn_of_unused_parts(specimens: Sequence[Specimen]) -> None:
    """Log cut regions and unused tiles. Call it in the main process: a worker's log is lost."""
    cut = [each.image.path for each in specimens if each.image.region not in (None, each.region)]
    if cut:
        _log.warning("Regions are cut at the image's edge: %d, as in %s.", len(cut), cut[0])
    kept = sum(len(each.tiles) for each in specimens)
    _log.info("Found %d tiles of tissue to use in %d images.", kept, len(specimens))
    if unused := sum(each.tiles_left_out for each in specimens):
        worst = max(specimens, key=lambda each: each.tiles_left_out)
        _log.warning(
            "Left out %d of %d tiles of tissue, %d of them in %s: they hold far less of the "
            "stain or tissue that bears out the score than the image's best tile.",
            unused,
            kept + unused,
            worst.tiles_left_out,
            worst.image.path,
        )


class Shelves:
    """Specimens by label, drawn so that a case with many images counts as one with few."""

    def __init__(self, specimens: list[Specimen]) -> None:
        self._cases: dict[str, dict[str, list[Specimen]]] = {}
        for each in specimens:
            cases = self._cases.setdefault(each.image.label, {})
            cases.setdefault(each.image.case, []).append(each)

    def has(self, *labels: str) -> bool:
        return any(label in self._cases for label in labels)

    def pick(self, rng: np.random.Generator, *labels: str) -> Specimen:
        cases = [case for label in labels for case in self._cases.get(label, {}).values()]
        case = cases[int(rng.integers(len(cases)))]
        return case[int(rng.integers(len(case)))]
