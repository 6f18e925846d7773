"""Beam search over any decoder that writes one token at a time."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from napari_wheresee.captions.bags.words import BOUNDARY

# From each beam's last token and state, to its logits, attention and next state.
Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]

Tokens = tuple[int, ...]


class Hypothesis(NamedTuple):
    log_probability: float
    tokens: Tokens
    # For each token, where the decoder looked.
    attention: tuple[Tensor, ...]


def beam_search(
    step: Step,
    state: Tensor,
    width: int,
    longest: int,
    banned: Callable[[Tokens], Iterable[int]],
) -> list[Hypothesis]:
    """Return the likeliest caption, if any ends in time. `banned` names what may not follow."""
    beams = [Hypothesis(0.0, (), ())]
    finished: list[Hypothesis] = []
    previous = torch.tensor([BOUNDARY], device=state.device)
    for length in range(longest + 1):
        logits, attention, state = step(previous, state)
        # NumPy, because torch is slow over many small steps.
        totals = logits.log_softmax(dim=1).cpu().numpy()
        totals += [[beam.log_probability] for beam in beams]
        for row, beam in enumerate(beams):
            totals[row, list(banned(beam.tokens))] = -np.inf
        if length:
            endings = zip(beams, totals[:, BOUNDARY].tolist(), strict=True)
            finished += [b._replace(log_probability=end) for b, end in endings if end > -np.inf]
            finished = sorted(finished, key=lambda each: -each.log_probability)[:1]
        totals[:, BOUNDARY] = -np.inf
        # A longer caption is never likelier than its start.
        floor = finished[0].log_probability if finished else -np.inf
        places = np.argsort(-totals, axis=None, kind="stable")[:width]
        kept = [
            (total, *divmod(place, totals.shape[1]))
            for total, place in zip(totals.flat[places].tolist(), places.tolist(), strict=True)
            if total > floor
        ]
        if not kept:
            break
        beams = [
            Hypothesis(total, (*beams[row].tokens, token), (*beams[row].attention, attention[row]))
            for total, row, token in kept
        ]
        previous = torch.tensor([token for _, _, token in kept], device=state.device)
        state = state[[row for _, row, _ in kept]]
    return finished
