"""A scoring model's captions: how often they are right, what they rest on, and what they cost.

Usage: python benchmarks/captions_tiles.py [MODEL_FOLDER]
"""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from common import DATA, require_data

from napari_wheresee import load_model, open_slide, score_slide, score_tile
from napari_wheresee.agent.episode import rollout
from napari_wheresee.captions.glimpses.checks import fits_score, fits_stain
from napari_wheresee.captions.glimpses.claims import ATTRIBUTES, WORDING, Claim
from napari_wheresee.captions.glimpses.decoder import PhraseDecoder
from napari_wheresee.captions.glimpses.measures import Measures, measure_glimpses
from napari_wheresee.captions.glimpses.rating import evidence_of
from napari_wheresee.captions.glimpses.writing import write_caption
from napari_wheresee.models.folder import Model
from napari_wheresee.networks.trainable import with_weights
from napari_wheresee.scoring.tile import refusals
from napari_wheresee.scoring.tile.field import SlideField
from napari_wheresee.slides.samples import synthetic_slide
from napari_wheresee.tissue.survey import survey
from napari_wheresee.training.captions.glimpses import glimpsed_tiles
from napari_wheresee.training.data.scene_maker import SceneMaker
from napari_wheresee.training.data.synthetic.reports import claims_of
from napari_wheresee.training.data.synthetic.staining import UNKNOWN

TILES = 1000
# Other cells and other tiles than the captioner was trained or tuned on.
SEED = 20_261_226
NAMES = ("darkness", "completeness", "extent", "cytoplasm")


class Tile(NamedTuple):
    features: np.ndarray
    measures: list[Measures]
    score: str

    @property
    def evidence(self) -> np.ndarray:
        return evidence_of(self.features, np.array(self.measures))


@cache
def decoder_of(model: Model) -> PhraseDecoder:
    """In torch, which can be made to say any claims."""
    decoder = PhraseDecoder(model.config.captions, model.config.agent.feature_size)
    return with_weights(decoder, model.captioner.arrays)


def by_attribute(claims: Sequence[int]) -> list[int]:
    return [next((c for c in claims if c in each), Claim.END) for each in ATTRIBUTES]


def synthetic(model: Model) -> list[Tile]:
    maker = SceneMaker([], model.config.agent, swatches=21, seed=SEED)
    tiles, traits = [], []
    for episode, seen in glimpsed_tiles(model.agent, maker, TILES, np.random.default_rng(SEED)):
        chances = (episode.logits[:, -1] / (model.config.temperature or 1)).softmax(dim=1).numpy()
        for index in range(len(chances)):
            crops, stray = list(episode.crops[index, :, -1].numpy()), episode.off_target[index, -1]
            focus = refusals.focus_in(crops, model.config.agent)
            doubt = refusals.for_agent(
                crops, chances[index], float(stray), model.config, model.assay
            )
            if not (doubt or refusals.for_image(crops, focus, model.assay)):
                measures = [Measures(*each) for each in seen.measures[index].tolist()]
                score = model.config.classes[chances[index].argmax()]
                tiles.append(Tile(seen.features[index].numpy(), measures, score))
                traits.append(seen.traits[index].numpy())
    truth = claims_of(np.array(traits))[0]
    known = truth != UNKNOWN
    first = [model.captioner.of_glimpses.candidates(tile.evidence)[0] for tile in tiles]
    shown = [write_caption(model.captioner.of_glimpses, *tile).claims for tile in tiles]
    commonest = [np.bincount(column[column != UNKNOWN]).argmax() for column in truth.T]
    print(f"Synthetic tiles of drawn cells: {len(tiles)} of {TILES} were scored")
    print(f"  tiles with a known {', '.join(NAMES)}: {known.sum(axis=0).tolist()}")
    rows = {
        "the likeliest caption": [by_attribute(each.claims) for each in first],
        "the shown caption, a fallback being wrong": [by_attribute(each) for each in shown],
        "the commonest claim": [commonest] * len(tiles),
    }
    for name, said in rows.items():
        shares = ((np.array(said) == truth) & known).sum(axis=0) / known.sum(axis=0)
        print(f"  right, {name}: {', '.join(f'{share:.1%}' for share in shares)}")
    strict = np.array(traits)
    strict[..., 0] = strict[..., 0].clip(0)
    strict = claims_of(strict)[0]
    right = (np.array(rows["the likeliest caption"]) == strict).sum(axis=0)
    shares = ", ".join(f"{share:.1%}" for share in right / (strict != UNKNOWN).sum(axis=0))
    print(f"  right, the likeliest caption, counting grazing glimpses as unstained: {shares}")
    print(f"  fallbacks: {shown.count(())} ({shown.count(()) / len(tiles):.1%})")

    # The stain check alone, offered each tile's true claims and then another tile's.
    sound = [i for i, row in enumerate(truth) if known[i, 0] and known[i, 3]]
    others = np.random.default_rng(0).permutation(sound)
    unlike = [(i, j) for i, j in zip(sound, others, strict=True) if truth[i, 0] != truth[j, 0]]
    for name, pairs in (("true", [(i, i) for i in sound]), ("another darkness's", unlike)):
        passed = sum(passes_stain(model, tiles[i], truth[j][known[j]].tolist()) for i, j in pairs)
        print(f"  the stain check passes {passed} of {len(pairs)} {name} captions")
    return tiles


def passes_stain(model: Model, tile: Tile, claims: list[int]) -> bool:
    _, energies = decoder_of(model)(torch.tensor(tile.evidence[None]), torch.tensor([claims]))
    return fits_stain(claims, energies[0].softmax(dim=1).tolist(), tile.measures)


def cores(model: Model) -> list[Tile]:
    tiles, results = [], []
    for path in sorted((DATA / "her2-cores").glob("*.jpg")):
        with open_slide(path, 0.25) as slide:
            for result in filter(
                lambda tile: tile.score, score_slide(slide, model, cells=False).tiles
            ):
                field = SlideField(slide, result.box, survey(slide).glass, model.config.agent)
                episode = rollout(model.agent, [field])
                measures = measure_glimpses(field.wide_crops, model.config.agent)
                tiles.append(Tile(episode.features[0].numpy(), measures, result.score))
                results.append(result)
    claim_of = {text: claim for claim, text in WORDING.items()}
    generated = [result for result in results if result.caption_source == "model"]
    against = sum(not fits_score([claim_of[p.text] for p in r.phrases], r.score) for r in generated)
    unchecked = sum(
        not fits_score(model.captioner.of_glimpses.candidates(tile.evidence)[0].claims, tile.score)
        for tile in tiles
    )
    fallbacks = len(results) - len(generated)
    print(f"Real cores: {len(results)} scored tiles")
    print(f"  captions against their score: {against} shown, {unchecked} before the checks")
    print(f"  fallbacks: {fallbacks} ({fallbacks / len(results):.1%})")
    for (score, caption), count in sorted(Counter((r.score, r.caption) for r in results).items()):
        print(f"  {count:3} × {score}: {caption}")
    return tiles


def removal(model: Model, tiles: Sequence[Tile]) -> None:
    """How far each shown phrase's probability moves when one glimpse is taken away."""
    changes = []
    for tile in tiles:
        phrases, claims = write_caption(model.captioner.of_glimpses, *tile)
        count, tokens = len(tile.measures), torch.tensor([claims])
        if claims:
            without = np.stack([np.delete(tile.evidence, n, 0) for n in range(count)])
            moved = chances_of(model, without, tokens) - chances_of(
                model, tile.evidence[None], tokens
            )
            for phrase, change in zip(phrases, moved.abs().T.numpy(), strict=True):
                changes.append(change[[np.argmax(phrase.attention), np.argmin(phrase.attention)]])
    most, least = np.array(changes).T
    print(
        f"  over {len(most)} phrases, removing the most attended glimpse moves the probability by "
        f"{most.mean():.4f}, the least attended by {least.mean():.4f}; the first is larger for "
        f"{(most > least).mean():.0%}"
    )


def chances_of(model: Model, evidence: np.ndarray, tokens: torch.Tensor) -> torch.Tensor:
    tokens = tokens.expand(len(evidence), -1)
    logits, _ = decoder_of(model)(torch.tensor(evidence), tokens)
    return logits.softmax(dim=2).gather(2, tokens[..., None])[..., 0]


def speed(model: Model) -> None:
    """In processor time on one thread, which other work on the machine disturbs less."""
    models, times = (model, replace(model, captioner=None)), []
    with open_slide(synthetic_slide()) as slide:
        for x, y in np.random.default_rng(0).integers(1024, 3072, (60, 2)).tolist():
            if score_tile(slide, x, y, model, cells=False).score:
                marks = [time.process_time()]
                marks += [
                    score_tile(slide, x, y, each, cells=False) and time.process_time()
                    for each in models
                ]
                times.append(1000 * np.diff(marks))
    captioned, bare = np.array(times).T
    print(
        f"A click, median of {len(times)}: {np.median(bare):.0f} ms without a caption, which adds "
        f"{np.median(captioned - bare):.1f} ms ({np.median(captioned / bare):.2f} times)"
    )


if __name__ == "__main__":
    chosen = load_model(sys.argv[1] if len(sys.argv) > 1 else None)
    speed(chosen)
    removal(chosen, synthetic(chosen))
    require_data()
    removal(chosen, cores(chosen))
