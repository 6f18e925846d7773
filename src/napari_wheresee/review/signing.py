"""What is recorded when a person signs a slide or a core, and what may not change after."""

from dataclasses import dataclass
from typing import Any

from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError, join_names
from napari_wheresee.review.conclusion import Conclusion, percent_for
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls, CoreSignOff, Review, now
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import CoreResult, SlideResult


@dataclass(frozen=True)
class Judgement:
    """What a person says of a slide or a core."""

    # None: it cannot be determined.
    score: str | None
    ultralow: bool | None = None
    percent: float | None = None
    comment: str = ""
    amendment_reason: str = ""


def check_score(score: str | None, basis: Basis) -> None:
    if score not in (None, *basis.scores):
        raise WhereSeeError(f"{score} is not a score of {basis.marker}.")


def check_percent(percent: float | None) -> None:
    if not (percent is None or 0 <= percent <= 100):
        raise WhereSeeError("The percentage must be a number from 0 to 100.")


def score_at(percent: float | None, basis: Basis | None) -> str | None:
    """Return the score that a percentage leaves no choice about."""
    assay = basis and basis.assay
    return assay.score_at(percent / 100) if assay and percent is not None else None


def check_judgement(
    verdict: Judgement,
    by: str,
    controls: Controls,
    basis: Basis,
    seen: SlideResult,
    is_amendment: bool,
) -> dict[str, Any]:
    """Check a judgement and return a signature's fields. `seen` is the result that was in view."""
    if not by.strip():
        raise WhereSeeError("Type your name to sign off.")
    if is_amendment and not verdict.amendment_reason.strip():
        raise WhereSeeError("Type the reason for the amendment to sign off again.")
    check_score(verdict.score, basis)
    check_percent(verdict.percent)
    final = Conclusion.given(verdict.score, verdict.ultralow, controls, basis.assay)
    if final.score and (due := score_at(verdict.percent, basis)) not in (None, final.score):
        raise WhereSeeError(f"{verdict.percent:g}% is {due}, not {final.score}.")
    percent = percent_for(final, verdict.percent, seen)
    rule = final.score and basis.assay and basis.assay.rule_on_controls(final.score, percent)
    if rule and controls is Controls.NOT_ASSESSED:
        raise WhereSeeError(f"Say whether the controls were adequate. {rule}")
    return {
        "score": final.score,
        "ultralow": final.ultralow,
        "comment": verdict.comment.strip(),
        "amendment_reason": verdict.amendment_reason.strip() * is_amendment,
        "controls": controls,
        "by": by.strip(),
        "at": now(),
        "model_name": basis.model.name,
        "model_hash": basis.model_hash,
        "stained_percent": percent,
    }


def _facts(core: CoreResult) -> object:
    evidence = core.evidence
    return core.score, core.cells, evidence and (evidence.counted, evidence.areas)


def check_signed_cores(present: Findings, changed: Review) -> None:
    """Refuse whatever would change the result of a core that stays signed."""
    standing = {each for each in changed.core_sign_offs if not each.reopened_at}
    if not (present.review.array and standing):
        return

    def results(found: Findings) -> dict[CoreSignOff, CoreResult]:
        cores = found.review.array.present if found.review.array else ()
        return {
            s: found.result_of(c) for c in cores if (s := found.signed_core(c)) and s in standing
        }

    before, after = results(present), results(Findings(changed, "", present))
    if names := [
        was.name
        for signed, was in before.items()
        if not (later := after.get(signed)) or _facts(later) != _facts(was)
    ]:
        raise WhereSeeError(
            f"That would change what is signed off ({join_names(names)}). Press Amend on the Array "
            "page first."
        )
    if names := [
        was.name
        for signed, was in before.items()
        if was.case and case_key(after[signed].case or was.case) != case_key(was.case)
    ]:
        raise WhereSeeError(
            f"That would give what is signed off ({join_names(names)}) to other cases. If the "
            "cases are wrong, choose Grid > Forget the map first."
        )
