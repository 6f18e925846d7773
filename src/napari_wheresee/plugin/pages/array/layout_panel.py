"""Finding the cores, correcting them and their grid, and loading the map of cases."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QWidget

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.importing.imported_cores import imported_cores
from napari_wheresee.importing.region_files import read_annotations
from napari_wheresee.microarray.cores import Core, Microarray
from napari_wheresee.microarray.finding import find_cores
from napari_wheresee.microarray.matching import UNORIENTED, with_map_from
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.mouse import Point, Tool
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, on_click, row
from napari_wheresee.plugin.widgets.menus import Item, menu_button
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.tile import refusals
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.survey import survey

_RESIZING = 1.1
_CHANGES_OF_GRID: dict[str, Callable[[Microarray], Microarray | None]] = {
    "Turn clockwise": Microarray.turned,
    "Flip left for right": Microarray.flipped,
    "Drop empty rows and columns": Microarray.without_empty_lines,
    "The grid is right": lambda array: replace(array, doubts=()),
    "Forget the map": lambda array: replace(array, case_map=None),
    "This is no microarray": lambda _: None,
}


class LayoutPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._job = state, state.job("find the cores")
        self.search = button("Find cores", "Find the cores and their grid, and score each.")
        self.load = button("Import…", "Cores from QuPath's GeoJSON.")
        self.map = button("Map…", "A table of the cases, as a grid or as a list.")
        changes = [Item(k, partial(self._change, k, v)) for k, v in _CHANGES_OF_GRID.items()]
        self.grid = menu_button("Grid", lambda: changes, "Turn or flip it.")
        actions: dict[str, Callable[[Core], object]] = {
            "Move": self._move,
            "Rename…": self._rename,
            "Enlarge": partial(self._resize, _RESIZING),
            "Shrink": partial(self._resize, 1 / _RESIZING),
            "Remove": lambda core: self._change(f"Remove {core.name}", lambda a: a.removed(core)),
        }
        of_core = [Item(name, partial(self._with_core, each)) for name, each in actions.items()]
        self.core = menu_button("Core", lambda: [Item("Add", self._add), *of_core], "Correct one.")
        self.setLayout(row(self.search, self.load, self.map, self.grid, self.core))
        on_click(self.search, self._find)
        on_click(self.load, self._ask_for_cores)
        on_click(self.map, self._ask_for_map)
        state.mouse.clicked.connect(self._choose_core_at)
        state.slide_changed.connect(self._job.cancel)

    def refresh(self, session: SlideSession) -> None:
        self.setVisible(not session.editor.reader.name)
        self.search.setText("Finding…" if self._job.busy else "Find cores")
        for each in (self.map, self.grid, self.core):
            each.setEnabled(session.editor.review.array is not None)

    def _find(self) -> None:
        if session := self._state.session:
            with self._state.acting():
                session.editor.check_open()
                self._job.start(
                    partial(_find_array, session.slide), self._take, self._state.show_failure
                )

    def _take(self, array: Microarray) -> None:
        with self._state.acting():
            self._state.change_array("Find the cores", array)

    def _ask_for_cores(self) -> None:
        if path := dialogs.ask_for_regions(self, self._state.session):
            with self._state.acting():
                assert self._state.session is not None
                if not (cores := imported_cores(read_annotations(path), self._state.session.slide)):
                    raise WhereSeeError(f"{path} holds no cores. In QuPath, export all objects.")
                self._state.change_array("Import the cores", cores)

    def _ask_for_map(self) -> None:
        if path := dialogs.ask_for_table(self, "Map of the microarray", self._state.session):
            self._change("Load the map", partial(self._load_map, path))

    def _load_map(self, path: Path, array: Microarray) -> Microarray:
        assert self._state.session is not None
        mapped = with_map_from(array, path, self._state.session.slide.name)
        if UNORIENTED not in mapped.doubts:
            return mapped
        first = mapped.present[0]
        question = (
            "The map has no empty place that shows which way up the array lies. Is the core that "
            f"is named {first.name} on the slide that of {mapped.case_of(first) or 'no case'}, "
            "with the rows and columns running as in the map?"
        )
        if not dialogs.ask_to_confirm(self, question):
            raise WhereSeeError("Turn or flip the grid in its menu, and then load the map again.")
        return replace(mapped, doubts=tuple(e for e in mapped.doubts if e != UNORIENTED))

    def _change(self, name: str, change: Callable[[Microarray], Microarray | None]) -> None:
        if (session := self._state.session) and (array := session.editor.review.array):
            with self._state.acting():
                self._state.change_array(name, change(array))

    def _with_core(self, action: Callable[[Core], object]) -> None:
        if (session := self._state.session) and session.core:
            action(session.core)
        else:
            self._state.show_problem("Click a core in the grid first.")

    def _add(self) -> None:
        self._await_click(lambda point: self._change("Add a core", lambda a: a.added(*point)))
        self._state.show_news("Click the middle of the new core on the slide.")

    def _move(self, core: Core) -> None:
        name = f"Move {core.name}"
        self._await_click(lambda point: self._change(name, lambda a: a.moved(core, *point)))
        self._state.show_news(f"Click the slide where the middle of {core.name} is.")

    def _resize(self, factor: float, core: Core) -> None:
        self._change(f"Resize {core.name}", lambda array: array.resized(core, factor))

    def _rename(self, core: Core) -> None:
        question = f"A new name for {core.name}. A core that has it gets {core.name} instead."
        if name := dialogs.ask_for_name(self, question, core.name):
            self._change(f"Rename {core.name}", lambda array: array.renamed(core, name))

    def _await_click(self, action: Callable[[Point], object]) -> None:
        def place(path: list[Point]) -> None:
            action(path[0])
            self._choose_core_at(path[0])

        self._state.mouse.take(Tool("Place a core", place, is_used_once=True))

    def _choose_core_at(self, point: Point) -> None:
        session = self._state.session
        if session and (array := session.editor.review.array) and (core := array.core_at(*point)):
            session.core_number = core.number
            self._state.refresh()


def _find_array(slide: Slide, progress: Progress) -> Microarray:
    survey(slide, progress)
    if (reason := refusals.for_slide(slide)) or (array := find_cores(slide)) is None:
        raise WhereSeeError(reason or Code.NO_CORES())
    return array
