"""The form with which a slide is signed off. All that it shows, but the name, is in the review."""

from qtpy.QtWidgets import QComboBox, QLabel, QLineEdit, QWidget

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.text import Text
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls, SignOff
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
        self.standing, self._form = Text(), QWidget()
        choices = row(QLabel("Final"), (self.score, 2), (self.controls, 3))
        self._form.setLayout(column(choices, self.comment, row((self.name, 1), self.sign)))
        self.setLayout(column(self._form, row((self.standing, 1), self.restore)))
        on_click(self.sign, self._sign)
        on_click(self.restore, self._restore)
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
        if (scores := [*dict.fromkeys((*classes, None, final))]) != self._scores:
            self._scores = scores
            self.score.clear()
            self.score.addItems([each or "No score" for each in scores])
        self.score.setCurrentIndex(scores.index(final))
        self.controls.setCurrentIndex(_CONTROLS.index(review.controls))
        if not self.comment.isModified() and self.comment.text() != review.comment:
            self.comment.setText(review.comment)
        is_open, last = not session.editor.obstacle, next(reversed(review.sign_offs), None)
        self._form.setEnabled(is_open)
        self._form.setVisible(not review.signed)
        self.sign.setText("Sign off again" if last else "Sign off")
        self.restore.setVisible(bool(is_open and last and last.review))
        self.standing.say(_told(last) if last else None)

    def _keep_comment(self) -> None:
        if self.comment.isModified():
            self.comment.setModified(False)
            self._state.edit(lambda editor: editor.set_comment(self.comment.text()))

    def _score_chosen(self, index: int) -> None:
        self._state.edit(lambda editor: editor.set_final(self._scores[index]))

    def _controls_chosen(self, index: int) -> None:
        self._state.edit(lambda editor: editor.set_controls(_CONTROLS[index]))

    def _restore(self) -> None:
        self._state.scoring_must_stop.emit()
        self._state.edit(Editor.restore_signed)

    def _sign(self) -> None:
        self._state.leaving.emit()
        self._state.edit(self._sign_with)

    def _sign_with(self, editor: Editor) -> None:
        if self._state.is_scoring_slide:
            raise WhereSeeError("Scoring can still change the score. Wait for it, or cancel it.")
        editor.sign_off(self.name.text())
        # So that the next key is a command, and does not land on a button.
        self.setFocus()


def _told(of: SignOff) -> str:
    what = f"{of.score or 'no score'} by {of.by}, {of.at:%Y-%m-%d %H:%M}"
    if of.reopened_at:
        return f"Was signed as {what}."
    return f"Signed off as {what}. Controls {of.controls}. {of.comment}".strip()
