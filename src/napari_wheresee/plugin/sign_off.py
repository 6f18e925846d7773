"""The form with which a slide is signed off."""

from typing import get_args

from qtpy.QtWidgets import QComboBox, QLabel, QLineEdit, QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.record import Controls
from napari_wheresee.review.reviewer import reviewer

_CONTROLS = get_args(Controls)


class SignOffPanel(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.score, self.controls = QComboBox(), QComboBox()
        self.controls.addItems([f"Controls {each}" for each in _CONTROLS])
        self.comment, self.name = QLineEdit(), QLineEdit(reviewer())
        self.comment.setPlaceholderText("Comment")
        self.name.setPlaceholderText("Your name")
        self.sign = button("Sign off", f"{keys.SIGN_OFF} comes here, and Enter signs.")
        self.state = Text(style=SMALL_STYLE)
        # What the form was last filled from, so that a choice in it is not undone by a redraw.
        self._filled: tuple[object, ...] = ()
        self._chosen = False
        self.setLayout(
            column(
                row(QLabel("Final"), (self.score, 2), (self.controls, 3)),
                self.comment,
                row((self.name, 1), self.sign),
                self.state,
            )
        )
        on_click(self.sign, self._sign)
        for field in (self.comment, self.name):
            field.returnPressed.connect(self._sign)
        self.comment.editingFinished.connect(self.keep_comment)
        self.score.activated.connect(self._score_chosen)
        desk.on_leaving.append(self.keep_comment)

    def refresh(self) -> None:
        session = self._desk.session
        model = session and session.findings.model
        self.setVisible(bool(model))
        if not (session and model):
            return
        review = session.editor.review
        signed, last = review.signed, next(reversed(review.sign_offs), None)
        if (session.layer, model.classes, last and last.at) != self._filled:
            self._filled, self._chosen = (session.layer, model.classes, last and last.at), False
            self.score.clear()
            self.score.addItems([*model.classes, "No score"])
            self.controls.setCurrentIndex(
                _CONTROLS.index(last.controls if last else "not assessed")
            )
        if not self._chosen:
            score = signed.score if signed else session.findings.reviewed.score
            options = [*model.classes, None]
            self.score.setCurrentIndex(options.index(score if score in options else None))
        if not self.comment.isModified() and self.comment.text() != review.comment:
            self.comment.setText(review.comment)
        self.sign.setText("Sign off again" if last else "Sign off")
        if last:
            when = f"as {last.score or 'no score'} by {last.by}, {last.at:%Y-%m-%d %H:%M}"
            self.state.say(f"Signed off {when}." if signed else f"Reopened; was signed {when}.")
        else:
            self.state.say(None)

    def keep_comment(self) -> None:
        if (session := self._desk.session) and self.comment.isModified():
            self.comment.setModified(False)
            with self._desk.acting():
                session.editor.set_comment(self.comment.text())

    def _score_chosen(self, _index: int) -> None:
        self._chosen = True

    def _sign(self) -> None:
        if (session := self._desk.session) and (model := session.findings.model):
            score = [*model.classes, None][self.score.currentIndex()]
            controls = _CONTROLS[self.controls.currentIndex()]
            self.keep_comment()
            with self._desk.acting():
                session.editor.sign_off(score, controls, self.name.text())
                self._chosen = False
                # So that the next key is a command, and not more typing.
                self.sign.setFocus()
