"""The pieces of tissue that are controls, and the question whether one is."""

from functools import partial

from qtpy.QtWidgets import QLabel, QWidget

from napari_wheresee.calibration.known_controls import recognised_controls
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.controls import ControlPiece, ScoredControl
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.decided import Patch, PossibleControl

_ROWS_SHOWN = 4
_COLUMNS = (Column("Scored apart", lambda control: control.verdict),)


class ControlPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self._possible: tuple[PossibleControl, ...] = ()
        self._known: list[ControlPiece] = []
        self._picked: ScoredControl | None = None
        self.suggestion = Text(style=WARNING_STYLE + SMALL_STYLE)
        # For the strongest and the weakest tissue.
        self.answers = [(button("Show it"), button("")) for _ in range(2)]
        self.no_control = button("No piece is a control", "Count all the tissue as the patient's.")
        self.table, self.expected = Table(_COLUMNS, lambda _: None, 0), Choices()
        self.unmark = button("Not a control", "Count it as the patient's tissue again.")
        self._offer, self._marked = QWidget(), QWidget()
        answers = (row((mark, 1), show) for show, mark in self.answers)
        self._offer.setLayout(column(self.suggestion, *answers, self.no_control))
        should = row(QLabel("It should be"), (self.expected, 1), self.unmark)
        self._marked.setLayout(column(self.table, should))
        self.known, self.take = Text(style=SMALL_STYLE), button("Mark as control")
        self.show_known, self._recognised = button("Show it"), QWidget()
        self._recognised.setLayout(column(self.known, row((self.take, 1), self.show_known)))
        self.setLayout(column(self._recognised, self._offer, self._marked))
        on_click(self.take, lambda: state.edit(lambda editor: editor.add_controls(self._known)))
        on_click(self.show_known, lambda: state.glide_to(Box.holding(e.box for e in self._known)))
        for place, (show, mark) in enumerate(self.answers):
            on_click(show, partial(self._show_possible, place))
            on_click(mark, partial(self._confirm, place))
        on_click(self.no_control, lambda: state.edit(Editor.deny_controls))
        on_click(self.unmark, self._unmark)
        self.table.picked.connect(self._pick)
        self.expected.activated.connect(self._expect)

    def show_findings(self, findings: Findings) -> None:
        self._known = recognised_controls(findings)
        self._recognised.setVisible(bool(self._known))
        scores, several = " and ".join(each.expected for each in self._known), len(self._known) > 1
        which = (
            f"Pieces look like your {scores} controls"
            if several
            else f"A piece looks like your {scores} control"
        )
        self.known.say(f"{which}, by place, size and stain.")
        self._possible = possible = findings.reviewed.possible_controls
        self._offer.setVisible(bool(possible) and not findings.review.signed)
        self.suggestion.say(findings.reviewed.reason if possible else None)
        for place, (show, mark) in enumerate(self.answers):
            for each in (show, mark):
                each.setVisible(place < len(possible) and not self._known)
            for piece in possible[place : place + 1]:
                digits = 2 if piece.area_mm2 < 0.1 else 1
                mark.setText(
                    f"The {piece.score} tissue ({piece.area_mm2:.{digits}f} mm²) is a control"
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

    def _show_possible(self, place: int) -> None:
        self._state.glide_to(self._possible[place].box)

    def _confirm(self, place: int) -> None:
        self._state.edit(lambda editor: editor.confirm_control(self._possible[place]))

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
