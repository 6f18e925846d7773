"""A caption as phrases, each with the evidence that it was written from. Needs no torch."""

from collections.abc import Iterable
from dataclasses import dataclass

# Of the highest weight.
_FAIR_SHARE = 1 / 3


@dataclass(frozen=True)
class Phrase:
    text: str
    # One weight for each glimpse, or each part of a patch. They sum to 1.
    attention: tuple[float, ...]

    @property
    def attended(self) -> list[int]:
        """The places that had a fair share of its attention."""
        least = _FAIR_SHARE * max(self.attention)
        return [index for index, weight in enumerate(self.attention) if weight >= least]


def text_of(phrases: Iterable[Phrase]) -> str:
    return " ".join(phrase.text for phrase in phrases)
