"""Training the counted tiles' decoder on painted tiles, each scored as a user's image would be."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.counted.claiming import figures_of
from napari_wheresee.captions.counted.claims import DARKNESS, KINDS, OF_STAINING, Claim
from napari_wheresee.captions.counted.decoder import CountedDecoder
from napari_wheresee.captions.counted.facts import Facts
from napari_wheresee.models.folder import Model
from napari_wheresee.networks.weights import Floats
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.tile.captioning import facts_in
from napari_wheresee.scoring.tile.field import SlideField, tile_around
from napari_wheresee.scoring.tile.glimpsing import add_glimpses, check_image
from napari_wheresee.scoring.tile.reading import add_cells, find_tissue
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.survey import survey

from bundled_training.painted.reports import claims_of
from bundled_training.painted.scenes import PaintedScenes
from bundled_training.stored import StoredTile

_log = logging.getLogger(__name__)

_BATCH, _RATE = 64, 5e-3
# Added to the tile's figures, as a share of their spread.
_NOISE = 0.12
# The cells that each kind of claim should attend to.
_BEARING = dict.fromkeys(KINDS, "tumour") | {
    **dict.fromkeys(("darkness", *OF_STAINING), "telling"),
    **{"cytoplasm": "cytoplasm", "lymphocytes": "crowded", "edge": "at_edge"},
}
# So many cells make a glimpse bear a claim out fully.
_PLENTY = 5
# Few of the painted tumours form glands, and the decoder would otherwise never name them.
_GLANDS_WEIGHT = 4


class Example(NamedTuple):
    features: Floats
    facts: Facts
    claims: dict[str, Claim]
    agent_grade: int


def described(scenes: PaintedScenes, seed: int) -> tuple[RGB, dict[str, Claim]]:
    config = scenes.config
    painted, scene = scenes.make_described(np.random.default_rng([seed, 1]))
    pixels = StoredTile.of(scene, config).pixels
    return pixels, claims_of(painted, config.mpp * config.context_reduction)


def example(model: Model, pixels: RGB, claims: dict[str, Claim]) -> Example | None:
    """None if the tile gets no score."""
    config, slide = model.config.agent, Slide(array_source([pixels]), "painted")
    slide.pixel_size = (config.mpp * config.reductions[-1],) * 2
    box = tile_around(*slide.bounds.centre, slide.pixel_size, config)
    task, field = Task(box), SlideField(slide, box, survey(slide).glass, config)
    if (found := find_tissue(task, field, model)).refusal or not model.assay:
        return None
    (reading,) = model.scorer.read([field], field.open[None])
    found = add_cells(add_glimpses(found, field, reading, model), task, field, model)
    basis = Basis.of(slide, model.config, model.hash, model.method)
    if not (tile := decide_tile(check_image(found, field, model), basis)).score:
        return None
    facts = facts_in(tile, field, model.assay)
    return Example(reading.features, facts, claims, int(reading.logits[-1].argmax()))


def scored(examples: Iterable[Example | None]) -> list[Example]:
    tried = list(examples)
    kept = [each for each in tried if each]
    if lost := len(tried) - len(kept):
        _log.warning("Left out %d of %d painted tiles: they got no score.", lost, len(tried))
    return kept


def fit_counted(
    seen: Sequence[Example], config: PhraseConfig, steps: int, seed: int
) -> CountedDecoder:
    torch.manual_seed(seed)
    inputs = zip(*((each.features, *figures_of(each.facts)) for each in seen), strict=True)
    features, of_tile, of_glimpses = (torch.from_numpy(np.stack(each)) for each in inputs)
    tokens = torch.tensor([[*each.claims.values()] for each in seen])
    # As it writes, the decoder goes on from the count's darkness, and not from the true one.
    said = tokens.clone()
    said[:, [*KINDS].index("darkness")] = torch.tensor(
        [DARKNESS[e.facts.staining.grade] for e in seen]
    )
    nearby = [[getattr(e.facts.nearby, name) for name in _BEARING.values()] for e in seen]
    bearing = F.normalize((torch.tensor(np.array(nearby)) / _PLENTY).tanh(), p=1, dim=2)
    decoder = CountedDecoder(config, features.shape[2])
    decoder.centre, decoder.spread = of_tile.mean(dim=0), of_tile.std(dim=0) + 1e-3
    optimiser = torch.optim.AdamW(decoder.parameters(), weight_decay=0.2, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps)
    for _ in range(steps):
        picks = torch.randint(len(seen), (_BATCH,))
        noisy = of_tile[picks] + _NOISE * decoder.spread * torch.randn_like(of_tile[picks])
        writing = decoder.start(features[picks], noisy, of_glimpses[picks])
        loss, previous = torch.zeros(()), torch.full((_BATCH,), Claim.SILENT)
        for step, claims in enumerate(KINDS.values()):
            logits, energies = writing.after(previous)
            truth, previous = tokens[picks, step], said[picks, step]
            # All zero where the kind is not asked.
            wanted = truth[:, None] == torch.tensor(claims)
            wrong = -(wanted * logits[:, list(claims)].log_softmax(dim=1)).sum(dim=1)
            wrong = wrong * torch.where(truth == Claim.GLANDS, _GLANDS_WEIGHT, 1)
            astray = -(bearing[picks, step] * energies.log_softmax(dim=1)).sum(dim=1)
            loss = loss + (wrong + 2 * astray * (truth != Claim.SILENT)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return decoder.eval().requires_grad_(False)
