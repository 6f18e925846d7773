"""A result, a percentage and a comment, which are in no review until they are signed."""

from contextlib import suppress

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.plugin.widgets.fields import line_edit, percent_in
from napari_wheresee.plugin.widgets.layouts import column, row
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.signing import Judgement, score_at
from napari_wheresee.scoring.results.basis import Basis


class VerdictForm(QWidget):
    entered = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._basis: Basis | None = None
        self._choices: list[Conclusion] = []
        self._about: object = None
        self.score, self.percent = Choices(), line_edit("% stained")
        self.comment, self.reason = line_edit("Comment"), line_edit("Reason for the amendment")
        self.score.setPlaceholderText("Result…")
        self.score.setSizeAdjustPolicy(Choices.SizeAdjustPolicy.AdjustToContents)
        self.percent.setFixedWidth(74)
        self.setLayout(column(row(self.score, self.percent, (self.comment, 1)), self.reason))
        self.percent.textEdited.connect(self._follow_percent)
        for each in (self.percent, self.comment, self.reason):
            each.returnPressed.connect(self.entered)

    def offer(
        self, about: object, basis: Basis, proposal: Conclusion | None, earlier: int = 0
    ) -> None:
        """What was entered stays for as long as these do. `earlier` counts former signatures."""
        about = about, earlier
        self.reason.setVisible(bool(earlier))
        if (about, basis.assay, proposal) == self._about:
            return
        self._about, self._basis = (about, basis.assay, proposal), basis
        self._choices = Conclusion.choices(basis.scores, basis.assay)
        self.score.clear()
        self.score.addItems([each.name for each in self._choices])
        self.score.setCurrentIndex(self.score.findText(proposal.name) if proposal else -1)
        for each in (self.percent, self.comment, self.reason):
            each.clear()

    def type_digit(self, digit: int) -> None:
        """It gives that score, and 0 again gives 0+. For nuclei it starts a percentage."""
        if score_at(digit, self._basis):
            self.percent.setFocus()
            self.percent.setText(str(digit))
            self._follow_percent()
        elif self._basis and digit < len(self._basis.scores):
            own = [i for i, c in enumerate(self._choices) if c.score == self._basis.scores[digit]]
            self.score.setCurrentIndex(own[-1] if self.score.currentIndex() == own[0] else own[0])

    def verdict(self) -> Judgement:
        percent = percent_in(self.percent)
        if self.score.currentIndex() < 0:
            raise WhereSeeError("Choose a result first.")
        chosen = self._choices[self.score.currentIndex()]
        return Judgement(
            chosen.score, chosen.ultralow, percent, self.comment.text(), self.reason.text()
        )

    def _follow_percent(self, _text: str = "") -> None:
        # Half-typed text is refused only on signing.
        with suppress(WhereSeeError):
            if score := score_at(percent_in(self.percent), self._basis):
                self.score.setCurrentText(score)
