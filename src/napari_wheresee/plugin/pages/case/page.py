"""The Case page: a patient's markers together, what needs a second look, ISH and the report."""

from qtpy.QtWidgets import QApplication

from napari_wheresee.cases.patient_case import PatientCase
from napari_wheresee.cases.sections import Section
from napari_wheresee.plugin.other_slides import other_slides
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.case.ish_panel import IshPanel
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import (
    button,
    column,
    highlight,
    make_scrollable,
    on_click,
    row,
)
from napari_wheresee.plugin.widgets.menus import menu_button
from napari_wheresee.plugin.widgets.result_view import HeadlineView
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.headlines import Headline

_COLUMNS = (
    Column("Stain", lambda each: each.title, width=64),
    Column("Block", lambda each: each.details.block, width=46),
    Column("Result", lambda each: _regions_of(each) if each.is_guide else each.result),
    Column("Signed by", lambda e: e.signed.by if e.signed else _state_of(e), width=112),
)
_ALONE = "This slide is in no case. Type its accession above, or group the slides of its tray."
_MOST_ROWS = 7


class CasePage(Page):
    title, on_request = "Case", "The case and its ISH"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self.headline, self.warnings = HeadlineView(), Text(style=WARNING_STYLE + SMALL_STYLE)
        self.table, self.ish = Table(_COLUMNS, _tip, 2), IshPanel(state)
        self.table.setStyleSheet(SMALL_STYLE)
        self.beside = menu_button(
            "Beside",
            lambda: other_slides(state, self, state.beside_wanted.emit),
            "Show another slide beside this one.",
        )
        self.copy = button("Copy", "Put the signed results on the clipboard, as a synoptic text.")
        self.export = button("Report…", "One page for the case, or the same text as a file.")
        above = column(self.headline, self.table, self.warnings, self.ish, None)
        self.setLayout(
            column((make_scrollable(above), 1), row(self.beside, self.export, self.copy))
        )
        self.table.opened.connect(lambda section: state.slide_wanted.emit(section.path))
        on_click(self.copy, self._copy)
        on_click(self.export, state.case_export_wanted.emit)
        state.cases.progressed.connect(self._refresh_if_shown)

    @property
    def is_needed(self) -> bool:
        section = self.state.cases.section
        return bool(section and section.details.accession)

    def _refresh_if_shown(self) -> None:
        if self.isVisible():
            self.refresh()

    def refresh(self) -> None:
        case, own = self.state.cases.case or PatientCase("", ()), self.state.cases.section
        signed, markers = sum(bool(each.signed) for each in case.markers), len(case.markers)
        why = (
            f"{signed} of {markers} signed. Double-click a slide to open it."
            if case.name
            else _ALONE
        )
        is_listed = self.state.cases.survey.is_done or not case.name
        her2 = f"HER2 {case.her2}" if case.her2 and is_listed else ""
        name = case.name if len(case.name) < 19 else f"…{case.name[-16:]}"
        self.headline.display(Headline(name or "No case", her2, why, case.name))
        self.table.fill(case.sections, lambda each: bool(own and each.path == own.path))
        self.table.setFixedHeight(self.table.height_for(min(len(case.sections), _MOST_ROWS)))
        self.warnings.display("\n".join(case.warnings))
        self.ish.refresh(case)
        highlight(self.copy, 0 < signed == markers and not self.ish.is_awaited)

    def _copy(self) -> None:
        self.state.leaving.emit()
        with self.state.acting():
            stored = self.state.cases.reading()()
            if clipboard := QApplication.clipboard():
                clipboard.setText(stored.text)
            left = [each.title for each in stored.case.markers if not each.signed]
            self.state.show_news(
                "Copied." + f" Not signed, and so left out: {', '.join(left)}." * bool(left)
            )


def _regions_of(section: Section) -> str:
    count = len(section.own_regions)
    return f"{count} region{'s' * (count > 1)}" * bool(count)


def _state_of(section: Section) -> str:
    return "" if section.is_guide else f"({section.standing.state})"


def _tip(section: Section) -> str:
    signed = f"Signed {section.signed.at:%Y-%m-%d %H:%M}." if section.signed else None
    return f"{section.name}. {signed or section.standing.problem or ''}"
