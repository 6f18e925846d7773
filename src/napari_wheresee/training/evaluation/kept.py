"""What was measured in scored images, kept in the cache so that a stopped run can go on."""

import hashlib
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import cache_folder
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import rectangle, regions_from
from napari_wheresee.models.folder import Model
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.single_file import read_scores, write_scores
from napari_wheresee.scoring.slide.filling import fill, start_map
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.identity import edition_of
from napari_wheresee.slides.remembered import recall_mpp
from napari_wheresee.slides.scenes import scene_mark
from napari_wheresee.training.data.labels import LabelledImage

_KEPT_SECONDS = 30 * 24 * 3600


def kept_path(kind: str, slide: Path, model: Model, *asked: object) -> Path:
    """Return a file for this slide as it is now, read by this model in the way that is `asked`."""
    facts = edition_of(slide), scene_mark(slide), model.hash, model.config, model.method, asked
    name = hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:32]
    return _delete_old_files(cache_folder() / "measured") / f"{name}.{kind}.json"


def kept_for(kind: str, image: LabelledImage, model: Model) -> Path:
    size = image.mpp or recall_mpp(image.path)
    return kept_path(kind, image.path, model, size, image.region)


def read_kept(path: Path) -> Review | None:
    """Return the kept results, or None unless they are there with all their cells."""
    with suppress(WhereSeeError):
        review = read_scores(path)
        if review.score_map and all(t.tumour_map or not t.cells for t in review.score_map.tiles):
            return review
    return None


def keep(path: Path, review: Review) -> Review:
    # Without a cache the work is only slower.
    with suppress(WhereSeeError):
        write_scores(path, review)
    return review


def read_or_measure(image: LabelledImage, model: Model, progress: Progress = unreported) -> Review:
    """Return the image's tiles from the cache, or as `wheresee score` would measure them."""
    if known := read_kept(kept_for("scores", image, model)):
        return known
    with open_slide(image.path, image.mpp) as slide:
        return measure(image, slide, model, progress)


def measure(
    image: LabelledImage, slide: Slide, model: Model, progress: Progress = unreported
) -> Review:
    area = area_of(image, slide)
    regions = () if area == slide.bounds else tuple(regions_from(rectangle(area)))
    score_map = fill(start_map(slide, model, area=area), slide, model, regions, progress)
    review = Review(slide=SlideStamp.of(slide), regions=regions, score_map=score_map)
    return keep(kept_for("scores", image, model), review)


def area_of(image: LabelledImage, slide: Slide) -> Box:
    area = (image.region or slide.bounds).clipped(slide.bounds)
    if not (area.width and area.height):
        raise WhereSeeError(f"Cannot score {image.path}: its region lies outside it.")
    return area


@cache
def _delete_old_files(folder: Path) -> Path:
    for path in folder.glob("*.*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
    return folder
