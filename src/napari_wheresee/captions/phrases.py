"""A caption as phrases, each with the evidence that it was written from. Needs no torch."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Phrase:
    text: str
    # One weight for each glimpse, or each part of a patch. They sum to 1.
    attention: tuple[float, ...]
    # For a tile: the glimpses that it lights up, counted from 0.
    attended: tuple[int, ...] = ()


def text_of(phrases: Iterable[Phrase]) -> str:
    return " ".join(phrase.text for phrase in phrases)
