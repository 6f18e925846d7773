"""The table of scored tiles."""

from napari_wheresee.exporting.shapes import class_and_colour
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.entry import Entry


def _agent_score_of(entry: Entry) -> str | None:
    return entry.machine.agent_score or (None if entry.machine.cells else entry.machine.score)


_COLUMNS = (
    Column("Tile", lambda e: str(e.number), lambda e: e.number, width=44),
    Column(
        "Score",
        lambda e: e.short_result or "–",
        Entry.strength,
        lambda e: class_and_colour(e)[1],
        70,
    ),
    Column(
        "Agent",
        lambda e: _agent_score_of(e) or "–",
        lambda e: e.grade_of(_agent_score_of(e)),
        width=52,
    ),
    Column("Review", lambda e: e.state or "control" * e.in_control),
)


class TablePage(Page):
    title, on_request = "Table", "List the tiles"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self.table = Table(_COLUMNS, lambda entry: entry.caption or entry.shown.reason, 3)
        self.next = button("Next most doubtful", f"Key: {keys.NEXT_TILE}")
        hint = "Click a heading to sort, a row to go there, and twice to see its glimpses."
        self.setLayout(column((self.table, 1), self.next, Text(hint, SMALL_STYLE)))
        on_click(self.next, state.show_next_doubtful)
        # Whoever works down the table wants to stay in it.
        self.table.picked.connect(lambda entry: state.show(entry.id, fly=True, stay=True))
        self.table.opened.connect(self._open)

    def refresh(self) -> None:
        session, entry = self.state.session, self.state.entry
        self.table.fill(session.findings.entries if session else (), lambda each: each is entry)

    def _open(self, entry: Entry) -> None:
        self.state.show(entry.id, fly=True)
        # Or the focus would pass to whichever button comes next.
        if tabs := self.parentWidget():
            tabs.setFocus()
