"""The sign-off form, signing and amending."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.microarray.cores import Core
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.control_log import log_controls
from napari_wheresee.review.decisions import Subject
from napari_wheresee.review.editor.region_commands import RegionCommands
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.history import Command, History
from napari_wheresee.review.ish_count import IshCount, SignedIsh
from napari_wheresee.review.record import (
    Case,
    Controls,
    CoreSignOff,
    Final,
    Review,
    Signature,
    SignOff,
    now,
)
from napari_wheresee.review.reviewer import remember_reviewer, reviewer
from napari_wheresee.review.signing import (
    Judgement,
    check_judgement,
    check_percent,
    check_score,
    score_at,
)
from napari_wheresee.review.to_do import questions_before_signing
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.scoring.results.reasons import Code

log = logging.getLogger(__name__)


class SigningCommands(RegionCommands):
    def set_final(self, score: str | None, ultralow: bool | None = None) -> None:
        basis = self._basis()
        check_score(score, basis)
        name = Conclusion(score, ultralow, basis.assay).name
        command = Command(f"Set the final result to {name}")
        percent = self.review.percent
        percent = percent if score_at(percent, basis) in (None, score) else None
        self._edit(command, final=Final(score, Subject.of(basis), ultralow), percent=percent)

    def set_percent(self, percent: float | None) -> None:
        """Set the reader's own percentage. For a nuclear marker it decides the final result."""
        check_percent(percent)
        final, basis = self.review.final, self.findings.basis
        if score := score_at(percent, basis):
            final = Final(score, Subject.of(self._basis()))
        elif score_at(self.review.percent, basis):
            final = None
        self._edit(Command("Edit your percentage"), percent=percent, final=final)

    def set_case(self, case: Case) -> None:
        if self.review.case_under_ish(case) != case:
            raise WhereSeeError(
                "ISH is signed for this case and block. Withdraw it to change them."
            )
        self._edit(Command("Edit the case's details"), case=case)

    def set_controls(self, controls: Controls) -> None:
        self._edit(Command(f"Mark the controls as {controls}"), controls=controls)

    def set_comment(self, comment: str) -> None:
        self._edit(Command("Edit the comment"), comment=comment.strip())

    def set_amendment_reason(self, reason: str) -> None:
        self._edit(Command("Edit the reason for amending"), amendment_reason=reason.strip())

    @property
    def _as_filled_in(self) -> Judgement:
        final, review = self.findings.conclusion, self.review
        return Judgement(
            final.score, final.ultralow, review.percent, review.comment, review.amendment_reason
        )

    def check_form(self, by: str) -> None:
        """Raise what `sign_off` would, before anybody is asked to sign in spite of warnings."""
        self.follow_controls()
        review, seen = self.review, self.findings.brief
        verdict, is_amendment = self._as_filled_in, bool(review.sign_offs)
        check_judgement(
            verdict, review.reader or by, review.controls, self._basis(), seen, is_amendment
        )

    def sign_off(self, by: str, verdict: Judgement | None = None) -> None:
        """Sign the verdict, or else what the review holds, and lock the review."""
        self.check_open()
        self.follow_controls()
        findings, review, basis = self.findings, self.review, self._basis()
        if review.array:
            raise WhereSeeError("A microarray is signed off by core, on the Array page.")
        if verdict is None:
            verdict = self._as_filled_in
        else:
            chosen = Final(verdict.score, Subject.of(basis), verdict.ultralow)
            review = replace(review, final=chosen, percent=verdict.percent, comment=verdict.comment)
        said = self._signature(verdict, by, findings.machine, findings.reviewed, review.sign_offs)
        asked = [] if self.is_hidden else questions_before_signing(Findings(review, "", findings))
        signed = SignOff(**said, despite=tuple(asked), review=review.to_be_signed)
        log.info("%s: signed off as %s.", findings.name, signed.score)
        self.history = History()
        self._become(replace(review, sign_offs=(*review.sign_offs, signed)))
        try:
            log_controls(self.findings)
        except WhereSeeError as error:
            self.saving.warning = f"The slide is signed, but its controls are not charted. {error}"

    def sign_core(self, core: Core, by: str, verdict: Judgement) -> None:
        self.check_open()
        findings, review = self.findings, self.review
        if core.is_missing or findings.signed_core(core):
            raise WhereSeeError(f"{core.name} is {'missing' if core.is_missing else 'signed off'}.")
        machine = next(each for each in findings.machine.cores if each.name == core.name)
        reviewed = findings.result_of(core)
        if reviewed.lacks_score_for(Code.UNFINISHED):
            raise WhereSeeError(f"{core.name} has not been scored yet; press Score slide.")
        said = self._signature(verdict, by, machine, reviewed, findings.signatures_of(core))
        signed = CoreSignOff(**said, point=core.box.centre, subject=Subject.of(self._basis()))
        log.info("%s: signed off %s as %s.", findings.name, core.name, signed.score)
        self.history = History()
        self._become(replace(review, core_sign_offs=(*review.core_sign_offs, signed)))

    def sign_again(
        self, by: str, verdict: Judgement, controls: Controls, core: Core | None = None
    ) -> None:
        """Sign on behalf of others, in place of any signature. A refusal changes nothing."""
        own_name = reviewer()
        with self._as_one_change():
            self.amend()
            self.set_controls(controls)
            if core:
                self.amend_core(core)
                self.sign_core(core, by, verdict)
            else:
                self.sign_off(by, verdict)
        remember_reviewer(own_name)

    def sign_ish(self, count: IshCount | None, by: str) -> None:
        """Sign an ISH count, or with None withdraw it. The stain's signature is left as it is."""
        self.saving.check_access()
        review = self.review
        if review.reader:
            raise WhereSeeError(
                "All readers share the ISH result. Clear the reader's name on the Study page to "
                "enter it."
            )
        if not by.strip():
            raise WhereSeeError("Type your name to sign the ISH result.")
        log.info("%s: %s the ISH result.", self.findings.name, "signed" if count else "withdrew")
        remember_reviewer(by.strip())
        signed, self.history = SignedIsh(count, by.strip(), now()), History()
        self._become(replace(review, ish_counts=(*review.ish_counts, signed)))

    def amend_core(self, core: Core) -> None:
        if signed := self.findings.signed_core(core):
            made = self.review.core_sign_offs
            reopened = (replace(e, reopened_at=now()) if e is signed else e for e in made)
            self._edit(Command(f"Amend {core.name}"), core_sign_offs=tuple(reopened))

    def _signature(
        self,
        verdict: Judgement,
        by: str,
        machine: SlideResult,
        reviewed: SlideResult,
        earlier: Sequence[Signature],
    ) -> dict[str, Any]:
        by, controls = self.review.reader or by, self.review.controls
        # A blind reader has not seen the count, so it is not theirs.
        seen = SlideResult("") if self.is_hidden else reviewed
        said = check_judgement(verdict, by, controls, self._basis(), seen, bool(earlier))
        said |= {"machine_score": machine.score, "reviewed_score": reviewed.score}
        said["blind"] = self.is_hidden and all(each.blind for each in earlier)
        if not self.review.reader:
            remember_reviewer(said["by"])
        return said

    def amend(self) -> None:
        self.saving.check_access()
        if signed := self.review.signed:
            reopened = (*self.review.sign_offs[:-1], replace(signed, reopened_at=now()))
            # The comment was on the former result, and stays on record with that.
            blank = {"comment": "", "amendment_reason": ""}
            final = self._final_as_signed(replace(self.review, sign_offs=reopened), signed)
            self._do(Command("Amend", owns_map=True), sign_offs=reopened, final=final, **blank)

    def _final_as_signed(self, review: Review, signed: SignOff) -> Final | None:
        """Return the final result that an amendment starts from, though the rules have changed."""
        found = Findings(review, "", self.findings)
        if found.basis and found.conclusion.name != Conclusion.signed_as(signed, found.assay).name:
            return Final(signed.score, Subject.of(found.basis), signed.ultralow)
        return review.final

    def restore_signed(self) -> None:
        """Go back to what was last signed, which then has to be signed again."""
        self.check_open()
        review = self.review
        if review.sign_offs and (kept := review.sign_offs[-1].review):
            self.history.record(Command("Restore what was signed", owns_map=True), review)
            kept = replace(
                kept,
                case=review.case_under_ish(kept.case),
                amendment_reason=review.amendment_reason,
                numbered=review.numbered,
                sign_offs=review.sign_offs,
                ish_counts=review.ish_counts,
            )
            self._become(replace(kept, final=self._final_as_signed(kept, review.sign_offs[-1])))
