"""The lines that are always in view: where the slide stands, and whether its review is safe."""

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.file import IN_USE
from napari_wheresee.review.findings import Findings


class ReviewState(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.standing, self.trouble = Text(), Text(style=WARNING_STYLE + SMALL_STYLE)
        self.retry = button("Try again")
        self.afresh = button("Set it aside and start afresh", "The file is renamed, not deleted.")
        self.setLayout(column(self.standing, self.trouble, row(self.retry, self.afresh)))
        on_click(self.retry, self._retry)
        on_click(self.afresh, self._start_afresh)
        desk.on_change.append(self._refresh)

    def _refresh(self) -> None:
        session = self._desk.session
        if session is None:
            self.hide()
            return
        editor = session.editor
        hidden = (
            f"Overlays are hidden; {keys.HIDE} shows them." if session.overlays.hidden else None
        )
        self.standing.say(hidden or _standing(session.findings))
        self.trouble.say(editor.barred or editor.warning)
        self.retry.setVisible(bool(editor.barred or editor.unsaved))
        self.afresh.setVisible(editor.barred not in (None, IN_USE))
        self.show()

    def _retry(self) -> None:
        if session := self._desk.session:
            with self._desk.acting():
                session.editor.reload() if session.editor.barred else session.editor.save()

    def _start_afresh(self) -> None:
        if session := self._desk.session:
            with self._desk.acting():
                session.editor.start_afresh()


def _standing(findings: Findings) -> str | None:
    if signed := findings.review.signed:
        return f"Slide: {signed.score or 'no score'}, signed off."
    if not findings.review.score_map:
        return "Slide: reopened." if findings.review.sign_offs else None
    result, decided = findings.reviewed, sum(bool(entry.decision) for entry in findings.entries)
    score = "unfinished" if findings.coverage.pending else result.score or "no score"
    state = "reopened" if findings.review.sign_offs else "provisional" * result.provisional
    words = ", ".join(filter(None, (score, result.score and state)))
    return f"Slide: {words}. {decided} of {len(findings.entries)} tiles reviewed."
