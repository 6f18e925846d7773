"""The slide's one list of regions, in which they are drawn, renamed, classed and deleted."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtGui import QCursor
from qtpy.QtWidgets import QLabel, QWidget

from napari_wheresee.drawing.palette import region_colour
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Region, RegionClass
from napari_wheresee.importing.region_classes import Use
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.calibrated_profile import prepare_scoring
from napari_wheresee.plugin.other_slides import other_slides
from napari_wheresee.plugin.pages.slide.importing import answer, import_regions
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, highlight, on_click, row
from napari_wheresee.plugin.widgets.menus import Item, menu_button, pop_up
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.decisions import Decision
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.region_list import Listed, Proposal, listed_regions
from napari_wheresee.review.to_do import Step, ToDo

_BUTTONS = {
    RegionClass.INVASIVE: "Tumour",
    RegionClass.IN_SITU: "In situ",
    RegionClass.CONTROL: "Control",
}
_UNKNOWN = "Unknown"
_COLUMNS = (
    Column("Region", lambda e: e.name, colour=lambda e: _colour_of(e)),
    Column("Class", lambda e: e.class_name, width=96),
    # There is room for a percentage or for its category.
    Column("Score", lambda e: e.score.split()[-1] if "%" in e.score else e.score, width=62),
    Column("Area, mm²", lambda e: e.area.removesuffix(" mm²"), lambda e: e.area_mm2 or 0, width=80),
)


class RegionPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._picked_name, self._picked_box = state, "", Box(0, 0, 0, 0)
        self.rows: list[Listed] = []
        self.table = Table(_COLUMNS, lambda each: f"{each.name}. {each.remark}", 0)
        self.table.setStyleSheet(SMALL_STYLE)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.buttons = {
            kind: button(name, f"Drag around it: {kind}.") for kind, name in _BUTTONS.items()
        }
        self.other, self.done = menu_button("Other", self._other_items), button("Done")
        self.change = menu_button("Change", self._items, "Or double-click the row.")
        self.remark, self._drawing = Text(style=SMALL_STYLE), QWidget()
        self._drawing.setLayout(row(QLabel("Draw"), *self.buttons.values(), self.other, self.done))
        picked = row((self.remark, 1), self.change)
        self.proposal, self._proposing = Text(style=SMALL_STYLE), QWidget()
        self.accept, self.discard = button("Accept"), button("Discard")
        self._proposing.setLayout(row((self.proposal, 1), self.discard, self.accept))
        highlight(self.accept)
        on_click(self.accept, self._accept)
        on_click(self.discard, lambda: state.edit(lambda e: e.discard(e.review.proposed or ())))
        self.setLayout(column(self._proposing, self._drawing, (self.table, 1000), picked, None))
        for kind, each in self.buttons.items():
            on_click(each, partial(self.draw, kind))
        on_click(self.done, self._stop_drawing)
        self.table.picked.connect(self._pick)
        self.table.opened.connect(self._open)
        self.table.customContextMenuRequested.connect(self._open_current)
        state.regions_chosen.connect(partial(import_regions, state))
        state.step_wanted.connect(self._take_step)

    def refresh(self, session: SlideSession) -> None:
        rows = [*self._list_unused_classes(), *listed_regions(session.findings)]
        self.rows = self.rows if rows == self.rows else rows
        picked, is_open = self._picked, not session.editor.obstacle
        self.table.fill(self.rows, lambda each: each is picked)
        self.table.setVisible(bool(rows))
        self.table.setMinimumHeight(self.table.height_for(min(len(rows), 2)))
        self.table.setMaximumHeight(self.table.height_for(len(rows)))
        self.remark.display(picked and (picked.remark or picked.name))
        self.change.setVisible(bool(picked and is_open))
        proposed = session.findings.review.proposed or ()
        self._proposing.setVisible(bool(proposed and is_open))
        self.proposal.display(
            f"The dashed regions are from {proposed[0].origin}." if proposed else None
        )
        self._drawing.setVisible(is_open)
        self.done.setVisible(session.regions.has_mouse)
        self.other.setVisible(not session.regions.has_mouse)

    def draw(self, kind: RegionClass) -> None:
        with self._state.acting():
            self._state.start_drawing(kind)

    def _accept(self) -> None:
        state = self._state
        if session := state.session:
            with state.acting():
                if is_first := state.starts_scoring(session.editor.review.proposed or ()):
                    prepare_scoring(session.editor, state.model.assay)
                session.editor.accept_proposed()
                if is_first:
                    state.scoring_wanted.emit(session)

    def unanswered(self) -> list[ToDo]:
        labels = [each.name for each in self._list_unused_classes() if each.class_name == _UNKNOWN]
        return [ToDo(f"Choose a class for {each}.", Step.CHOOSE_CLASS) for each in labels[:1]]

    def _list_unused_classes(self) -> Iterator[Listed]:
        """Yield a row for each class of the last import that gave no region."""
        session = self._state.session
        last = session.last_import if session else None
        for label, use in last.imported.uses.items() if last else ():
            if session and use in (None, Use.IGNORE):
                yield Listed(label, "Not used" if use else _UNKNOWN, session.slide.bounds, label)

    @property
    def _picked(self) -> Listed | None:
        named = [each for each in self.rows if each.name == self._picked_name]
        # Several regions can have one name.
        return min(named, key=lambda each: each.box != self._picked_box, default=None)

    def _pick(self, picked: Listed) -> None:
        self._picked_name, self._picked_box = picked.name, picked.box
        self._state.glide_to(picked.box)
        self._state.refresh()

    def _open(self, picked: Listed) -> None:
        self._pick(picked)
        if not self.change.isHidden():
            pop_up(self.table, self._items(), QCursor.pos())

    def _open_current(self, _position: object) -> None:
        if (index := self.table.currentIndex()).isValid():
            self._open(self.table.rows.items[index.row()])

    def _take_step(self, step: Step) -> None:
        if step is Step.CHOOSE_CLASS:
            self._open(next(each for each in self.rows if each.class_name == _UNKNOWN))
        elif step is Step.SEE_DECISIONS:
            for each in [each for each in self.rows if isinstance(each.source, Decision)][:1]:
                self._pick(each)

    def _stop_drawing(self) -> None:
        if session := self._state.session:
            with self._state.acting():
                session.regions.stop_drawing()

    def _other_items(self) -> list[Item | None]:
        kinds = (each for each in RegionClass if each not in _BUTTONS)
        drawing = [Item(each.capitalize(), partial(self.draw, each)) for each in kinds]
        carrying = other_slides(self._state, self, self._state.carrying_wanted.emit)
        return [*drawing, None, Item("Carry from", carrying), Item("Import…", self._ask_for_file)]

    def _ask_for_file(self) -> None:
        if path := dialogs.ask_for_regions(self, self._state.session):
            import_regions(self._state, path)

    def _items(self) -> Iterator[Item | None]:
        state, picked = self._state, self._picked
        if not (picked and state.session):
            return

        def edit(command: Callable[..., object], *given: object) -> Callable[[], None]:
            return lambda: state.edit(lambda editor: command(editor, *given))

        if isinstance(source := picked.source, Decision):
            yield Item("Withdraw it", edit(Editor.withdraw, source))
            return
        if isinstance(source, Proposal):
            yield Item("Discard it", edit(Editor.discard, [source.region]))
            return
        for kind in RegionClass:
            give = edit(Editor.give_class, picked, kind)
            give = partial(answer, state, source, kind) if isinstance(source, str) else give
            yield Item(kind.capitalize(), give, is_ticked=kind.capitalize() == picked.class_name)
        yield None
        if (control := picked.control) and (basis := state.session.findings.basis):
            for score in basis.scores:
                expect = edit(Editor.expect_of_control, control, score)
                yield Item(f"It should read {score}", expect, is_ticked=score == control.expected)
        if (region := picked.region) and region.include:
            ish, every = region.for_ish, region.every_cell
            for name, is_on, changed in (
                ("Mark for ISH", ish, replace(region, for_ish=not ish)),
                ("Count every cell", every, replace(region, every_cell=not every)),
            ):
                yield Item(name, edit(Editor.change_region, region, changed, name), is_ticked=is_on)
        if picked.region:
            yield Item("Reshape", partial(self._reshape, picked.region))
        if picked.is_named:
            yield Item("Rename…", partial(self._rename, picked))
            yield Item("Delete", edit(Editor.delete, picked))

    def _reshape(self, region: Region) -> None:
        if session := self._state.session:
            with self._state.acting():
                self._state.mouse.take(None)
                session.regions.reshape(region)
                self._state.show_news("Drag its corners, and then press Done.")

    def _rename(self, picked: Listed) -> None:
        if name := dialogs.ask_for_name(self, "The region's name:", picked.name):
            self._picked_name = name
            self._state.edit(lambda editor: editor.rename(picked, name))


def _colour_of(listed: Listed) -> str | None:
    region = listed.source.region if isinstance(listed.source, Proposal) else listed.region
    return region_colour(region) if region else None
