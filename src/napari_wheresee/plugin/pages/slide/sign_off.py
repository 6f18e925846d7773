"""The form with which a slide is signed off. All that it shows, but the name, is in the review."""

from dataclasses import fields

from qtpy.QtWidgets import QLabel, QLineEdit, QWidget

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.doubts import unresolved
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Case, Controls, SignOff
from napari_wheresee.review.reviewer import reviewer

_CONTROLS = list(Controls)


class SignOffPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self._choices: list[Conclusion] = []
        # What the question was asked about. Any change takes the question back.
        self._asked: Findings | None = None
        self.score, self.controls = Choices(), Choices()
        self.controls.addItems([f"Controls {each}" for each in _CONTROLS])
        self.percent, self.comment, self.name = map(_field, ("% stained", "Comment", "Your name"))
        self.percent.setToolTip("Your own estimate of the tumour cells that stain, if you like.")
        self.percent.setFixedWidth(74)
        self.name.setText(reviewer())
        self.case = {field.name: _field(field.name.capitalize()) for field in fields(Case)}
        self.more = toggle("Case", "Accession, block, antibody and fixation, for the report.")
        self.sign = button("Sign off", f"{keys.SIGN_OFF} comes here, and Enter signs.")
        self.restore = button("Restore", "Go back to the decisions and results that were signed.")
        self.question, self.standing = Text(style=WARNING_STYLE + SMALL_STYLE), Text()
        self._form, self._details, details = QWidget(), QWidget(), [*self.case.values()]
        self._details.setLayout(column(row(*details[:2]), row(*details[2:])))
        self._form.setLayout(
            column(
                row(QLabel("Final"), (self.score, 2), (self.controls, 3)),
                row(self.percent, (self.comment, 1), self.more),
                self._details,
                self.question,
                row((self.name, 1), self.sign),
            )
        )
        self.setLayout(column(self._form, row((self.standing, 1), self.restore)))
        self._details.hide()
        self.more.toggled.connect(self._details.setVisible)
        on_click(self.sign, self._sign)
        on_click(self.restore, self._restore)
        for field in (self.comment, self.name):
            field.returnPressed.connect(self._sign)
        for field in (self.comment, self.percent, *details):
            field.editingFinished.connect(self._keep_typing)
        self.score.activated.connect(self._score_chosen)
        self.controls.activated.connect(self._controls_chosen)
        state.leaving.connect(self._keep_typing)
        state.slide_changed.connect(lambda: self.percent.setModified(False))

    def refresh(self) -> None:
        session = self._state.session
        self.setVisible(bool(session and (session.findings.model or session.editor.review.signed)))
        if session is None:
            return
        findings, review = session.findings, session.editor.review
        self._show_choices(findings)
        self.controls.setCurrentIndex(_CONTROLS.index(review.controls))
        percent = "" if review.percent is None else f"{review.percent:g}"
        texts = {self.comment: review.comment, self.percent: percent}
        texts |= {field: getattr(review.case, name) for name, field in self.case.items()}
        for field, text in texts.items():
            if not field.isModified() and field.text() != text:
                field.setText(text)
        is_open, last = not session.editor.obstacle, next(reversed(review.sign_offs), None)
        self._form.setEnabled(is_open)
        self._form.setVisible(not review.signed)
        is_asking = self._asked is findings
        self.question.say("\n".join(unresolved(findings)) if is_asking else None)
        usual = "Sign off again" if last else "Sign off"
        self.sign.setText("Sign off anyway" if is_asking else usual)
        self.restore.setVisible(bool(is_open and last and last.review))
        self.standing.say(_told(last, findings) if last else None)

    def _show_choices(self, findings: Findings) -> None:
        final, classes = findings.conclusion, findings.model.classes if findings.model else ()
        offered = {each.name: each for each in Conclusion.choices(classes, final.assay)}
        offered.setdefault(final.name, final)
        if (choices := [*offered.values()]) != self._choices:
            self._choices = choices
            self.score.clear()
            self.score.addItems([*offered])
        self.score.setCurrentText(final.name)
        self.score.setEnabled(findings.review.controls is not Controls.INADEQUATE)

    def _keep_typing(self) -> None:
        state, details = self._state, self.case.values()
        if self.comment.isModified():
            self.comment.setModified(False)
            state.edit(lambda editor: editor.set_comment(self.comment.text()))
        if any(field.isModified() for field in details):
            case = Case(*(field.text().strip() for field in details))
            for field in details:
                field.setModified(False)
            state.edit(lambda editor: editor.set_case(case))
        if self.percent.isModified():
            state.edit(self._keep_percent)

    def _keep_percent(self, editor: Editor) -> None:
        """One that is refused stays in its field, and stops the signing."""
        text = self.percent.text().strip().removesuffix("%").replace(",", ".")
        try:
            editor.set_percent(float(text) if text else None)
        except ValueError:
            raise WhereSeeError("The percentage must be a number from 0 to 100.") from None
        self.percent.setModified(False)

    def _score_chosen(self, index: int) -> None:
        chosen = self._choices[index]
        self._state.edit(lambda editor: editor.set_final(chosen.score, chosen.ultralow))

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
        if self._state.session and self._state.session.preview:
            raise WhereSeeError("The map shows a preview. Apply or discard it on the Cells page.")
        if self.percent.isModified():
            self._keep_percent(editor)
        if self._asked is not editor.findings and unresolved(editor.findings):
            self._asked = editor.findings
            return
        editor.sign_off(self.name.text())
        # So that the next key is a command, and does not land on a button.
        self.setFocus()


def _field(placeholder: str) -> QLineEdit:
    field = QLineEdit()
    field.setPlaceholderText(placeholder)
    return field


def _told(of: SignOff, findings: Findings) -> str:
    name = Conclusion.signed_as(of, findings.conclusion.assay).name
    what = f"{name} by {of.by}, {of.at:%Y-%m-%d %H:%M}"
    if of.reopened_at:
        return f"Was signed as {what}."
    return f"Signed off as {what}. Controls {of.controls}. {of.comment}".strip()
