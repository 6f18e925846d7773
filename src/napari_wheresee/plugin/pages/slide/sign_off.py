"""The form with which a slide is signed off. All that it shows, but the name, is in the review."""

from qtpy.QtWidgets import QComboBox, QLabel, QLineEdit, QWidget

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls
from napari_wheresee.review.reviewer import reviewer

_CONTROLS = list(Controls)


class SignOffPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self._scores: list[str | None] = []
        self.score, self.controls = QComboBox(), QComboBox()
        self.controls.addItems([f"Controls {each}" for each in _CONTROLS])
        self.comment, self.name = QLineEdit(), QLineEdit(reviewer())
        self.comment.setPlaceholderText("Comment")
        self.name.setPlaceholderText("Your name")
        self.sign = button("Sign off", f"{keys.SIGN_OFF} comes here, and Enter signs.")
        self.restore = button("Restore", "Go back to the decisions and results that were signed.")
        self.standing = Text(style=SMALL_STYLE)
        self.setLayout(
            column(
                row(QLabel("Final"), (self.score, 2), (self.controls, 3)),
                self.comment,
                row((self.name, 1), self.sign),
                row((self.standing, 1), self.restore),
            )
        )
        on_click(self.sign, self._sign)
        on_click(self.restore, lambda: state.edit(Editor.restore_signed))
        for field in (self.comment, self.name):
            field.returnPressed.connect(self._sign)
        self.comment.editingFinished.connect(self._keep_comment)
        self.score.activated.connect(self._score_chosen)
        self.controls.activated.connect(self._controls_chosen)
        state.leaving.connect(self._keep_comment)

    def refresh(self) -> None:
        session = self._state.session
        self.setVisible(bool(session and (session.findings.model or session.editor.review.signed)))
        if session is None:
            return
        findings, review = session.findings, session.editor.review
        classes, final = findings.model.classes if findings.model else (), findings.final
        # The score that was signed is shown even if its results are missing.
        if (scores := [*dict.fromkeys((*classes, final, None))]) != self._scores:
            self._scores = scores
            self.score.clear()
            self.score.addItems([each or "No score" for each in scores])
        self.score.setCurrentIndex(scores.index(final))
        self.controls.setCurrentIndex(_CONTROLS.index(review.controls))
        if not self.comment.isModified() and self.comment.text() != review.comment:
            self.comment.setText(review.comment)
        is_open, last = not session.editor.obstacle, next(reversed(review.sign_offs), None)
        for control in (self.score, self.controls, self.comment, self.name, self.sign):
            control.setEnabled(is_open)
        self.sign.setText("Sign off again" if last and not review.signed else "Sign off")
        self.restore.setVisible(bool(is_open and last and last.review))
        verb = "Signed off" if review.signed else "Was signed"
        when = last and f"{last.score or 'no score'} by {last.by}, {last.at:%Y-%m-%d %H:%M}"
        self.standing.say(f"{verb} as {when}." if last else None)

    def _keep_comment(self) -> None:
        if self.comment.isModified():
            self.comment.setModified(False)
            self._state.edit(lambda editor: editor.set_comment(self.comment.text()))

    def _score_chosen(self, index: int) -> None:
        self._state.edit(lambda editor: editor.set_final(self._scores[index]))

    def _controls_chosen(self, index: int) -> None:
        self._state.edit(lambda editor: editor.set_controls(_CONTROLS[index]))

    def _sign(self) -> None:
        self._state.leaving.emit()
        self._state.edit(self._sign_with)

    def _sign_with(self, editor: Editor) -> None:
        if self._state.is_scoring_slide:
            raise WhereSeeError("Scoring can still change the score. Wait for it, or cancel it.")
        editor.sign_off(self.name.text())
        # So that the next key is a command, and does not land on a button.
        self.setFocus()
