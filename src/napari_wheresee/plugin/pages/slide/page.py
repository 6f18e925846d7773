"""The Slide page: the slide's score, what is left to do, its regions, and signing it off."""

from functools import partial

from qtpy.QtGui import QCursor

from napari_wheresee.calibration.known_controls import recognised_controls
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import RegionClass
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.slide.region_panel import RegionPanel
from napari_wheresee.plugin.pages.slide.sign_off import SignOffPanel
from napari_wheresee.plugin.pages.to_do_list import ToDoList
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, make_scrollable, on_click, row
from napari_wheresee.plugin.widgets.menus import Item, pop_up
from napari_wheresee.plugin.widgets.result_view import HeadlineView, Shares
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review import headlines, to_do
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.headlines import Headline
from napari_wheresee.review.outdated import why_outdated
from napari_wheresee.review.to_do import Step, ToDo
from napari_wheresee.scoring.results.wording import hot_spot, size_of

_UNSCORED = Headline("Not scored", why="Press Score slide, or draw around the invasive tumour.")
_GUIDE = (
    "Draw the tumour here. Its regions are proposed for each marker of the block as you open it."
)


class SlidePage(Page):
    title = "Slide"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self.headline, self.shares, self.to_do = HeadlineView(), Shares(), ToDoList(state)
        self.regions, self.sign_off = RegionPanel(state), SignOffPanel(state)
        self.hot_spot, self.to_hot_spot = Text(style=SMALL_STYLE), button("Go there")
        hot = row((self.hot_spot, 1), self.to_hot_spot)
        evidence = column(self.headline, self.shares, hot, self.to_do, (self.regions, 1000), None)
        self.setLayout(column((make_scrollable(evidence), 1), self.sign_off))
        self.shares.picked.connect(state.show_only)
        on_click(self.to_hot_spot, state.glide_to_hot_spot)
        state.scoring_began.connect(self.come_forward)
        state.step_wanted.connect(self._take_step)

    @property
    def tab(self) -> str:
        session = self.state.session
        brief = headlines.in_brief(session.findings) if session and not self.state.is_hidden else ""
        return f"{self.title}: {brief}" if brief else self.title

    def keys(self) -> keys.Actions:
        return {keys.SIGN_OFF: partial(self._take_step, Step.SIGN)}

    def refresh(self) -> None:
        state, session = self.state, self.state.session
        if session is None:
            return
        findings = session.preview or session.findings
        result = findings.result_of(session.core) if session.core else findings.reviewed
        headline = headlines.of_slide(findings) if findings.basis else _UNSCORED
        if findings.review.proposed and not findings.basis:
            headline = _UNSCORED._replace(why="Check the dashed regions, and accept them to score.")
        if state.is_guide and (listed := state.cases.row):
            headline = Headline(listed.assay, why=_GUIDE)
        self.headline.display(
            headline._replace(beside="a preview") if session.preview else headline
        )
        self.shares.show_shares(result.cells, session.cells.only, result.shares)
        self.hot_spot.display(hot_spot(result))
        self.to_hot_spot.setVisible(result.hot_spot is not None)
        self._show_to_do(session.findings)
        self.regions.setVisible(not state.shows_cells)
        self.regions.refresh(session)
        self.sign_off.refresh(session)

    def _show_to_do(self, findings: Findings) -> None:
        items, is_asking = to_do.for_slide(findings), self.sign_off.is_asking
        # The form and the bar of progress say these already.
        said = {Step.ASSESS_CONTROLS: not is_asking, Step.SCORE: self.state.is_scoring_slide}
        said[Step.ACCEPT_REGIONS] = not is_asking
        items = [each for each in items if not said.get(each.step)]
        asked = len(to_do.questions_before_signing(findings)) if is_asking else 0
        if (known := recognised_controls(findings)) and not findings.reviewed.possible_controls:
            text = "Confirm the piece that looks like your control."
            items.insert(asked, ToDo(text, Step.NAME_CONTROL, Box.holding(e.box for e in known)))
        outdated = why_outdated(findings.basis, self.state.basis, "slide")
        if outdated and not findings.review.signed:
            items.insert(asked, ToDo(outdated, Step.SCORE))
        items[asked:asked] = self.regions.unanswered()
        self.to_do.show_items(items, asked)

    def _take_step(self, step: Step) -> None:
        if step is Step.SIGN:
            self.state.show_cells(False)
            self.come_forward()
            self.sign_off.form["comment"].setFocus()
        elif step is Step.ACCEPT_REGIONS and not self.state.entry:
            self.come_forward()
        elif step is Step.ASSESS_CONTROLS:
            self.sign_off.form["controls"].showPopup()
        elif step is Step.DRAW_IN_SITU:
            self.come_forward()
            self.regions.draw(RegionClass.IN_SITU)
        elif step is Step.NAME_CONTROL and self.state.session:
            pop_up(self, self._control_items(self.state.session.findings), QCursor.pos())

    def _control_items(self, findings: Findings) -> list[Item]:
        edit, items = self.state.edit, []
        if known := recognised_controls(findings):
            scores = " and ".join(each.expected for each in known)
            add = partial(Editor.add_controls, added=known)
            items.append(Item(f"Mark your usual control ({scores})", partial(edit, add)))
        for each in () if known else findings.reviewed.possible_controls:
            confirm = partial(edit, partial(Editor.confirm_control, possible=each))
            items.append(Item(f"The {each.score} tissue ({size_of(each)}) is a control", confirm))
        return [*items, Item("No piece is a control", partial(edit, Editor.deny_controls))]
