"""Lays out the Slide page, and acts on its choices of regions and rule."""

from functools import partial

from napari_wheresee.plugin import dialogs, keys
from napari_wheresee.plugin.layers.region_layers import Purpose
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.slide.class_panel import ClassPanel
from napari_wheresee.plugin.pages.slide.control_panel import ControlPanel, mark_control
from napari_wheresee.plugin.pages.slide.displaced_panel import DisplacedPanel
from napari_wheresee.plugin.pages.slide.sign_off import SignOffPanel
from napari_wheresee.plugin.pages.slide.summary_panel import RULES, Place, SummaryPanel
from napari_wheresee.plugin.scoring.outdated import why_outdated
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import column, on_click, scrolled
from napari_wheresee.scoring.results.decided import Patch

_OLD_MAP = "The new map takes its place once every tile of it is scored."


class SlidePage(Page):
    title = "Slide"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self.displaced, self.sign_off = DisplacedPanel(state), SignOffPanel(state)
        self.controls, self.classes = ControlPanel(state), ClassPanel(state)
        self.summary = summary = SummaryPanel(self.classes, self.controls, self.displaced)
        self._piece: Patch | None = None
        self.setLayout(column((scrolled(column(summary, None)), 1), self.sign_off))
        on_click(summary.include, partial(self._draw_region, Purpose.INCLUDE))
        on_click(summary.every_cell, partial(self._draw_region, Purpose.EVERY_CELL))
        on_click(summary.exclude, partial(self._draw_region, Purpose.EXCLUDE))
        on_click(summary.load, self._ask_for_regions)
        on_click(summary.control, lambda: mark_control(state, self._piece))
        summary.count.shares.picked.connect(state.show_only)
        summary.rule.activated.connect(self._rule_chosen)
        summary.places.picked.connect(self._go_to_place)
        on_click(summary.to_hot_spot, state.glide_to_hot_spot)
        state.scoring_began.connect(self.come_forward)

    def keys(self) -> keys.Actions:
        return {keys.SIGN_OFF: self._go_to_sign_off}

    def refresh(self) -> None:
        state, summary = self.state, self.summary
        summary.setVisible(state.session is not None)
        if state.session:
            findings = state.session.findings
            summary.show_findings(findings, state.session.cells.only)
            summary.control.setVisible(self._piece in findings.reviewed.pieces)
            self.controls.show_findings(findings)
            self.displaced.show_findings(findings)
            outdated = why_outdated(findings.basis, state.basis, "slide")
            under_way = outdated and findings.review.next_map
            summary.outdated.say(f"{outdated} {_OLD_MAP}" if under_way else outdated)
            summary.every_cell.setVisible(bool(state.model.method.finder))
        self.classes.refresh()
        self.sign_off.refresh()

    def _go_to_sign_off(self) -> None:
        self.come_forward()
        self.sign_off.comment.setFocus()

    def _draw_region(self, purpose: Purpose) -> None:
        if session := self.state.session:
            with self.state.acting():
                session.editor.check_open()
                session.region_layers.start_drawing(purpose)

    def _ask_for_regions(self) -> None:
        if path := dialogs.ask_for_regions(self, self.state.session):
            self.state.regions_chosen.emit(path)

    def _rule_chosen(self, index: int) -> None:
        self.state.edit(lambda editor: editor.set_rule(RULES[index]))

    def _go_to_place(self, place: Place) -> None:
        self._piece = place.patch
        self.state.glide_to(place.patch.box)
        self.refresh()
