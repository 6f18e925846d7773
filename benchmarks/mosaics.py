"""Large slides that are put together from fields of the real cores, each the size of one tile."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg
import tifffile
from common import DATA

from napari_wheresee import load_model, open_slide
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.models.folder import tumour_guesser
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.sampling.overview import TileOverview, overviews_of
from napari_wheresee.scoring.slide.threads import on_threads
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.tissue.survey import survey

SIDE, MPP, STORED, GLASS = 1024, 0.46, 256, 240
FIELD_MM2, FOCUS_MM2 = (SIDE * MPP / 1000) ** 2, 0.1
CLASSES, STROMA = ("0", "1+", "2+", "3+"), "little tumour"


class Field(NamedTuple):
    core: str
    pixels: np.ndarray
    # As it is counted in its own core, so its labels are model-labelled.
    counted: TileResult
    overview: TileOverview

    @property
    def kind(self) -> str:
        return self.counted.score if self.counted.cells.tumour >= 100 else STROMA


class Plan(NamedTuple):
    # Rows × columns of kinds, with "" for glass.
    kinds: np.ndarray
    # The centres of its 3+ foci.
    foci: np.ndarray


def real_fields() -> Iterator[Field]:
    """Those that are mostly tissue and could be counted. They overlap by half."""
    for path in sorted(DATA.glob("her2-cores/*.jpg")):
        with open_slide(path, 0.25) as slide:
            side = round(SIDE * MPP / slide.mpp)
            starts = np.linspace(400, slide.width - side - 400, 4).astype(int).tolist()
            boxes = [Box(x, y, side, side) for y in starts for x in starts]
            tasks, model = [*map(Task, boxes)], load_model()
            basis = Basis.of(slide, model.config, model.hash, model.method)
            tiles = [
                decide_tile(t, basis) for each in on_threads(slide, tasks, model) for t in each
            ]
            overviews = overviews_of(slide, tasks, tumour_guesser())
            for tile, overview in zip(tiles, overviews, strict=True):
                if tile.tissue > 0.5 and tile.is_counted and tile.reason_code != "readers_disagree":
                    pixels = slide.read_region(*tile.box, (SIDE, SIDE))
                    evened = cv2.transform(pixels, np.diag(GLASS / np.array(survey(slide).glass)))
                    yield Field(path.stem, evened, tile, overview)


def by_kind(fields: list[Field]) -> dict[str, list[Field]]:
    found = defaultdict(list)
    for field in fields:
        found[field.kind].append(field)
    return found


def planned(rng: np.random.Generator, least_mm2: float, most_mm2: float) -> Plan:
    """A tumour of one class, with patches of a neighbouring one in half of the slides."""
    # A field is seldom all tissue.
    tiles = int(np.ceil(1.2 * least_mm2 * (most_mm2 / least_mm2) ** rng.random() / FIELD_MM2))
    side = round((1.7 * tiles) ** 0.5)

    def patch(within: np.ndarray, count: float, lean: np.ndarray | float = 0) -> np.ndarray:
        noise = cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), side / 10)
        heights = np.where(within, noise / noise.std() + lean, -np.inf)
        return heights > np.sort(heights, axis=None)[-round(count) - 1]

    outwards = np.hypot(*(np.indices((side, side)) / side - 0.5))
    tissue = patch(np.ones((side, side), bool), tiles, -12 * outwards)
    tumour = patch(tissue, tiles * rng.uniform(0.2, 0.8))
    grade = rng.choice(4, p=(0.3, 0.3, 0.2, 0.2))
    other = rng.choice([each for each in (grade - 1, grade + 1) if 0 <= each < 4])
    mixed = patch(tumour, tumour.sum() * rng.uniform(0, 0.4) * rng.integers(2))
    kinds = np.select([mixed, tumour, tissue], [CLASSES[other], CLASSES[grade], STROMA], "")
    inner = np.argwhere(tissue[1:-1, 1:-1]) + 1
    count = rng.integers(1, 4) * (grade < 3 and rng.random() < 0.4)
    places = inner[rng.choice(len(inner), count, replace=False)] + rng.random((count, 2))
    return Plan(kinds, (SIDE * places[:, ::-1]).astype(int))


def write_mosaic(
    path: Path, plan: Plan, fields: dict[str, list[Field]], rng: np.random.Generator
) -> None:
    """Each field is turned at random, and a focus is a disc from a 3+ field."""
    pixels = np.full((*np.multiply(plan.kinds.shape, SIDE), 3), GLASS, np.uint8)
    for (row, column), kind in np.ndenumerate(plan.kinds):
        if kind:
            field = fields[kind][rng.integers(len(fields[kind]))].pixels
            field = cv2.transpose(field) if rng.integers(2) else field
            field = cv2.flip(field, flip) if (flip := int(rng.integers(-1, 3))) < 2 else field
            pixels[Box(column * SIDE, row * SIDE, SIDE, SIDE).slices_in(Box(0, 0, 0, 0))] = field
    disc = (
        np.hypot(*(np.indices((SIDE, SIDE)) - SIDE / 2)) < (FOCUS_MM2 / np.pi) ** 0.5 * 1000 / MPP
    )
    for x, y in plan.foci - SIDE // 2:
        focus = fields["3+"][rng.integers(len(fields["3+"]))].pixels
        pixels[y : y + SIDE, x : x + SIDE][disc] = focus[disc]
    with tifffile.TiffWriter(path) as tiff:
        for factor in (1, 4, 16):
            tiff.write(
                _encoded(pixels),
                shape=pixels.shape,
                dtype=np.uint8,
                tile=(STORED, STORED),
                compression="jpeg",
                photometric="ycbcr",
                subfiletype=int(factor > 1),
                resolution=(1e4 / MPP / factor,) * 2,
                resolutionunit="centimeter",
                metadata=None,
            )
            pixels = cv2.resize(pixels, None, None, 0.25, 0.25, cv2.INTER_AREA)


def _encoded(pixels: np.ndarray) -> Iterator[bytes]:
    for top in range(0, len(pixels), STORED):
        for left in range(0, pixels.shape[1], STORED):
            part = pixels[top : top + STORED, left : left + STORED]
            whole = cv2.copyMakeBorder(
                part, 0, STORED - len(part), 0, STORED - part.shape[1], cv2.BORDER_REPLICATE
            )
            yield simplejpeg.encode_jpeg(whole, 90, colorsubsampling="420")
