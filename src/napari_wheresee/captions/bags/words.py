"""Report text as word numbers and back, and the rule against repetition."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

# One token starts a caption, ends it and pads it.
BOUNDARY = 0

_WORD = re.compile(r"[<>≤≥]?(?:\d+[.,](?=\d))?\w+(?:[-'’/&]\w+)*[+%]*|[.,;:()]")  # noqa: RUF001
_STOPS = (".", ",", ";", ":")


def words_of(text: str) -> list[str]:
    """Split a text into words and punctuation, so that a caption reads as a report in phrases."""
    words = _WORD.findall(text)
    return words if words[-1:] == ["."] else [*words, "."]


def _triples(words: Sequence[str]) -> Counter[str]:
    return Counter(" ".join(words[start : start + 3]) for start in range(len(words) - 2))


class Words(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Each in its commonest spelling.
    vocabulary: tuple[str, ...] = Field(min_length=2, max_length=200_000)
    longest: int = Field(ge=1, le=5000)
    # Runs of three words that one training caption repeats, and how often. Others may stand once.
    repeats: dict[str, int] = {}

    @classmethod
    def learnt_from(cls, texts: Iterable[str]) -> Self:
        captions = [words_of(text) for text in texts]
        spellings = Counter(word for caption in captions for word in caption)
        for word in spellings:
            # A capital that may only start a sentence yields to any other spelling.
            spellings[word] *= not word.istitle()
        commonest = {word.lower(): word for word, _ in reversed(spellings.most_common())}
        repeats: Counter[str] = Counter()
        for caption in captions:
            repeats |= _triples([commonest[word.lower()] for word in caption])
        return cls(
            vocabulary=("", *sorted(commonest.values())),
            longest=max(map(len, captions)),
            repeats={run: count for run, count in sorted(repeats.items()) if count > 1},
        )

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word.lower(): number for number, word in enumerate(self.vocabulary)}

    def encode(self, text: str) -> list[int]:
        return [self._numbers[word.lower()] for word in words_of(text)] + [BOUNDARY]

    def repeating(self, tokens: Sequence[int]) -> Iterator[int]:
        """Yield the next words that would repeat a run more often than any training caption."""
        after = Counter(
            tokens[start + 2]
            for start in range(len(tokens) - 2)
            if tokens[start : start + 2] == tokens[-2:]
        )
        for token, count in after.items():
            run = " ".join(self.vocabulary[each] for each in (*tokens[-2:], token))
            if count >= self.repeats.get(run, 1):
                yield token

    def phrases(self, tokens: Sequence[int]) -> Iterator[tuple[str, slice]]:
        """Yield the text up to each punctuation mark, with its slice of the tokens."""
        words, start = [self.vocabulary[token] for token in tokens], 0
        for end, word in enumerate(words, 1):
            following = words[end] if end < len(words) else None
            if following is None or (word in _STOPS and following not in (*_STOPS, ")")):
                text = re.sub(r" (?=[.,;:)])|(?<=\() ", "", " ".join(words[start:end]))
                if start == 0 or words[start - 1] == ".":
                    text = text[0].upper() + text[1:] if words[start].islower() else text
                yield text, slice(start, end)
                start = end
