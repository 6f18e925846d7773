"""Training the phrase decoder on the frozen agent's glimpses of drawn cells."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from napari_wheresee.agent.episode import Episode, rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.glimpses.claims import ATTRIBUTES, Claim
from napari_wheresee.captions.glimpses.decoder import PhraseDecoder
from napari_wheresee.captions.glimpses.measures import measure_glimpses
from napari_wheresee.captions.glimpses.rating import evidence_of
from napari_wheresee.progress import Progress
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.scene_maker import SceneMaker
from napari_wheresee.training.data.synthetic.reports import claims_of
from napari_wheresee.training.data.synthetic.scene import Scene
from napari_wheresee.training.data.synthetic.staining import TRAIT_CLASSES, UNKNOWN

_TILES_AT_ONCE, _BATCH = 4, 64
_MIXED_SHARE = 0.4
# Added to the evidence, as a share of its spread.
_NOISE = 0.25


class Examples(NamedTuple):
    """Each tensor starts with tiles × glimpses."""

    features: Tensor
    measures: Tensor
    traits: Tensor


@torch.no_grad()
def glimpsed_tiles(
    agent: Agent, scenes: SceneMaker, count: int, rng: np.random.Generator
) -> Iterator[tuple[Episode, Examples]]:
    """A few at a time. Drawn tiles only: nobody knows how complete the real membranes are."""
    for start in range(0, count, _TILES_AT_ONCE):
        batch: list[Scene] = []
        while len(batch) < min(_TILES_AT_ONCE, count - start):
            if not (scene := scenes.make(rng, real_share=0)).truth.off_target:
                batch.append(scene)
        episode = rollout(agent, batch)
        measures = [
            measure_glimpses(crops, agent.config) for crops in episode.crops[:, :, -1].cpu().numpy()
        ]
        traits = [s.truth.traits[c] for s, c in zip(batch, episode.cells.tolist(), strict=True)]
        features = episode.features.cpu()
        yield episode, Examples(features, torch.tensor(measures), torch.tensor(np.stack(traits)))


def train_captioner(
    agent: Agent, scenes: SceneMaker, config: TrainingConfig, progress: Progress
) -> PhraseDecoder:
    rng, total = np.random.default_rng([config.seed, 2**31]), config.caption_episodes
    parts = []
    for _, part in glimpsed_tiles(agent, scenes, total, rng):
        parts.append(part)
        progress("caption examples", min(total, len(parts) * _TILES_AT_ONCE), total)
    examples = Examples(*map(torch.cat, zip(*parts, strict=True)))
    return fit_captioner(examples, config.caption_epochs, config.seed, progress)


def fit_captioner(examples: Examples, epochs: int, seed: int, progress: Progress) -> PhraseDecoder:
    torch.manual_seed(seed)
    evidence = torch.from_numpy(evidence_of(examples.features.numpy(), examples.measures.numpy()))
    decoder = PhraseDecoder(PhraseConfig(), examples.features.shape[2])
    spread = evidence.std(dim=(0, 1), correction=0)
    decoder.centre, decoder.spread = evidence.mean(dim=(0, 1)), spread + 0.2 * spread.mean() + 1e-6
    # Naming each glimpse's own traits teaches far more than the tile's caption does.
    namer = nn.Linear(decoder.config.embedding_size, sum(TRAIT_CLASSES))
    weights = [*decoder.parameters(), *namer.parameters()]
    optimiser = torch.optim.AdamW(weights, weight_decay=0.1, fused=True)
    steps = 1 + len(evidence) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, max(10, epochs * steps))
    for epoch in range(epochs):
        for _ in range(steps):
            picks = _remixed(examples.traits)
            seen, traits = evidence[picks], examples.traits[picks]
            seen = seen + _NOISE * decoder.spread * torch.randn_like(seen)
            named = namer(decoder.embed(seen)).split(list(TRAIT_CLASSES), dim=-1)
            loss = _caption_loss(decoder, seen, traits)
            for logits, truth in zip(named, traits.unbind(dim=-1), strict=True):
                loss = loss + _mean_where(_surprise(logits, truth), truth != UNKNOWN)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        progress("captioner", epoch + 1, epochs, {"loss": loss.item()})
    return decoder.eval().requires_grad_(False)


def _remixed(traits: Tensor) -> tuple[Tensor, Tensor]:
    """Tile and glimpse numbers for a batch. The agent seeks stain, so few of its own tiles are
    patchy; some take glimpses from a second tile, and the caption follows."""
    count, glimpses, _ = traits.shape
    own, other = torch.randint(count, (2, _BATCH, 1))
    steps = torch.arange(glimpses).expand(_BATCH, -1)
    share = torch.rand(_BATCH, 1) * (torch.rand(_BATCH, 1) < _MIXED_SHARE)
    tiles = torch.where(torch.rand(_BATCH, glimpses) < share, other, own)
    # A glimpse of unknown darkness could be the darkest once its neighbours are gone.
    unsure = (traits[tiles, steps, 0] == UNKNOWN).any(dim=1, keepdim=True)
    return torch.where(unsure, own, tiles), steps


def _caption_loss(decoder: PhraseDecoder, evidence: Tensor, traits: Tensor) -> Tensor:
    """Each phrase must be right, and must attend to the glimpses that bear it out."""
    claims, bearing = map(torch.from_numpy, claims_of(traits.numpy()))
    # Without membranes the caption goes straight on to the cytoplasm.
    unstained = claims[:, 0] == Claim.NO_MEMBRANES
    claims[unstained, 1:] = claims[unstained, 1:].roll(1, dims=1)
    bearing[unstained, 1:] = bearing[unstained, 1:].roll(1, dims=1)
    known = claims != UNKNOWN
    # What follows an unsettled extent can still be learnt, after any extent.
    claims[~unstained & ~known[:, 2], 2] = Claim.SEVERAL
    known &= (claims != UNKNOWN).cummin(dim=1).values
    tokens = F.pad(claims.clamp(min=Claim.END), (0, 1), value=Claim.END)
    logits, energies = decoder(evidence, tokens)
    ends = torch.arange(tokens.shape[1]) == torch.where(unstained, 2, len(ATTRIBUTES))[:, None]
    said = F.pad(known, (0, 1)) | (ends & F.pad(known, (1, 0)))

    energies, wanted = energies[:, :-1], bearing.float()
    astray = -(F.normalize(wanted, p=1, dim=2) * energies.log_softmax(dim=2)).sum(dim=2)
    miscount = F.binary_cross_entropy_with_logits(energies[:, 2], wanted[:, 2], reduction="none")
    counting = (claims[:, :1] > Claim.NO_MEMBRANES) & (traits[..., 0] != UNKNOWN)
    return (
        3 * _mean_where(_surprise(logits, tokens), said)
        + _mean_where(astray, known)
        + _mean_where(miscount, counting)
    )


def _surprise(logits: Tensor, truth: Tensor) -> Tensor:
    return F.cross_entropy(logits.transpose(1, 2), truth, ignore_index=UNKNOWN, reduction="none")


def _mean_where(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp(min=1)
