"""Training the caption decoder on the frozen agent's glimpse features."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.captions.config import CaptionConfig
from napari_wheresee.captions.decoder import CaptionDecoder
from napari_wheresee.captions.vocabulary import BOUNDARY, encode, vocabulary_of
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.training.agent_loop import Report
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.scenes import SceneMaker
from napari_wheresee.training.synthetic.reports import caption_of

_BATCH = 32


class Example(NamedTuple):
    features: Tensor
    score: int
    caption: str


def captioned_examples(
    agent: Agent, scenes: SceneMaker, episodes: int, rng: np.random.Generator, report: Report
) -> list[Example]:
    """Drawn tiles only: nobody knows how complete the real membranes are."""
    examples = []
    for start in range(0, episodes, _BATCH):
        batch = [scenes.make(rng, real_share=0) for _ in range(min(_BATCH, episodes - start))]
        episode = rollout(agent, batch)
        for scene, cells, features in zip(batch, episode.cells, episode.features, strict=True):
            caption = caption_of(scene.truth.traits[cells.tolist()], scene.truth.score)
            if caption and not scene.truth.off_target:
                examples.append(Example(features.cpu(), scene.truth.score, caption))
        report("caption examples", start + len(batch), episodes, {})
    return examples


def train_captioner(
    agent: Agent, scenes: SceneMaker, config: TrainingConfig, report: Report
) -> CaptionDecoder:
    torch.manual_seed(config.seed)
    rng = np.random.default_rng([config.seed, 2**31])
    examples = captioned_examples(agent, scenes, config.caption_episodes, rng, report)
    if not examples:
        raise WhereSeeError("No glimpse found any stain to caption; train for more episodes.")
    vocabulary = vocabulary_of(example.caption for example in examples)
    features = torch.stack([example.features for example in examples])
    scores = torch.tensor([example.score for example in examples])
    sentences = [torch.tensor(encode(example.caption, vocabulary)) for example in examples]
    tokens = pad_sequence(sentences, batch_first=True, padding_value=BOUNDARY)

    decoder = CaptionDecoder(
        CaptionConfig(vocabulary=vocabulary), features.shape[2], len(config.classes)
    )
    decoder.sayable[:] = False
    decoder.sayable[:, BOUNDARY] = True
    decoder.sayable[scores[:, None], tokens] = True
    optimiser = torch.optim.AdamW(decoder.parameters(), lr=2e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, config.caption_epochs)
    for epoch in range(config.caption_epochs):
        for batch in torch.randperm(len(examples)).split(_BATCH):
            logits = decoder(F.dropout(features[batch], 0.1), scores[batch], tokens[batch])
            loss = F.cross_entropy(logits.transpose(1, 2), tokens[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        schedule.step()
        report("captioner", epoch + 1, config.caption_epochs, {"loss": loss.item()})
    return decoder.eval().requires_grad_(False)
