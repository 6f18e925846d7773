"""Training the decoder to make the true claims, and to attend to the glimpses that show them."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

from napari_wheresee.captions.tiles.claims import DARKNESS, KINDS, Claim

from bundled_training.captions.decoder import TileDecoder
from bundled_training.captions.examples import Example

_BATCH, _RATE = 128, 5e-3
# Added to the inputs, as a share of their spread.
_NOISE = 0.12
_UNKNOWN = -1


def fit_decoder(examples: Sequence[Example], steps: int, seed: int) -> TileDecoder:
    torch.manual_seed(seed)
    columns = zip(*(each.seen.inputs for each in examples), strict=True)
    inputs = [torch.from_numpy(np.stack(each)) for each in columns]
    truth = torch.tensor([[e.claims.get(kind, _UNKNOWN) for kind in KINDS] for e in examples])
    # As it writes, the decoder goes on from a reader's darkness, and not from the true one.
    said = truth.clamp(min=Claim.SILENT)
    grades = [e.facts.staining.grade if e.facts else e.agent_grade for e, *_ in examples]
    said[:, 0] = torch.tensor(DARKNESS)[grades]
    allowed = F.one_hot(said, len(Claim)).float()
    bearing = F.normalize(torch.tensor(np.array([e.bearing for e in examples], np.float32)), 1, 2)
    of_kind = torch.tensor([[claim in claims for claim in Claim] for claims in KINDS.values()])

    decoder, counts = TileDecoder(), inputs[2][inputs[1][:, 0] > 0]
    decoder.centre, decoder.spread = counts.mean(dim=0), counts.std(dim=0) + 1e-3
    spreads = inputs[0].std(dim=(0, 1)), inputs[1].std(dim=0), decoder.spread
    # This one says whether there is a count.
    spreads[1][0] = 0
    optimiser = torch.optim.AdamW(decoder.parameters(), weight_decay=0.2, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps)
    for _ in range(steps):
        picks = torch.randint(len(examples), (_BATCH,))
        noisy = [
            each[picks] + _NOISE * spread * torch.randn_like(each[picks])
            for each, spread in zip(inputs, spreads, strict=True)
        ]
        _, logits, attention = decoder(*noisy, allowed[picks])
        logits = logits.masked_fill(~of_kind, -1e4).transpose(1, 2)
        wrong = F.cross_entropy(logits, truth[picks], ignore_index=_UNKNOWN, reduction="none")
        astray = -(bearing[picks] * (attention + 1e-9).log()).sum(dim=2)
        optimiser.zero_grad()
        (wrong + 2 * astray * (truth[picks] > Claim.SILENT)).sum(dim=1).mean().backward()
        optimiser.step()
        schedule.step()
    return decoder.eval().requires_grad_(False)
