"""What evaluation needs to know of a training run: its split, and its two baselines."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from napari_wheresee.slides.identity import content_of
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

    format_version: Literal[1, 2] = 2
    split: dict[str, Part]
    # The hash of one image of each bag that it saw, since another table may name them otherwise.
    seen_images: list[str] = []
    baselines: Baselines
    # One for each epoch. The weights are those of the best.
    validation_bleu4: list[float]

    def unseen(self, bags: Sequence[Bag]) -> list[Bag]:
        """Return the bags of those cases of which training saw nothing."""
        cases = {case for case, part in self.split.items() if part != "test"}
        images = set(self.seen_images)
        for bag in bags:
            if bag.case not in cases and not images.isdisjoint(map(content_of, bag.files)):
                cases.add(bag.case)
        return [bag for bag in bags if bag.case not in cases]


def _most_typical(bags: Sequence[Bag]) -> str:
    """Return, of the commonest texts, the one with the best BLEU-4 against all the texts."""
    counts = Counter(bag.text for bag in bags)
    return max(
        (text for text, _ in counts.most_common(_CANDIDATES)),
        key=lambda text: sum(count * bleu4(other, text) for other, count in counts.items()),
    )
