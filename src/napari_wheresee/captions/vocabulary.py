"""Sentences as word numbers, and back."""

import re
from collections.abc import Iterable, Sequence

# One token starts a caption, ends it and pads it.
BOUNDARY = 0


def _words(text: str) -> list[str]:
    return re.findall(r"[\w+-]+|[.,;]", text)


def vocabulary_of(texts: Iterable[str]) -> tuple[str, ...]:
    return ("", *sorted({word for text in texts for word in _words(text)}))


def encode(text: str, vocabulary: Sequence[str]) -> list[int]:
    return [vocabulary.index(word) for word in _words(text)] + [BOUNDARY]


def decode(tokens: Iterable[int], vocabulary: Sequence[str]) -> str:
    return re.sub(r" (?=[.,;])", "", " ".join(vocabulary[token] for token in tokens))
