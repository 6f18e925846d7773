"""The decisions that no longer simply count on the tile that they were made on."""

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.decisions import Decision
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.matching import Fate

Row = tuple[Decision, Fate]

_ROWS_SHOWN = 4
_COLUMNS = (
    Column("Earlier decision", lambda row: row[0].title),
    Column("Counts", lambda row: "yes" if row[1].counts else "no", width=56),
)


class DisplacedPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self._picked: Decision | None = None
        self.table = Table(_COLUMNS, _explanation, 0)
        self.about, self.withdraw = Text(style=SMALL_STYLE), button("Withdraw", "Undo restores it.")
        self.setLayout(column(self.table, row((self.about, 1), self.withdraw)))
        self.table.picked.connect(self._pick)
        on_click(self.withdraw, self._withdraw)

    def show_findings(self, findings: Findings) -> None:
        rows = findings.displaced
        picked = next((each for each in rows if each[0] == self._picked), None)
        self.setVisible(bool(rows))
        self.table.fill(rows, lambda each: each is picked)
        self.table.setFixedHeight(self.table.height_for(min(len(rows), _ROWS_SHOWN)))
        self.about.say(_explanation(picked) if picked else "Click one to see what became of it.")
        self.withdraw.setEnabled(picked is not None)

    def _pick(self, picked: Row) -> None:
        self._picked = picked[0]
        self._state.glide_to(picked[0].place.box)
        self._state.refresh()

    def _withdraw(self) -> None:
        if decision := self._picked:
            self._state.edit(lambda editor: editor.withdraw(decision))


def _explanation(of: Row) -> str:
    decision, fate = of
    return f"{fate.value} Your reason: {decision.reason}" if decision.reason else fate.value
