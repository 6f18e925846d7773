"""Why there is no score. A reason is stored and compared by its code, and shown as a sentence."""

import re
from enum import Enum, StrEnum
from typing import Any, Self

from pydantic_core import core_schema


class Kind(StrEnum):
    # There is nothing here to score.
    NOT_APPLICABLE = "not_applicable"
    # There is, but any score might be wrong.
    REFUSED = "refused"
    # The work could not be done.
    FAILED = "failed"


_NOTHING, _REFUSED, _FAILED = Kind


class Code(Enum):
    """A reason's code. Its name, in lower case, is stored and printed. The wording may change."""

    NO_TISSUE = _NOTHING, "There is too little tissue here to score."
    MARKED = _NOTHING, "There is no tissue here, only a pen mark or a black unscanned area."
    NO_TUMOUR = _NOTHING, "No tumour found: none of the {} cells here look like tumour."
    OUTSIDE = _NOTHING, "The tile lies outside the image."
    TOO_SMALL = _NOTHING, "The part of the image in this tile is smaller than one glimpse."
    OUTSIDE_REGIONS = _NOTHING, "The tile lies outside the regions."
    NOTHING_LEFT = _NOTHING, "The regions leave nothing of this slide to score."
    NOTHING_SCORED = _NOTHING, "Nothing has been scored yet."
    ALL_EXCLUDED = _NOTHING, "Every scored tile has been excluded."

    MICROARRAY = _NOTHING, "A microarray has no score of its own; each core has one."
    NO_CORES = _NOTHING, "No cores of a microarray were found on this slide."
    CORE_MISSING = _NOTHING, "This core is missing."
    NOT_BRIGHTFIELD = _REFUSED, "No score can be given: {}."
    UNKNOWN_PIXEL_SIZE = (
        _REFUSED,
        "The file does not state its pixel size; give it in µm per pixel (--mpp).",
    )
    TOO_COARSE = (
        _REFUSED,
        "At {} µm per pixel the image is too coarse to judge single cells; the limit is {}.",
    )
    EOSIN = _REFUSED, "This looks like H&E, not immunohistochemistry with DAB."
    RED_CHROMOGEN = _REFUSED, "The chromogen is red, not DAB, and only brown can be scored."
    EXCHANGED = _REFUSED, "Red and blue seem to be exchanged in this image (BGR for RGB)."
    BLURRED = _REFUSED, "The tissue is too blurred to judge its membranes."
    NUCLEI_BLURRED = _REFUSED, "The tissue is too blurred to count its nuclei."
    OFF_TARGET = _REFUSED, "The brown staining here is not on cell membranes."
    NOT_NUCLEAR = (
        _REFUSED,
        "The brown here is in membranes or cytoplasm, where {} stains nuclei; check the assay.",
    )
    TOO_PALE = _REFUSED, "The pattern suggests 3+, but the staining is too pale to bear that out."
    DIVIDED = _REFUSED, "The glimpses point to scores two or more grades apart."
    READERS_DISAGREE = _REFUSED, "The two readers disagree: the agent reads {}, and the count {}."
    CONTROL_QUESTION = _REFUSED, "Is a separate piece of tissue a control? {}"
    MOSTLY_UNSCORED = _REFUSED, "{} of the {} could not be scored. {}"

    DAMAGED = _FAILED, "Cannot read {}: its tile at {}, {} is damaged."
    UNFINISHED = _FAILED, "Only {} of {} tiles have been scored."
    # A stored sentence that has no code of its own.
    OTHER = _FAILED, "{}"

    def __call__(self, *details: object) -> "Reason":
        return Reason(self, *details)


# Tiles with these are left out of a slide's list.
EMPTY = (Code.NO_TISSUE, Code.MARKED, Code.TOO_SMALL)


class Reason(str):
    """A reason's sentence, which callers can use as any string, with its code attached."""

    code: Code
    details: tuple[str, ...]

    def __new__(cls, code: Code, *details: object) -> Self:
        reason = super().__new__(cls, code.value[1].format(*details))
        reason.code, reason.details = code, tuple(map(str, details))
        return reason

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_stored, (self._to_stored(),)

    @property
    def kind(self) -> Kind:
        return Kind(self.code.value[0])

    def _to_stored(self) -> dict[str, Any]:
        # A file's name can hold bytes that are no characters.
        details = [each.encode(errors="replace").decode() for each in self.details]
        return {"code": self.code.name.lower(), "details": details}

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        written = core_schema.plain_serializer_function_ser_schema(cls._to_stored)
        return core_schema.no_info_plain_validator_function(_from_stored, serialization=written)


# As version 1 of the review stored them. These never change.
_STORED_SENTENCES = {
    Code.NO_TISSUE: r"There is too little tissue here to score\.",
    Code.OUTSIDE: r"The tile lies outside the image\.",
    Code.TOO_SMALL: r"The part of the image in this tile is smaller than one glimpse\.",
    Code.OUTSIDE_REGIONS: r"The tile lies outside the regions\.",
    Code.NOT_BRIGHTFIELD: r"No score can be given: (.*)\.",
    Code.UNKNOWN_PIXEL_SIZE: r"The file does not state its pixel size.*",
    Code.TOO_COARSE: r"At (\S+) µm per pixel the image is too coarse .* is (\S+)\.",
    Code.EOSIN: r"This looks like H&E.*",
    Code.BLURRED: r"The tissue is too blurred.*",
    Code.OFF_TARGET: r"The brown staining here is not on.*",
    Code.TOO_PALE: r"The pattern suggests 3\+.*",
    Code.DIVIDED: r"The glimpses point to scores.*",
    Code.DAMAGED: r"Cannot read (.*): its tile at (\S+), (\S+) is damaged\.",
}


def _from_stored(stored: Any) -> Reason:
    if isinstance(stored, Reason):
        return stored
    if isinstance(stored, str):
        for code, pattern in _STORED_SENTENCES.items():
            if found := re.fullmatch(pattern, stored, re.DOTALL):
                return code(*found.groups())
        return Code.OTHER(stored)
    try:
        return Code[stored["code"].upper()](*stored["details"])
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError("it is no reason that this release knows") from error
