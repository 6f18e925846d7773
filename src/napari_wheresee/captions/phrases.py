"""A caption as phrases, each with the evidence that it was written from. Needs no torch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# A glimpse is lit if it has this share of the highest weight.
_FAIR_SHARE = 1 / 3


@dataclass(frozen=True)
class Phrase:
    text: str
    # One weight for each glimpse, or each part of a patch. They sum to 1.
    attention: tuple[float, ...]
    # For a tile: the glimpses that it lights up, counted from 0.
    attended: tuple[int, ...] = ()


def lit_by(attention: Sequence[float]) -> tuple[int, ...]:
    return tuple(n for n, weight in enumerate(attention) if weight >= _FAIR_SHARE * max(attention))


def text_of(phrases: Iterable[Phrase]) -> str:
    return " ".join(phrase.text for phrase in phrases)
