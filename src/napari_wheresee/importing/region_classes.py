"""What another program's classes and names mean for scoring."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import NamedTuple

from napari_wheresee.common.errors import WhereSeeError, join_names
from napari_wheresee.common.files import fold_name
from napari_wheresee.exporting.region_labels import class_labelled
from napari_wheresee.geometry.regions import SCORED_TILE, Area, RegionClass
from napari_wheresee.importing.annotations import Annotation
from napari_wheresee.importing.insets import find_insets


class Use(StrEnum):
    INCLUDE = "include"
    EXCLUDE = "exclude"
    # It neither adds nor takes away.
    IGNORE = "ignore"


class Meaning(IntEnum):
    """What a label says of a region. Of the first four, the earliest that a file has is scored."""

    TUMOUR = 0
    OUTLINE = 1
    OTHER_TISSUE = 2
    CORE = 3
    NOTHING = 4
    # It is never scored, but it is other tissue all the same.
    UNMEASURED_TISSUE = 5
    UNKNOWN = 6
    EVERY_CELL = 7
    LEFT_OUT = 8
    CLONE = 9


class Taken(NamedTuple):
    # The class, layer or name that decided.
    label: str
    # It is None until a person has said what the label is.
    use: Use | None
    every_cell: bool
    shape: Area
    kind: RegionClass | None


# What a person has said of some labels.
Uses = Mapping[str, Use]

_NO_CLASS, _CORE, _NEGATIVE = "(no class)", "TMA core", "(negative pen)"
_WORDS = {Use.INCLUDE: "scored", Use.EXCLUDE: "excluded", Use.IGNORE: "not used"}
_LONGEST_LABEL = 200
# Either may outline the tumour, so other tissue beside them is not what is to be scored.
_RANKED_AS = {Meaning.UNKNOWN: Meaning.OUTLINE, Meaning.EVERY_CELL: Meaning.OUTLINE}
_WHEN_INSIDE = {
    Meaning.OTHER_TISSUE: Use.EXCLUDE,
    Meaning.UNMEASURED_TISSUE: Use.EXCLUDE,
    Meaning.UNKNOWN: None,
}

_IN_SITU, _CONTROL, _ARTEFACT = "[dl]?cis|in ?situ|intraductal", "controls?|ctrls?", "art[ei]facts?"
_NOT_INVASIVE = f"{_IN_SITU}|{_CONTROL}|{_ARTEFACT}"
_NAMED = {
    RegionClass.CONTROL: _CONTROL,
    RegionClass.IN_SITU: _IN_SITU,
    RegionClass.ARTEFACT: f"{_ARTEFACT}|folds?",
    RegionClass.NORMAL: "normal|benign|healthy",
}
_OTHER = (
    r"stroma\w*|necro\w+|normal|benign|healthy|immune|lymphocyt\w+|fat|adipose|muscle|background"
    r"|folds?"
)
# These are the words of the drawing tools' own names, which say nothing of the tissue.
_PLAIN = re.compile(
    r"\b(?:(?:annotation|region|roi|area|outline|layer|group|shape|object|tile|polygon|rectangle"
    r"|square|ellipse|circle|spline)s?|freehand|brush|wand|path|new|default|untitled|unnamed"
    r"|unclassified|none|null|of interest)\b"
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
    rf"\b(?:{_OTHER}|(?:{_NO}|peri) ?(?:tumou?r\w*|cancer\w*|malignant|neoplastic)|tumou?r free)\b"
)


def check_uses(said: Mapping[str, str]) -> Uses:
    for label, use in said.items():
        if use.lower() not in tuple(Use):
            raise WhereSeeError(f"Give {label}=include, {label}=exclude or {label}=ignore.")
    return {label: Use(use.lower()) for label, use in said.items()}


def taken_for(annotations: Sequence[Annotation], said: Uses) -> list[Taken]:
    """Return how each annotation is used. What was `said` of one label changes no other."""
    meanings = [*map(_meaning_of, annotations)]
    by_label = {fold_name(label): use for label, use in said.items()}
    scored = min(Meaning.CORE, *(_RANKED_AS.get(meaning, meaning) for _, meaning in meanings))
    usual: dict[Meaning, Use | None] = {scored: Use.INCLUDE, Meaning.EVERY_CELL: Use.INCLUDE}
    usual |= {Meaning.LEFT_OUT: Use.EXCLUDE, Meaning.CLONE: Use.INCLUDE}
    usual[Meaning.UNKNOWN] = Use.IGNORE if scored is Meaning.TUMOUR else None
    found, unused = [], {}
    for at, (each, (label, meaning)) in enumerate(zip(annotations, meanings, strict=True)):
        # A hole that was drawn with the negative pen stays one, whatever its layer is taken for.
        labels = (label,) if each.negative else (label, *_labels(each))
        own = next((by_label[key] for key in map(fold_name, labels) if key in by_label), None)
        use = own or usual.get(meaning, Use.IGNORE)
        found.append(
            Taken(label, use, meaning is Meaning.EVERY_CELL, each.shape, _class_of(label, meaning))
        )
        if use is Use.IGNORE and not own and meaning in _WHEN_INSIDE:
            unused[at] = _WHEN_INSIDE[meaning]
    included = [each.shape for each in found if each.use is Use.INCLUDE]
    insets = find_insets([found[at].shape for at in unused], included)
    for (at, use), inset in zip(unused.items(), insets, strict=True):
        if not inset.is_empty:
            found[at] = found[at]._replace(use=use, shape=inset)
    return found


def _class_of(label: str, meaning: Meaning) -> RegionClass | None:
    """Return the class that the label names, whatever its regions are used for."""
    if own := class_labelled(label):
        return own
    if meaning is Meaning.TUMOUR:
        return RegionClass.INVASIVE
    words = _words_of(label)
    return next(
        (kind for kind, named in _NAMED.items() if re.search(rf"\b(?:{named})\b", words)), None
    )


def own_name(annotation: Annotation) -> str:
    """Return its name, unless a drawing tool gave that, or else a class of another program."""
    if annotation.is_scored_tile:
        return SCORED_TILE
    if annotation.name and _interpret(annotation.name) is not Meaning.OUTLINE:
        return annotation.name
    return "" if class_labelled(annotation.kind) else annotation.kind or annotation.name


def check_answered(taken: Sequence[Taken], slide_name: str) -> None:
    """Refuse regions whose use only a person can tell."""
    if unknown := _list_unanswered(taken):
        raise WhereSeeError(
            f"Cannot score {slide_name}: WhereSee does not know what these classes of its regions "
            f"are: {join_names(unknown)}. Give each a use, as in --region-class "
            f'"{unknown[0]}=USE", where USE is include, exclude or ignore. In Python, give '
            "`classes` to read_regions or `region_classes` to score_cohort."
        )


def _list_unanswered(taken: Sequence[Taken]) -> list[str]:
    return [*dict.fromkeys(each.label for each in taken if each.use is None)]


def remarks(annotations: Sequence[Annotation], taken: Sequence[Taken], said: Uses) -> Iterator[str]:
    if unanswered := _list_unanswered(taken):
        yield (
            f"WhereSee does not know what these classes are: {join_names(unanswered)}. Their "
            "regions do not count until you choose a class for each on the Slide page."
        )
    kinds = dict.fromkeys((each.use, each.label) for each in taken if each.use)
    meanings = [*map(_meaning_of, annotations)]
    is_plain = len(kinds) == 1 and meanings[0][1] <= Meaning.OUTLINE and taken[0].use is Use.INCLUDE
    if kinds and not (is_plain or all(each.is_own for each in annotations)):
        listed = {use: [label for own, label in kinds if own is use] for use in Use}
        parts = (f"{_WORDS[use]}: {join_names(labels)}" for use, labels in listed.items() if labels)
        yield f"Of the region file's classes, these are {'; '.join(parts)}."
    disputed = {
        f"{label} (also {tumour})"
        for each, (label, meaning), own in zip(annotations, meanings, taken, strict=True)
        if meaning is Meaning.LEFT_OUT
        and own.use is Use.EXCLUDE
        and not (each.negative or each.is_own)
        for tumour in _labels(each)
        if _interpret(tumour) is Meaning.TUMOUR
    }
    if disputed:
        yield f"Name and class disagree, and these were excluded: {join_names(sorted(disputed))}."
    if all(each.use is Use.IGNORE for each in taken):
        yield "No region is used, so all of the slide is scored."
    known = {
        fold_name(x)
        for a, own in zip(annotations, taken, strict=True)
        for x in (own.label, *_labels(a))
    }
    if unknown := [label for label in said if fold_name(label) not in known]:
        yield f"The region file has no class {join_names(unknown)}."


def _labels(annotation: Annotation) -> list[str]:
    return [each for each in (annotation.kind, *annotation.groups, annotation.name) if each]


def _meaning_of(annotation: Annotation) -> tuple[str, Meaning]:
    """Return the deciding label and its meaning: any that excludes, or else the first known."""
    kind, labels = annotation.kind, _labels(annotation)
    if annotation.negative or annotation.core:
        return (_NEGATIVE, Meaning.LEFT_OUT) if annotation.negative else (_CORE, Meaning.CORE)
    if annotation.is_own:
        meaning = _interpret(kind)
        return kind, meaning if meaning >= Meaning.EVERY_CELL else Meaning.OUTLINE
    meanings = {label: _interpret(label) for label in labels}
    for label, meaning in meanings.items():
        if meaning is Meaning.LEFT_OUT:
            return label, meaning
    # QuPath measures nothing in a class that ends so. Its Region* is a plain outline.
    if kind.endswith("*") and meanings[kind] is not Meaning.EVERY_CELL:
        if meanings[kind] is Meaning.OTHER_TISSUE:
            return kind, Meaning.UNMEASURED_TISSUE
        return kind, Meaning.OUTLINE if kind == "Region*" else Meaning.NOTHING
    telling = [each for each in meanings.items() if each[1] is not Meaning.OUTLINE]
    plain = (kind or _NO_CLASS, Meaning.OUTLINE)
    return min(telling, key=lambda each: each[1] is Meaning.UNKNOWN, default=plain)


@lru_cache(maxsize=4096)
def _words_of(label: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", label[:_LONGEST_LABEL])
    return _ASIDE.sub(" ", " ".join(re.findall(r"[^\W\d_]+", fold_name(spaced))))


@lru_cache(maxsize=4096)
def _interpret(label: str) -> Meaning:
    if own := class_labelled(label[:_LONGEST_LABEL]):
        counted = Meaning.CLONE if own is RegionClass.CLONE else Meaning.TUMOUR
        return counted if own.counts else Meaning.LEFT_OUT
    words = _words_of(label)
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
    if _TUMOUR.search(words):
        return Meaning.TUMOUR
    return Meaning.UNKNOWN if _PLAIN.sub("", words).strip() else Meaning.OUTLINE
