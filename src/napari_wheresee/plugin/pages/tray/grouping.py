"""Putting a tray's slides into cases, by a pattern in their names or by a sheet."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from qtpy.QtWidgets import QWidget

from napari_wheresee.assays import ASSAYS
from napari_wheresee.cases.file_names import likely_pattern, rows_by_pattern
from napari_wheresee.cases.sections import Section
from napari_wheresee.cohort.index import Expected, listed_path, path_of
from napari_wheresee.cohort.sheet import Sheet
from napari_wheresee.cohort.worklist import Worklist, name_in
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.forms import Form, form_field
from napari_wheresee.plugin.widgets.layouts import button, column, highlight, on_click
from napari_wheresee.plugin.widgets.menus import Item, menu_button
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text

_USUAL = "{case}_{block}_{stain}"


@dataclass
class Naming:
    pattern: str = form_field("Pattern", "An underscore stands for any gap, and * for any text.")


class Grouping(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._is_unasked = state, False
        # What the pattern would make of each slide, by its name in the tray.
        self.proposed: dict[str, Expected] = {}
        self.menu = menu_button("Cases", self._items, "Group the slides by case and block.")
        self.summary = Text(style=SMALL_STYLE)
        self.confirm, self.cancel = button("Confirm"), button("Not now")
        self.form = Form(Naming, ["pattern", self.cancel, self.confirm])
        self.setLayout(column(self.summary, self.form))
        highlight(self.confirm)
        on_click(self.confirm, self._confirm)
        on_click(self.cancel, self._put_away)
        self.form["pattern"].textEdited.connect(self._try)
        self.hide()

    def offer(self, tray: Worklist) -> None:
        """Propose a pattern unasked, if no sheet lists the tray and its file names suggest one."""
        self._put_away()
        is_listed = tray.problem or tray.results.expected_with(tray.slides)
        if (
            tray.folder.is_dir()
            and not is_listed
            and (found := likely_pattern(tray.folder, tray.slides))
        ):
            self._begin(found)
            self._is_unasked = True

    def withdraw_unless_new(self, sections: Iterable[Section]) -> None:
        """Withdraw an unasked proposal if all of its slides have an accession already."""
        if self._is_unasked and all(
            e.details.accession for e in sections if e.name in self.proposed
        ):
            self._put_away()

    def _items(self) -> list[Item]:
        tray = self._state.tray
        pattern = likely_pattern(tray.folder, tray.slides) if tray else None
        by_names = Item("Group by file names…", lambda: self._begin(pattern or _USUAL))
        return [by_names, Item("Group by a sheet…", self._ask_for_sheet)]

    def _begin(self, pattern: str) -> None:
        self._is_unasked = False
        self.form["pattern"].setText(pattern)
        self.show()
        self._try(pattern)

    def _try(self, pattern: str) -> None:
        if (tray := self._state.tray) is None:
            return
        try:
            rows = rows_by_pattern(pattern, tray.folder, tray.slides)
        except WhereSeeError as error:
            rows, summary = [], str(error)
        else:
            cases = len({case_key(each.case) for each in rows})
            summary = (
                f"By this pattern, {len(rows)} of the {len(tray.slides)} file names give {cases} "
                f"case{'s' * (cases != 1)}. Check the list before you confirm."
            )
        self.proposed = {each.name: each for each in rows}
        self.summary.display(summary)
        self.confirm.setEnabled(bool(rows))
        self._state.refresh()

    def _put_away(self) -> None:
        self.proposed, self._is_unasked = {}, False
        self.hide()
        self._state.refresh()

    def _confirm(self) -> None:
        """Keep the proposed cases under the guideline in use, since a name gives only a marker."""
        own = self._state.model.assay
        same = {name for name, each in ASSAYS.items() if own and each.marker == own.marker}
        self._keep(
            [
                each.model_copy(update={"assay": own.name}) if own and each.assay in same else each
                for each in self.proposed.values()
            ]
        )

    def _ask_for_sheet(self) -> None:
        tray = self._state.tray
        if tray and (path := dialogs.ask_for_table(self, "Slides and cases", self._state.session)):
            try:
                rows = _rows_of(path, tray)
            except WhereSeeError as error:
                self._state.show_problem(str(error))
            else:
                self._keep(rows)

    def _keep(self, rows: list[Expected]) -> None:
        state = self._state
        with state.acting():
            if tray := state.tray:
                kept = tray.confirm(rows)
                self._put_away()
                state.cases.of_tray.start(state.slides.reader)
                state.follow_sheet()
                state.show_news(f"The cases are kept in {kept.name}, which a spreadsheet can edit.")


def _rows_of(sheet: Path, tray: Worklist) -> list[Expected]:
    """Return the sheet's rows for the tray's cases, since a sheet may list a whole study."""
    rows = [each for each in Sheet(sheet, tray.slides).expected if each.case]
    if not (cases := {case_key(each.case) for each in rows if each.address}):
        raise WhereSeeError(f"{sheet.name} gives none of these slides a case.")
    return [
        e.model_copy(update={"name": name_in(listed_path(tray.folder), path_of(e.address))})
        if e.address
        else e
        for e in rows
        if case_key(e.case) in cases
    ]
