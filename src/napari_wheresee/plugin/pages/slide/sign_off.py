"""The form with which a slide is signed off. All that it shows, but the name, is in the review."""

from dataclasses import fields

from qtpy.QtWidgets import QLabel, QWidget

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.plugin.widgets.controls_choice import ControlsChoice
from napari_wheresee.plugin.widgets.fields import NameField, line_edit, percent_in
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.open_points import unresolved
from napari_wheresee.review.record import Case, Controls, SignOff


class SignOffPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self._choices: list[Conclusion] = []
        # What the question was asked about. Any change takes the question back.
        self._asked: Findings | None = None
        self.score, self.controls = Choices(), ControlsChoice()
        self.percent, self.comment, self.name = (
            line_edit("% stained"),
            line_edit("Comment"),
            NameField(),
        )
        self.reason = line_edit("Reason for the amendment")
        self.percent.setToolTip("Your own estimate of the tumour cells that stain, if you like.")
        self.percent.setFixedWidth(74)
        self.case = {each.name: line_edit(each.name.capitalize()) for each in fields(Case)}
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
                self.reason,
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
        for each in (self.comment, self.reason, self.name):
            each.returnPressed.connect(self._sign)
        for each in (self.comment, self.reason, self.percent, *details):
            each.editingFinished.connect(self._keep_typing)
        self.score.activated.connect(self._score_chosen)
        self.controls.chosen.connect(self._controls_chosen)
        state.leaving.connect(self._keep_typing)
        state.slide_changed.connect(lambda: self.percent.setModified(False))

    def refresh(self) -> None:
        session = self._state.session
        can_sign = session and (session.findings.model or session.editor.review.signed)
        self.setVisible(bool(session and can_sign and not session.editor.review.array))
        if session is None:
            return
        findings, review = session.findings, session.editor.review
        self._show_choices(findings)
        self.name.show_reader(review.reader)
        self.controls.show_state(review.controls)
        percent = "" if review.percent is None else f"{review.percent:g}"
        texts = {self.comment: review.comment, self.percent: percent}
        texts[self.reason] = review.amendment_reason
        texts |= {field: getattr(review.case, name) for name, field in self.case.items()}
        for field, text in texts.items():
            if not field.isModified() and field.text() != text:
                field.setText(text)
        is_open, last = not session.editor.obstacle, next(reversed(review.sign_offs), None)
        self._form.setEnabled(is_open)
        self._form.setVisible(not review.signed)
        self.reason.setVisible(last is not None)
        is_asking = self._asked is findings
        self.question.say("\n".join(unresolved(findings)) if is_asking else None)
        usual = "Sign off again" if last else "Sign off"
        self.sign.setText("Sign off anyway" if is_asking else usual)
        self.restore.setVisible(bool(is_open and last and last.review))
        self.standing.say(_told(last, findings) if last else None)

    def _show_choices(self, findings: Findings) -> None:
        final, classes = findings.conclusion, findings.basis.scores if findings.basis else ()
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
        if self.reason.isModified():
            self.reason.setModified(False)
            state.edit(lambda editor: editor.set_amendment_reason(self.reason.text()))
        if any(field.isModified() for field in details):
            case = Case(*(field.text().strip() for field in details))
            for field in details:
                field.setModified(False)
            state.edit(lambda editor: editor.set_case(case))
        if self.percent.isModified():
            state.edit(self._keep_percent)

    def _keep_percent(self, editor: Editor) -> None:
        """One that is refused stays in its field, and stops the signing."""
        editor.set_percent(percent_in(self.percent))
        self.percent.setModified(False)

    def _score_chosen(self, index: int) -> None:
        chosen = self._choices[index]
        self._state.edit(lambda editor: editor.set_final(chosen.score, chosen.ultralow))

    def _controls_chosen(self, controls: Controls) -> None:
        self._state.edit(lambda editor: editor.set_controls(controls))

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
        editor.check_form(self.name.text())
        if self._asked is not editor.findings and unresolved(editor.findings):
            self._asked = editor.findings
            return
        editor.sign_off(self.name.text())
        # So that the next key is a command, and does not land on a button.
        self.setFocus()


def _told(of: SignOff, findings: Findings) -> str:
    name = Conclusion.signed_as(of, findings.conclusion.assay).name
    what = f"{name} by {of.by}, {of.at:%Y-%m-%d %H:%M}"
    if of.reopened_at:
        return f"Was signed as {what}."
    return f"Signed off as {what}. Controls {of.controls}. {of.comment}".strip()
