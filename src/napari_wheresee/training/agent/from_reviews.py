"""Adapting a model to the tiles that a person accepted or corrected."""

import logging
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from napari_wheresee import samples
from napari_wheresee.assays import can_be_drawn
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.files import data_folder
from napari_wheresee.geometry import Box
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.folder import Model
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.progress import Progress
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import now
from napari_wheresee.training.agent.adapting import adapt
from napari_wheresee.training.data.labels import LabelledImage
from napari_wheresee.training.data.real.specimens import let_go_of_images

_log = logging.getLogger(__name__)

EPISODES = 480

_FEWEST_TILES = 6
# Training reads whole rectangles, so a tile that regions cut by more would teach the wrong tissue.
_MOSTLY_INSIDE = 0.9


class Offer(NamedTuple):
    folder: Path
    verdict: str


def adapt_to_reviews(model: Model, reviewed: Mapping[Path, Findings], progress: Progress) -> Offer:
    config = model.config
    tiles = [tile for each in reviewed.items() for tile in reviewed_tiles(*each, config)]
    if len(tiles) < _FEWEST_TILES:
        raise WhereSeeError(
            f"Accept or correct at least {_FEWEST_TILES} tiles that regions do not cut; "
            f"there are {len(tiles)}."
        )
    slides = len({tile.case for tile in tiles})
    if slides == 1:
        tiles = [replace(tile, case=f"{tile.case} {tile.region}") for tile in tiles]
    source = f"{len(tiles)} reviewed tiles of {slides} slide{'s' * (slides > 1)}"
    folder = data_folder() / "models" / f"adapted-{now():%Y%m%d-%H%M%S}"
    images, is_new = tiles + _stand_ins(tiles, config), not folder.exists()
    try:
        result = adapt(model, images, folder, progress, EPISODES, 0, source, choose_device())
    except WhereSeeError:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    finally:
        let_go_of_images()
    before, after = result.before.agent.right, result.after.agent.right
    held_out = "slides" if slides > 1 else "tiles of the same slide, which flatters it"
    gain = "" if after > before else " That is no gain: keep the model you have."
    scored = (e for findings in reviewed.values() for e in findings.decided.values() if e.decision)
    unused = sum(bool(entry.score) for entry in scored) - len(tiles)
    left_out = f" Reviewed tiles left out: {unused}; the log says why." * bool(unused)
    return Offer(
        folder,
        f"Agreement with your {len(tiles)} tiles: {before} before, {after} after, "
        f"measured on held-out {held_out}.{gain}{left_out}",
    )


def reviewed_tiles(path: Path, findings: Findings, config: ModelConfig) -> list[LabelledImage]:
    found, left_out = [], Counter[str]()
    for entry in findings.entries:
        label, size = entry.decision and entry.decision.score, entry.basis.pixel_size
        if not label:
            continue
        box, tile = entry.box.clipped(findings.bounds), findings.tiles.task_of(entry)
        least = _MOSTLY_INSIDE * box.width * box.height
        if not size:
            left_out["the pixel size is unknown"] += 1
        elif (
            not entry.basis.has_agent
            or entry.basis.model.marker != config.marker
            or label not in config.classes
        ):
            left_out["the score is of another marker or other classes"] += 1
        elif entry.decision and entry.decision.place.id != entry.id:
            left_out["the score was given to another tile in the same place"] += 1
        elif not tile or (tile.part is not None and tile.part.area < least):
            left_out["regions cut or exclude them"] += 1
        else:
            case = findings.review.slide.content
            found.append(LabelledImage(path, label, size[0], box, case, tile=tile))
    for cause, count in left_out.items():
        _log.warning("Left out %d of the reviewed tiles of %s: %s.", count, path.name, cause)
    return found


def _stand_ins(tiles: list[LabelledImage], config: ModelConfig) -> list[LabelledImage]:
    """Synthetic tiles of the scores that the reviews lack, or the model would forget them."""
    drawn = config.classes if can_be_drawn(config.marker, config.classes) else ()
    missing = set(drawn) - {tile.label for tile in tiles}
    return [
        LabelledImage(samples.synthetic_slide(), score, None, Box(*area), "synthetic", use="train")
        for score, area in samples.SYNTHETIC_AREAS.items()
        if score in missing
    ]
