"""What evaluation needs to know of a training run: its split, and its two baselines."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from napari_wheresee.training.captions.metrics import bleu4
from napari_wheresee.training.captions.reports import Bag
from napari_wheresee.training.captions.split import Part

RECORD_FILE = "training.json"
_CANDIDATES = 20


class Baselines(BaseModel):
    """Captions that need no image."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    constant: str
    by_subtype: dict[str, str]

    @classmethod
    def learnt_from(cls, bags: Sequence[Bag]) -> Self:
        subtypes = sorted({bag.subtype for bag in bags} - {""})
        return cls(
            constant=_most_typical(bags),
            by_subtype={s: _most_typical([b for b in bags if b.subtype == s]) for s in subtypes},
        )


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    split: dict[str, Part]
    baselines: Baselines
    # One for each epoch. The weights are those of the best.
    validation_bleu4: list[float]


def _most_typical(bags: Sequence[Bag]) -> str:
    """Return, of the commonest texts, the one with the best BLEU-4 against all the texts."""
    counts = Counter(bag.text for bag in bags)
    return max(
        (text for text, _ in counts.most_common(_CANDIDATES)),
        key=lambda text: sum(count * bleu4(other, text) for other, count in counts.items()),
    )
