"""The lines that are always in view: where the slide stands, and whether its review is safe."""

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.conclusion import INDETERMINATE
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls
from napari_wheresee.review.storage.saving import Access
from napari_wheresee.scoring.results.wording import score_name, score_range


class ReviewState(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self.standing, self.trouble = Text(), Text(style=WARNING_STYLE + SMALL_STYLE)
        self.message = Text()
        self.amend = button("Amend", "Unlock the slide. What was signed stays on record.")
        self.retry = button("Try again")
        self.afresh = button("Set it aside and start afresh", "The file is renamed, not deleted.")
        standing, remedies = row((self.standing, 1), self.amend), row(self.retry, self.afresh)
        self.setLayout(column(standing, self.trouble, remedies, self.message))
        on_click(self.amend, lambda: state.edit(Editor.amend))
        on_click(self.retry, self._retry)
        on_click(self.afresh, lambda: state.edit(Editor.start_afresh))
        state.changed.connect(self._refresh)
        state.said.connect(self._say)

    def keys(self) -> keys.Actions:
        return {keys.HIDE: self._toggle_overlays}

    def _say(self, text: str | None, is_problem: bool) -> None:
        if text:
            self.message.setStyleSheet(WARNING_STYLE * is_problem + SMALL_STYLE)
        self.message.say(text)

    def _refresh(self) -> None:
        session = self._state.session
        if session is None:
            for part in (self.standing, self.amend, self.trouble, self.retry, self.afresh):
                part.hide()
            return
        saving, hidden = session.editor.saving, f"Overlays are hidden; {keys.HIDE} shows them."
        self.standing.say(hidden if session.overlays.hidden else _under_name(session.editor))
        self.amend.setVisible(bool(session.editor.review.signed))
        self.trouble.say(saving.problem or saving.warning)
        self.retry.setVisible(saving.access is not Access.OPEN or saving.is_behind)
        self.afresh.setVisible(saving.access is Access.UNUSABLE)

    def _retry(self) -> None:
        session = self._state.session
        if session and session.editor.saving.access is Access.OPEN:
            self._state.edit(Editor.save)
        else:
            self._state.scoring_must_stop.emit()
            self._state.edit(Editor.reload)

    def _toggle_overlays(self) -> None:
        if session := self._state.session:
            session.overlays.hide(not session.overlays.hidden)
            self._state.refresh()


def _under_name(editor: Editor) -> str | None:
    reader, findings = editor.reader, editor.findings
    if array := findings.review.array:
        signed = findings.signed_core_count
        told: str | None = f"Microarray: {signed} of {len(array.present)} cores signed off."
    elif not editor.is_hidden:
        told = _standing(findings)
    elif findings.review.signed:
        told = f"You signed this slide as {findings.conclusion.name}."
    else:
        told = "Sign on the Study page."
    whose = f"{reader.name}{', blind' * reader.is_blind}."
    return f"{whose} {told or ''}".strip() if reader.name else told


def _standing(findings: Findings) -> str | None:
    review = findings.review
    assay = findings.assay
    if signed := review.signed:
        name, own = findings.conclusion.name, findings.machine
        machine = score_name(own.score, own.ultralow, assay) or signed.machine_score or "none"
        return f"Slide: {name}, signed off and locked. Machine: {machine}."
    if not review.score_map:
        return "Slide: being amended." if review.sign_offs else None
    result = findings.brief
    decided = sum(bool(entry.decision) for entry in findings.decided.values())
    counted = score_range(result, assay)
    score = "unfinished" if findings.is_unfinished else counted or "no score"
    score += " by a sample" * bool(result.sample and result.sample.settled)
    if review.controls is Controls.INADEQUATE:
        score = INDETERMINATE
    state = "being amended" if review.sign_offs else "provisional" * result.provisional
    words = ", ".join(filter(None, (score, result.score and state)))
    lapsed = f" Decisions that do not count: {findings.lapsed}." * bool(findings.lapsed)
    return f"Slide: {words}. {decided} of {len(findings.tiles.by_id)} tiles reviewed.{lapsed}"
