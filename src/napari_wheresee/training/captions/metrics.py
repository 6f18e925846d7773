"""BLEU-4, ROUGE-L and the subtype score of one caption, as the paper reports them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean


def plain_words(text: str) -> list[str]:
    """Return the words in lower case, taking punctuation for spaces."""
    return re.findall(r"[^\W_]+", text.lower())


# Reports repeat, and each pair is scored for its subtype as well as overall.
@lru_cache(maxsize=2**14)
def bleu4(reference: str, caption: str) -> float:
    """Return the BLEU-4 of one sentence, without smoothing."""
    wanted, given = plain_words(reference), plain_words(caption)
    precisions = [_share_found(_grams(given, n), _grams(wanted, n)) for n in (1, 2, 3, 4)]
    if not all(precisions):
        return 0.0
    return math.exp(min(0, 1 - len(wanted) / len(given))) * math.prod(precisions) ** 0.25


@lru_cache(maxsize=2**14)
def rouge_l(reference: str, caption: str) -> float:
    """Return the F1 score of the longest common subsequence."""
    wanted, given = plain_words(reference), plain_words(caption)
    lengths = [0] * (len(given) + 1)
    for word in wanted:
        above, lengths = lengths, [0]
        for place, other in enumerate(given):
            lengths.append(
                above[place] + 1 if word == other else max(above[place + 1], lengths[place])
            )
    return 2 * lengths[-1] / max(1, len(wanted) + len(given))


def subtype_score(subtype: str, caption: str) -> float:
    """Return the mean of the shares of the subtype's words, and word pairs, in the caption."""
    name, given = plain_words(subtype), plain_words(caption)
    sizes = (1, 2) if len(name) > 1 else (1,)
    return fmean(_share_found(Counter(set(_grams(name, n))), _grams(given, n)) for n in sizes)


def _grams(words: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(words[start:] for start in range(n)), strict=False))


def _share_found(sought: Counter[tuple[str, ...]], within: Counter[tuple[str, ...]]) -> float:
    return (sought & within).total() / max(1, sought.total())
