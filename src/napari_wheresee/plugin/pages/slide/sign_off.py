"""Signing a slide off, and what comes after. All that the form shows, but the name, is saved."""

from qtpy.QtWidgets import QWidget

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, highlight, on_click, row
from napari_wheresee.plugin.widgets.sign_form import SignForm
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review import headlines
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls
from napari_wheresee.review.to_do import questions_before_signing


class SignOffPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        # The findings for which "Sign off anyway" is offered. Any change withdraws the offer.
        self._asked: Findings | None = None
        self.form = SignForm("Sign off", f"{keys.SIGN_OFF} comes here, and Enter signs.")
        self.standing, self._after = Text(style=SMALL_STYLE), QWidget()
        self.restore = button("Restore", "Go back to the decisions and results that were signed.")
        self.amend = button("Amend", "Unlock the slide. What was signed stays on record.")
        self.export, self.next = button("Export…"), button("Next slide", f"Key: {keys.NEXT_SLIDE}")
        self._after.setLayout(row(self.amend, self.export, self.next))
        self.setLayout(column(row((self.standing, 1), self.restore), self.form, self._after))
        highlight(self.next)
        on_click(self.restore, self._restore)
        on_click(self.amend, lambda: state.edit(Editor.amend))
        on_click(self.export, state.export_wanted.emit)
        on_click(self.next, state.next_slide_wanted.emit)
        self.form.changed.connect(self._keep)
        self.form.entered.connect(self._sign_on_enter)
        state.leaving.connect(self.form.finish_typing)
        state.slide_changed.connect(lambda: self.form["percent"].setModified(False))

    @property
    def is_asking(self) -> bool:
        return bool(self._state.session and self._asked is self._state.session.findings)

    def refresh(self, session: SlideSession) -> None:
        findings, review, form = session.findings, session.editor.review, self.form
        can_sign = (findings.model or review.signed) and not review.array
        self.setVisible(bool(can_sign) and not self._state.shows_cells)
        form.show_result(findings.basis, findings.conclusion, len(review.sign_offs))
        form.show_signer(review)
        percent = "" if review.percent is None else f"{review.percent:g}"
        form.show_values(percent=percent, comment=review.comment, reason=review.amendment_reason)
        is_open, last = not session.editor.obstacle, next(reversed(review.sign_offs), None)
        form.setEnabled(is_open)
        form.setVisible(not review.signed)
        form["result"].setEnabled(review.controls is not Controls.INADEQUATE)
        usual = "Sign off again" if last else "Sign off"
        form.sign.setText("Sign off anyway" if self.is_asking else usual)
        highlight(form.sign, findings.conclusion.score is not None)
        self._after.setVisible(bool(review.signed))
        self.next.setVisible(self._state.tray is not None)
        highlight(self.export, self._state.tray is None)
        self.restore.setVisible(bool(is_open and last and last.review))
        self.standing.display(headlines.of_sign_off(last, findings) if last else None)

    def _keep(self, field: str) -> None:
        said = self.form.value
        commands = {
            "result": lambda editor: editor.set_final(said.result.score, said.result.ultralow),
            "controls": lambda editor: editor.set_controls(said.controls),
            "percent": self._keep_percent,
            "comment": lambda editor: editor.set_comment(said.comment),
            "reason": lambda editor: editor.set_amendment_reason(said.reason),
        }
        if field in commands:
            self._state.edit(commands[field])

    def _keep_percent(self, editor: Editor) -> None:
        """Save the typed percentage. One that is refused stays in its field, and stops signing."""
        self.form["percent"].setModified(True)
        editor.set_percent(self.form.percent)
        self.form["percent"].setModified(False)

    def _restore(self) -> None:
        self._state.scoring_must_stop.emit()
        self._state.edit(Editor.restore_signed)

    def _sign_on_enter(self, field: str) -> None:
        if field != "percent":
            self._state.leaving.emit()
            self._state.edit(self._sign_with)

    def _sign_with(self, editor: Editor) -> None:
        if self._state.is_scoring_slide:
            raise WhereSeeError("Scoring can still change the score. Wait for it, or stop it.")
        if self.form["percent"].isModified():
            self._keep_percent(editor)
        editor.check_form(self.form.value.name)
        if self._asked is not editor.findings and questions_before_signing(editor.findings):
            self._asked = editor.findings
            return
        editor.sign_off(self.form.value.name)
        # So that the next key is a command, and does not land on a button.
        self.setFocus()
