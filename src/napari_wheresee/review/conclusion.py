"""The slide's result as it is reported: a person's once it is signed, and the count's till then."""

from dataclasses import dataclass, replace
from typing import Self

from napari_wheresee.assays import Assay
from napari_wheresee.review.record import Controls, Signature
from napari_wheresee.scoring.decision.summary import Summary, as_recorded
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.scoring.results.wording import score_name

INDETERMINATE = "indeterminate"
_SETTLED = (Caution.CONTROL_QUESTION, Caution.MAY_BE_ULTRALOW)


@dataclass(frozen=True)
class Conclusion:
    score: str | None
    ultralow: bool | None
    assay: Assay | None

    @classmethod
    def given(
        cls, score: str | None, ultralow: bool | None, controls: Controls, assay: Assay | None
    ) -> Self:
        """Return the conclusion, which has no score if the controls failed."""
        if controls is Controls.INADEQUATE:
            return cls(None, None, assay)
        return cls(score, ultralow, assay)

    @classmethod
    def signed_as(cls, signature: Signature, assay: Assay | None) -> Self:
        return cls.given(signature.score, signature.ultralow, signature.controls, assay)

    @classmethod
    def choices(cls, classes: tuple[str, ...], assay: Assay | None) -> list[Self]:
        lowest = (False, True) if assay and assay.ultralow_name else (None,)
        return [
            *(cls(score, each, assay) for score in classes[:1] for each in lowest),
            *(cls(score, None, assay) for score in (*classes[1:], None)),
        ]

    @property
    def name(self) -> str:
        return score_name(self.score, self.ultralow, self.assay) or INDETERMINATE

    @property
    def category(self) -> str | None:
        assay, score = self.assay, self.score
        return assay.category(score) if assay and score and score in assay.scores else None

    @property
    def comment(self) -> str | None:
        return self.assay.comment(self.score, self.ultralow) if self.assay and self.score else None


def as_signed(result: Summary, signed: Signature, basis: Basis, is_reviewed: bool) -> Summary:
    """Return the result with the score that was shown at signing, whatever is decided now."""
    result = as_recorded(
        result, signed.reviewed_score if is_reviewed else signed.machine_score, basis
    )
    if not (is_reviewed and result.score and result.score == signed.score):
        return result
    # The signature has settled what the machine left open.
    category = basis.assay.category(result.score) if basis.assay else None
    warnings = tuple(each for each in result.warnings if each.code not in _SETTLED)
    return replace(
        result, plausible=(result.score,), category=category, to_settle=None, warnings=warnings
    )


def percent_for(final: Conclusion, own: float | None, counted: SlideResult) -> float | None:
    """Return the reader's own percentage, or else the count's if that bears out the result."""
    if final.score is None or own is not None:
        return own if final.score else None
    return counted.cells.percent if counted.cells and counted.score == final.score else None
