"""Painted tiles with what a report would say of them, each read as a user's image would be."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from napari_wheresee import open_slide
from napari_wheresee.captions.tiles.claims import KINDS, OF_STAINING, Claim
from napari_wheresee.captions.tiles.decoding import Observed
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.tile.captioning import observe
from napari_wheresee.scoring.tile.field import SlideField, tile_around
from napari_wheresee.scoring.tile.glimpsing import add_glimpses, check_image
from napari_wheresee.scoring.tile.reading import add_cells, find_tissue
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.survey import survey

from bundled_training.captions.reports import claims_of, claims_of_glimpses
from bundled_training.painted.scenes import PaintedScenes
from bundled_training.stored import StoredTile

# The cells that each kind of claim should attend to.
_BEARING = dict.fromkeys(KINDS, "tumour") | {
    **dict.fromkeys(("darkness", *OF_STAINING), "telling"),
    **{"cytoplasm": "cytoplasm", "lymphocytes": "crowded", "edge": "at_edge"},
}
# So many cells make a glimpse bear a claim out fully.
_PLENTY = 5


class Described(NamedTuple):
    pixels: RGB
    claims: dict[str, Claim]
    # Of each cell of the agent's map.
    traits: np.ndarray


class Example(NamedTuple):
    seen: Observed
    # Only the kinds whose truth is known.
    claims: dict[str, Claim]
    # Kinds × glimpses: how far each glimpse bears the claim out.
    bearing: np.ndarray

    @classmethod
    def of_count(cls, seen: Observed, claims: dict[str, Claim]) -> "Example":
        assert seen.facts
        nearby = [getattr(seen.facts.nearby, name) for name in _BEARING.values()]
        return cls(seen, claims, np.tanh(np.array(nearby) / _PLENTY))

    @classmethod
    def of_glimpses(cls, seen: Observed, traits: np.ndarray) -> "Example":
        claims, telling = claims_of_glimpses(traits)
        return cls(seen, claims, np.tile(telling, (len(KINDS), 1)))


def describe(scenes: PaintedScenes, seed: int) -> Described:
    config = scenes.config
    painted, scene = scenes.make_described(np.random.default_rng([seed, 1]))
    claims = claims_of(painted, config.mpp * config.context_reduction)
    return Described(StoredTile.of(scene, config).pixels, claims, scene.truth.traits)


def examples_of(tile: Described, model: Model) -> Iterator[Example]:
    """Yield one for the agent alone, and one for the count if that gives the score."""
    config = model.config.agent
    slide = open_slide(tile.pixels, mpp=config.mpp * config.reductions[-1])
    box = tile_around(*slide.bounds.centre, slide.pixel_size, config)
    task, field = Task(box), SlideField(slide, box, survey(slide).glass, config)
    if (found := find_tissue(task, field, model)).refusal:
        return
    (reading,) = model.scorer.read([field], field.open[None])
    found = add_cells(add_glimpses(found, field, reading, model), task, field, model)
    found = check_image(found, field, model)
    basis = Basis.of(slide, model.config, model.hash, model.method)
    if alone := observe(replace(found, cells=None), field, basis):
        yield Example.of_glimpses(alone, tile.traits[reading.cells])
    if (both := observe(found, field, basis)) and both.facts:
        yield Example.of_count(both, tile.claims)
