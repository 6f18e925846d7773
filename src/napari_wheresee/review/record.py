"""A slide's review as one immutable value. Positions are level-0 pixels."""

import hashlib
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from enum import StrEnum
from operator import not_
from typing import Annotated, Any, Self

from pydantic import Field, FiniteFloat

from napari_wheresee.common.case_names import case_key
from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.geometry.regions import Region, all_of
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.review.controls import ControlPiece
from napari_wheresee.review.decisions import Decision, Spot, Subject
from napari_wheresee.review.ish_count import SignedIsh
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.decided import Rule
from napari_wheresee.scoring.slide.score_map import ScoreMap


class Controls(StrEnum):
    ADEQUATE = "adequate"
    INADEQUATE = "inadequate"
    NOT_ASSESSED = "not assessed"


@dataclass(frozen=True)
class Final:
    """The score that a person has chosen for the slide."""

    # None: it cannot be determined.
    score: str | None
    subject: Subject
    # For the lowest score: whether some cells stain all the same.
    ultralow: bool | None = None


@dataclass(frozen=True)
class Case:
    """All of it is optional. A study's table groups slides by their accession."""

    accession: str = ""
    block: str = ""
    antibody: str = ""
    fixation: str = ""
    ischaemia: Annotated[str, Field(exclude_if=not_)] = field(
        default="", metadata={"label": "Cold ischaemia", "annotation": str}
    )


@dataclass(frozen=True, kw_only=True)
class Signature:
    # None: it cannot be determined.
    score: str | None
    comment: str
    controls: Controls
    by: str
    at: datetime
    model_name: str
    model_hash: str
    # The slide's score from the machine's tiles alone, and with the decisions on tiles.
    machine_score: str | None
    reviewed_score: str | None
    reopened_at: datetime | None = None
    ultralow: bool | None = None
    # The warnings that were shown, and that it was signed in spite of.
    despite: tuple[str, ...] = ()
    # The share of tumour cells that stain: the reader's estimate, or else the count they signed.
    stained_percent: Annotated[float, Field(ge=0, le=100)] | None = None
    # Whether the machine's answers and the other readers' were hidden.
    blind: bool = False
    # Why it takes the place of an earlier signature.
    amendment_reason: str = ""


@dataclass(frozen=True, kw_only=True)
class CoreSignOff(Signature):
    # It belongs to whichever core holds this point, under any name.
    point: tuple[FiniteFloat, FiniteFloat]
    subject: Subject


@dataclass(frozen=True, kw_only=True)
class Choices:
    """All that a person has done, short of signing."""

    regions: tuple[Region, ...] = ()
    # Regions from another section, which do not count yet. None until any have been proposed.
    proposed: tuple[Region, ...] | None = None
    # Whether regions to include are set aside, so that all tissue counts but what is excluded.
    whole_slide: bool = False
    rule: Rule | None = None
    # Oldest first.
    decisions: tuple[Decision, ...] = ()
    corrections: Corrections = Corrections()  # noqa: RUF009  it is frozen
    control_pieces: tuple[ControlPiece, ...] = ()
    # Whether a person has said that no other piece of tissue is a control.
    no_control: bool = False
    # None follows the score of the tiles as reviewed.
    final: Final | None = None
    controls: Controls = Controls.NOT_ASSESSED
    comment: str = ""
    amendment_reason: str = ""
    # The reader's own estimate of the tumour cells that stain.
    percent: Annotated[float, Field(ge=0, le=100)] | None = None
    case: Case = Case()
    # The signatures on a microarray's cores, oldest first.
    core_sign_offs: tuple[CoreSignOff, ...] = ()
    # The `fingerprint` of the results that it started from, if they were scored elsewhere.
    started_from: str = ""


@dataclass(frozen=True, kw_only=True)
class SignOff(Signature):
    # The choices and results that were signed. Older files kept them only while they stood.
    review: "Review | None" = None


@dataclass(frozen=True, kw_only=True)
class Review(Choices):
    slide: SlideStamp
    # Empty for the slide's shared review.
    reader: str = ""
    spots: tuple[Spot, ...] = ()
    score_map: ScoreMap | None = None
    # One by another model or on another grid, which takes over once it is whole.
    next_map: ScoreMap | None = None
    # Every tile that has been listed, from number 1 on. It only grows.
    numbered: tuple[TileId, ...] = ()
    # Oldest first. Only the last can still stand.
    sign_offs: tuple[SignOff, ...] = ()
    # Oldest first. They come days after the stain is signed, and so are signed by themselves.
    ish_counts: tuple[SignedIsh, ...] = ()

    @property
    def bounds(self) -> Box:
        return Box(0, 0, self.slide.width, self.slide.height)

    @property
    def drawn_in_force(self) -> tuple[Region, ...]:
        """The regions, without those that are set aside."""
        if not (self.whole_slide and any(each.limits_score for each in self.regions)):
            return self.regions
        kept = tuple(each for each in self.regions if each.every_cell or not each.limits_score)
        if not any(each.limits_score for each in kept):
            return kept
        # Where every cell is tumour it stays so, while the rest of the slide counts too.
        return (*kept, *all_of(self.bounds))

    @property
    def array(self) -> Microarray | None:
        return self.score_map.array if self.score_map else None

    @property
    def signed(self) -> SignOff | None:
        return next((each for each in self.sign_offs[-1:] if not each.reopened_at), None)

    @property
    def ish(self) -> SignedIsh | None:
        return next((each for each in self.ish_counts[-1:] if each.count), None)

    @property
    def to_be_signed(self) -> Self:
        return replace(self, next_map=None, numbered=(), sign_offs=(), ish_counts=())

    @property
    def fingerprint(self) -> str:
        """Return a hash of all that `wheresee score` can be told about how to score the slide."""
        basis = self.score_map and self.score_map.basis
        told = basis, self.array, self.regions, self.rule, self.no_control, self.corrections.profile
        return hashlib.sha256(repr(told).encode(errors="replace")).hexdigest()[:16]

    def following(self, shared: "Review") -> Self:
        """Return a reader's review with the shared one's results, but none of its judgements."""
        own = replace(self, ish_counts=shared.ish_counts)
        if own.signed:
            return own
        if own.score_map is None:
            return own.with_results(replace(shared, spots=()))
        # Every reader must mean the same tissue by a core's name.
        is_behind = shared.array and shared.array != own.array
        return replace(own, score_map=shared.score_map, next_map=None) if is_behind else own

    def case_under_ish(self, case: Case) -> Case:
        """Return `case` with the accession and block that a standing ISH count was signed for."""
        if not self.ish:
            return case
        own = self.case
        return replace(
            case, accession=own.accession or case.accession, block=own.block or case.block
        )

    def in_case(self, accession: str, block: str) -> Self:
        """Return it with what a sheet says of its case, as far as it does not say otherwise."""
        own = self.case
        if not accession or case_key(own.accession) not in ("", case_key(accession)):
            return self
        case = replace(own, accession=own.accession or accession, block=own.block or block)
        return self if case == own else replace(self, case=case)

    def with_results(self, results: "Review") -> Self:
        """Return it with what it lacks taken from the results of `wheresee score --out`."""
        names = ("score_map", "spots", "regions", "whole_slide", "rule", "control_pieces")
        taken = {name: getattr(self, name) or getattr(results, name) for name in names}
        taken["no_control"] = self.no_control or results.no_control
        taken["started_from"] = self.started_from if self.score_map else results.fingerprint
        taken["case"] = results.case if self.case == Case() else self.case
        profile = self.corrections.profile or results.corrections.profile
        return replace(self, corrections=replace(self.corrections, profile=profile), **taken)


def fields_of(value: Choices | Signature, part: type[Choices | Signature]) -> dict[str, Any]:
    return {each.name: getattr(value, each.name) for each in fields(part)}


def now(exactly: bool = False) -> datetime:
    moment = datetime.now().astimezone()
    return moment if exactly else moment.replace(microsecond=0)
