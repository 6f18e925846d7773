"""What another program's classes and names mean for scoring."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import NamedTuple

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange.annotations import Annotation
from napari_wheresee.files import folded


class Use(StrEnum):
    INCLUDE = "include"
    EXCLUDE = "exclude"
    # It neither adds nor takes away.
    IGNORE = "ignore"


class Meaning(IntEnum):
    """Of the first four, only the first that a file has is scored."""

    TUMOUR = 0
    OUTLINE = 1
    OTHER_TISSUE = 2
    CORE = 3
    NOTHING = 4
    EVERY_CELL = 5
    LEFT_OUT = 6


class Taken(NamedTuple):
    # The class, layer or name that decided.
    label: str
    use: Use
    every_cell: bool


# What a person has said of some labels.
Uses = Mapping[str, Use]

_NO_CLASS, _CORE, _NEGATIVE = "(no class)", "TMA core", "(negative pen)"
_WORDS = {Use.INCLUDE: "scored", Use.EXCLUDE: "excluded", Use.IGNORE: "not used"}
_MOST_NAMED, _LONGEST_LABEL = 8, 200

_NOT_INVASIVE = r"[dl]?cis|in ?situ|intraductal|controls?|ctrls?|art[ei]facts?"
_OTHER = (
    r"stroma\w*|necro\w+|normal|benign|immune|lymphocyt\w+|fat|adipose|muscle|background|folds?"
)
_NO = r"(?:non|not|no|pre|without)"
_TUMOUR = re.compile(
    r"\b(?:tumou?r\w*|tumeurs?|\w*carcinomas?|cancers?|\w*invasive|malignant|i[dl]c)\b"
)
_LEFT_OUT = re.compile(rf"\b(?:exclu(?:de|ded|sions?)|ignored?|{_NO} ?invasive)\b")
# Such as "no DCIS", which says nothing against the region.
_ASIDE = re.compile(
    rf"\b(?:no|not|without|with|and|excluding|except) (?:{_NOT_INVASIVE}|{_OTHER})\b"
)
_EXCLUDED_ASIDE = re.compile(rf"\b(?:{_NOT_INVASIVE}|{_OTHER}) excluded\b")
_NO_TUMOUR = re.compile(
    rf"\b(?:{_OTHER}|(?:{_NO}|peri) ?(?:tumou?r\w*|cancer\w*|malignant)|tumou?r free)\b"
)


def checked_uses(said: Mapping[str, str]) -> Uses:
    for label, use in said.items():
        if use.lower() not in tuple(Use):
            raise WhereSeeError(f"Give {label}=include, {label}=exclude or {label}=ignore.")
    return {label: Use(use.lower()) for label, use in said.items()}


def taken_for(annotations: Sequence[Annotation], said: Uses) -> list[Taken]:
    """What a person has `said` of one label leaves the others as they were."""
    meanings, by_label = [*map(_meaning_of, annotations)], {folded(k): v for k, v in said.items()}
    scored = min(Meaning.CORE, *(meaning for _, meaning in meanings))
    usual = {scored: Use.INCLUDE, Meaning.EVERY_CELL: Use.INCLUDE, Meaning.LEFT_OUT: Use.EXCLUDE}
    found = []
    for each, (label, meaning) in zip(annotations, meanings, strict=True):
        # A hole that was drawn with the negative pen stays one, whatever its layer is taken for.
        labels = (label,) if each.negative else (label, *_labels(each))
        own = (by_label[key] for key in map(folded, labels) if key in by_label)
        found.append(
            Taken(label, next(own, usual.get(meaning, Use.IGNORE)), meaning is Meaning.EVERY_CELL)
        )
    return found


def remarks(annotations: Sequence[Annotation], taken: Sequence[Taken], said: Uses) -> Iterator[str]:
    kinds = dict.fromkeys((each.use, each.label) for each in taken)
    meanings = [*map(_meaning_of, annotations)]
    is_plain = len(kinds) == 1 and meanings[0][1] <= Meaning.OUTLINE and taken[0].use is Use.INCLUDE
    if not (is_plain or all(each.is_own for each in annotations)):
        listed = {use: [label for own, label in kinds if own is use] for use in Use}
        parts = (f"{_WORDS[use]}: {_some(labels)}" for use, labels in listed.items() if labels)
        yield f"Of the region file's classes, these are {'; '.join(parts)}."
    disputed = {
        f"{label} (also {tumour})"
        for each, (label, meaning), own in zip(annotations, meanings, taken, strict=True)
        if meaning is Meaning.LEFT_OUT
        and own.use is Use.EXCLUDE
        and not (each.negative or each.is_own)
        for tumour in _labels(each)
        if _said_by(tumour) is Meaning.TUMOUR
    }
    if disputed:
        yield f"Name and class disagree, and these were excluded: {_some(sorted(disputed))}."
    if all(each.use is Use.IGNORE for each in taken):
        yield "No region is used, so all of the slide is scored."
    known = {
        folded(x)
        for a, own in zip(annotations, taken, strict=True)
        for x in (own.label, *_labels(a))
    }
    if unknown := [label for label in said if folded(label) not in known]:
        yield f"The region file has no class {_some(unknown)}."


def _some(labels: Sequence[str]) -> str:
    more = f" and {len(labels) - _MOST_NAMED} more" * (len(labels) > _MOST_NAMED)
    return ", ".join(labels[:_MOST_NAMED]) + more


def _labels(annotation: Annotation) -> list[str]:
    return [each for each in (annotation.kind, *annotation.groups, annotation.name) if each]


def _meaning_of(annotation: Annotation) -> tuple[str, Meaning]:
    """With the label that decided. Any label can leave it out, and else the first decides."""
    kind, labels = annotation.kind, _labels(annotation)
    if annotation.negative or annotation.core:
        return (_NEGATIVE, Meaning.LEFT_OUT) if annotation.negative else (_CORE, Meaning.CORE)
    if annotation.is_own:
        meaning = _said_by(kind)
        return kind, meaning if meaning >= Meaning.EVERY_CELL else Meaning.OUTLINE
    meanings = {label: _said_by(label) for label in labels}
    for label, meaning in meanings.items():
        if meaning is Meaning.LEFT_OUT:
            return label, meaning
    # QuPath measures nothing in a class that ends so. Its Region* is a plain outline.
    if kind.endswith("*") and meanings[kind] is not Meaning.EVERY_CELL:
        return kind, Meaning.OUTLINE if kind == "Region*" else Meaning.NOTHING
    telling = (each for each in meanings.items() if each[1] is not Meaning.OUTLINE)
    return next(telling, (kind or _NO_CLASS, Meaning.OUTLINE))


@lru_cache(maxsize=4096)
def _said_by(label: str) -> Meaning:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", label[:_LONGEST_LABEL])
    words = _ASIDE.sub(" ", " ".join(re.findall(r"[^\W\d_]+", folded(spaced))))
    if _TUMOUR.search(words):
        words = _EXCLUDED_ASIDE.sub(" ", words)
    if _LEFT_OUT.search(words) or (
        re.search(rf"\b(?:{_NOT_INVASIVE})\b", words) and "invasive" not in words
    ):
        return Meaning.LEFT_OUT
    if "every cell" in words:
        return Meaning.EVERY_CELL
    if _NO_TUMOUR.search(words):
        return Meaning.OTHER_TISSUE
    return Meaning.TUMOUR if _TUMOUR.search(words) else Meaning.OUTLINE
