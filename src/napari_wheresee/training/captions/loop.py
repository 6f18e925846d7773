"""Training the decoder on cached features, keeping the epoch with the best validation BLEU-4."""

import copy
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from napari_wheresee.captions.bags.config import DecoderSizes
from napari_wheresee.captions.bags.decoder import BagDecoder
from napari_wheresee.captions.bags.words import BOUNDARY, Words
from napari_wheresee.captions.phrases import text_of
from napari_wheresee.common.progress import Progress
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.training.captions.metrics import bleu4, rouge_l
from napari_wheresee.training.captions.reports import Bag
from napari_wheresee.training.checkpoint import Checkpoint

# A bag and the number of a view, 0 being unaugmented, give patches × cells × channels.
Features = Callable[[Bag, int], Tensor]

_PADDING = -100


class Schedule(BaseModel):
    """The batch size, learning rate and decay are the paper's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: int = Field(default=0, ge=0)
    epochs: int = Field(default=30, ge=1)
    batch_size: int = Field(default=1, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    decay: float = Field(default=0.99, gt=0, le=1)
    # Augmented copies of each training bag.
    augmentations: int = Field(default=2, ge=0)
    sizes: DecoderSizes = DecoderSizes()


class _Run(nn.Module):
    """All that a checkpoint has to hold."""

    # Epochs × (BLEU-4, ROUGE-L) on the validation bags.
    history: Tensor

    def __init__(self, decoder: BagDecoder, epochs: int) -> None:
        super().__init__()
        self.latest, self.best = decoder, copy.deepcopy(decoder)
        self.register_buffer("history", torch.zeros(epochs, 2, dtype=torch.float64))


def train_decoder(
    training: Sequence[Bag],
    validation: Sequence[Bag],
    features: Features,
    schedule: Schedule,
    progress: Progress,
    checkpoint: Checkpoint | None = None,
) -> tuple[BagDecoder, list[float]]:
    """Train a decoder, and return the best one with each epoch's validation BLEU-4."""
    torch.manual_seed(schedule.seed)
    decoder = _new_decoder(training, features, schedule.sizes)
    run = _Run(decoder, schedule.epochs).to(choose_device(mps=False))
    optimiser = torch.optim.Adam(decoder.parameters(), fused=True)
    for epoch in range(checkpoint.restore(run, optimiser) if checkpoint else 0, schedule.epochs):
        rng = np.random.default_rng([schedule.seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * schedule.decay**epoch
        order = rng.permutation(len(training))
        decoder.train()
        for start in range(0, len(order), schedule.batch_size):
            bags = [training[index] for index in order[start : start + schedule.batch_size]]
            views = [features(bag, int(rng.integers(schedule.augmentations + 1))) for bag in bags]
            optimiser.zero_grad()
            _loss(decoder, views, [bag.text for bag in bags]).backward()
            nn.utils.clip_grad_norm_(decoder.parameters(), 5)
            optimiser.step()
            done = epoch * len(order) + start + len(bags)
            progress("training", done, schedule.epochs * len(order))

        decoder.eval()
        pairs = [(bag.text, text_of(decoder.describe([features(bag, 0)]))) for bag in validation]
        # Texts of under four words have no BLEU-4, so ROUGE-L settles ties.
        scores = [fmean(metric(*pair) for pair in pairs) for metric in (bleu4, rouge_l)]
        if scores >= max(run.history[:epoch].tolist(), default=scores):
            run.best.load_state_dict(decoder.state_dict())
        run.history[epoch] = run.history.new_tensor(scores)
        if checkpoint:
            checkpoint.save(run, optimiser, epoch + 1)
        progress("epoch", epoch + 1, schedule.epochs, {"validation BLEU-4": scores[0]})
    return run.best.eval().requires_grad_(False), run.history[:, 0].tolist()


def _new_decoder(training: Sequence[Bag], features: Features, sizes: DecoderSizes) -> BagDecoder:
    cells = (features(bag, 0).flatten(0, 1).float() for bag in training)
    moments = [torch.stack([each.mean(dim=0), each.square().mean(dim=0)]) for each in cells]
    mean, square = torch.stack(moments).mean(dim=0)
    decoder = BagDecoder(Words.learnt_from(bag.text for bag in training), len(mean), sizes)
    spread = (square - mean**2).clamp(min=0).sqrt()
    # A channel that hardly varies must not be blown up.
    decoder.centre, decoder.spread = mean, spread + 0.1 * spread.mean() + 1e-6
    return decoder


def _loss(decoder: BagDecoder, views: Sequence[Tensor], texts: Sequence[str]) -> Tensor:
    def padded(rows: list[Tensor], value: float = 0) -> Tensor:
        return pad_sequence(rows, batch_first=True, padding_value=value).to(decoder.centre.device)

    cells = [view.flatten(0, 1) for view in views]
    present = padded([torch.ones(len(each), dtype=torch.bool) for each in cells])
    tokens = padded([torch.tensor(decoder.words.encode(text)) for text in texts], _PADDING)
    logits = decoder(padded(cells), present, tokens.clamp(min=BOUNDARY))
    return F.cross_entropy(logits.transpose(1, 2), tokens, ignore_index=_PADDING)
