"""The form with which a slide, a core or a consensus is signed."""

from contextlib import suppress
from dataclasses import dataclass

from qtpy.QtCore import Signal

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin.widgets.forms import Form, choice, form_field
from napari_wheresee.plugin.widgets.layouts import button, highlight, on_click
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.record import Controls, Review
from napari_wheresee.review.reviewer import reviewer
from napari_wheresee.review.signing import Judgement, score_at
from napari_wheresee.scoring.results.basis import Basis


@dataclass
class Signing:
    result: Conclusion | None = choice("Result", "The final result.")
    controls: Controls = choice("Controls")
    percent: str = form_field("% stained", "Your own estimate of the tumour cells that stain.")
    comment: str = form_field("Comment")
    reason: str = form_field("Reason for the amendment")
    name: str = form_field("Your name")


class SignForm(Form):
    controls_chosen = Signal(object)

    def __init__(self, action: str, tip: str = "") -> None:
        sign = button(action, tip)
        rows = ("result", "controls"), ("percent", "comment"), ("reason",), ("name", sign)
        super().__init__(Signing, *rows)
        self.sign = sign
        self._basis: Basis | None = None
        self._signer = ""
        self._about: object = None
        self._proposal: Conclusion | None = None
        self.offer("controls", {f"Controls {each}": each for each in Controls})
        self["percent"].setFixedWidth(74)
        self["percent"].textEdited.connect(self._follow_percent)
        self["controls"].activated.connect(lambda _: self.controls_chosen.emit(self.value.controls))
        highlight(sign)
        on_click(sign, lambda: self.entered.emit(""))

    def show_result(self, basis: Basis | None, result: Conclusion | None, earlier: int) -> None:
        """Offer the possible results and select `result`. `earlier` counts former signatures."""
        self._basis = basis
        choices = Conclusion.choices(basis.scores, basis.assay) if basis else []
        named: dict[str, Conclusion | None] = {} if result else {"Result…": None}
        named |= {f"Final: {each.name}": each for each in (*choices, *filter(None, [result]))}
        self.offer("result", named)
        self.show_values(result=result)
        self.show_only(reason=earlier)

    def start(
        self,
        about: object,
        basis: Basis,
        proposal: Conclusion | None,
        earlier: int = 0,
        percent: float | None = None,
    ) -> None:
        """Follow the proposal, and empty the form for another subject or signature. No review
        holds what is typed until it is signed."""
        is_other = (subject := (about, basis.assay, earlier)) != self._about
        for name in ("percent", "comment", "reason") if is_other else ():
            self[name].clear()
            self[name].setModified(False)
        if is_other and percent is not None:
            self["percent"].setText(f"{percent:.4g}")
        if is_other or proposal != self._proposal:
            self._about, self._proposal = subject, proposal
            self.show_result(basis, proposal, earlier)
            self._follow_percent()

    def show_signer(self, review: Review) -> None:
        """Show the review's controls, and its reader's name or else the last one signed with."""
        if self._signer != (signer := review.reader or reviewer()) or review.reader:
            self._signer = signer
            self["name"].setText(signer)
        self["name"].setReadOnly(bool(review.reader))
        self.show_values(controls=review.controls)

    def type_digit(self, digit: int) -> None:
        """Choose the digit's score; 0 again gives 0+. For nuclei, start a percentage instead."""
        if score_at(digit, basis := self._basis):
            self["percent"].setFocus()
            self["percent"].setText(str(digit))
            self._follow_percent()
        elif basis and digit < len(basis.scores):
            choices = Conclusion.choices(basis.scores, basis.assay)
            own = [each for each in choices if each.score == basis.scores[digit]]
            self.show_values(result=own[-1] if self.value.result == own[0] else own[0])

    @property
    def percent(self) -> float | None:
        text = self.value.percent.strip().removesuffix("%").replace(",", ".")
        try:
            return float(text) if text else None
        except ValueError:
            raise WhereSeeError("The percentage must be a number from 0 to 100.") from None

    def verdict(self) -> Judgement:
        said, percent = self.value, self.percent
        if said.result is None:
            raise WhereSeeError("Choose a result first.")
        return Judgement(
            said.result.score, said.result.ultralow, percent, said.comment, said.reason
        )

    def _follow_percent(self, _text: str = "") -> None:
        # Half-typed text is refused only on signing.
        with suppress(WhereSeeError):
            if score := score_at(self.percent, self._basis):
                self["result"].setCurrentText(f"Final: {score}")
