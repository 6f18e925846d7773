"""The pieces of tissue that are controls, and those that look like one."""

from qtpy.QtWidgets import QLabel, QWidget

from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.controls import ScoredControl
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results import Patch

_ROWS_SHOWN = 4
_COLUMNS = (Column("Scored apart", lambda control: control.verdict),)


class ControlPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self._suggested: Patch | None = None
        self._picked: ScoredControl | None = None
        self.suggestion = Text(style=WARNING_STYLE + SMALL_STYLE)
        self.show_it, self.mark = button("Show it"), button("This piece is a control")
        self.table, self.expected = Table(_COLUMNS, lambda _: None, 0), Choices()
        self.unmark = button("Not a control", "Count it as the patient's tissue again.")
        self._offer, self._marked = QWidget(), QWidget()
        self._offer.setLayout(column(self.suggestion, row(self.show_it, (self.mark, 1))))
        should = row(QLabel("It should be"), (self.expected, 1), self.unmark)
        self._marked.setLayout(column(self.table, should))
        self.setLayout(column(self._offer, self._marked))
        on_click(self.show_it, self._show_suggested)
        on_click(self.mark, lambda: mark_control(state, self._suggested))
        on_click(self.unmark, self._unmark)
        self.table.picked.connect(self._pick)
        self.expected.activated.connect(self._expect)

    def show_findings(self, findings: Findings) -> None:
        self._suggested = piece = next(iter(findings.likely_controls), None)
        self._offer.setVisible(piece is not None and not findings.review.signed)
        if piece:
            self.suggestion.say(
                f"A separate piece of {piece.area_mm2:.1f} mm² reads {piece.score}, unlike the "
                "rest. If it is a control, it must not count for the patient."
            )
        controls, number = findings.controls, self._picked.number if self._picked else 0
        self._picked = next((c for c in controls if c.number == number), next(iter(controls), None))
        self._marked.setVisible(bool(controls))
        self.table.fill(controls, lambda each: each is self._picked)
        self.table.setFixedHeight(self.table.height_for(min(len(controls), _ROWS_SHOWN)))
        if self._picked and findings.basis:
            self.expected.clear()
            self.expected.addItems(findings.basis.scores)
            self.expected.setCurrentText(self._picked.piece.expected)

    def _show_suggested(self) -> None:
        if self._suggested:
            self._state.glide_to(self._suggested.box)

    def _pick(self, control: ScoredControl) -> None:
        self._picked = control
        self._state.glide_to(control.piece.box)
        self._state.refresh()

    def _expect(self, index: int) -> None:
        if picked := self._picked:
            score = self.expected.itemText(index)
            self._state.edit(lambda editor: editor.expect_of_control(picked.piece, score))

    def _unmark(self) -> None:
        if picked := self._picked:
            self._state.edit(lambda editor: editor.unmark_control(picked.piece))


def mark_control(state: DockState, patch: Patch | None) -> None:
    if patch:
        state.edit(lambda editor: editor.mark_control(lambda piece: piece.box == patch.box))
