"""The mouse's tools for cells: the brush, and the click that adds, classes or removes one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import shapely
from qtpy.QtGui import QCursor

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.regions import box_around
from napari_wheresee.plugin.mouse import Point, Tool
from napari_wheresee.plugin.napari_private import canvas_widget
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.menus import Item, pop_up
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.decision.corrections import Stroke
from napari_wheresee.scoring.tile.looking_again import cell_at, missed_cells

# The brush's radius in screen pixels, and the least in µm, which is about that of a cell.
_ON_SCREEN, _LEAST = 16, 6
# In µm from a nucleus's centre, within which a click is on that cell.
_ON_NUCLEUS = 4.5


class CellEditing:
    def __init__(self, state: DockState) -> None:
        self._state = state
        self.click = Tool("Edit", self._edit_cell_at)
        self.brushes: dict[bool, Tool] = {}
        for tumour, name in ((True, "Brush tumour"), (False, "Brush not tumour")):
            done = partial(self._finish_stroke, tumour)
            self.brushes[tumour] = Tool(name, done, partial(self._preview_stroke, tumour))

    def _stroke(self, tumour: bool, points: list[Point]) -> Stroke:
        session = self._state.session
        assert session is not None
        pixel = session.view.screen_pixel
        radius = round(max(_ON_SCREEN * pixel, _LEAST / (session.slide.mpp or 1)), 1)
        path = shapely.LineString([points[0], *points]).simplify(pixel)
        return Stroke(tuple((round(x, 1), round(y, 1)) for x, y in path.coords), radius, tumour)

    def _preview_stroke(self, tumour: bool, points: list[Point]) -> None:
        if session := self._state.session:
            made = session.editor.review.corrections.strokes
            session.strokes.show((*made, self._stroke(tumour, points)))

    def _finish_stroke(self, tumour: bool, points: list[Point]) -> None:
        self._state.leaving.emit()
        self._state.edit(partial(self._brush, self._stroke(tumour, points)))

    def _brush(self, stroke: Stroke, editor: Editor) -> None:
        known, missed = editor.known_cells(box_around(stroke.shape)), None
        if stroke.tumour and self._can_measure(editor):
            missed = self._run_finder(editor, missed_cells, stroke.shape, known)
        if added := editor.brush(stroke, missed):
            self._state.show_news(
                f"A keener look found cells there, which are marked as yours: {added}."
            )

    def _can_measure(self, editor: Editor) -> bool:
        then, now = editor.findings.basis, self._state.basis
        return bool(then and now and then.pixel_size == now.pixel_size and now.method.finder)

    def _run_finder(self, editor: Editor, look: Callable[..., Any], *where: object) -> Any:
        state = self._state
        assert state.session is not None
        return look(state.session.slide, *where, state.model.loaded.finder, editor.findings.assay)

    def _edit_cell_at(self, path: list[Point]) -> None:
        state, session = self._state, self._state.session
        assert session is not None and session.findings.basis is not None
        if (cell := session.cells.cell_near(*path[0], _ON_NUCLEUS)) is None:
            state.edit(partial(self._add, path[0]))
            return
        now = cell["grade"] if cell["tumour"] else None
        names: dict[int | None, str] = {
            at: f"Tumour, {name}" for at, name in enumerate(session.findings.basis.cell_classes)
        }
        items = []
        for grade, name in {**names, None: "Not tumour"}.items():
            give = partial(Editor.class_cell, cell=cell, grade=grade)
            items.append(Item(name, partial(state.edit, give), is_ticked=bool(grade == now)))
        remove = Item("Remove", partial(state.edit, lambda editor: editor.remove_cell(cell)))
        pop_up(canvas_widget(state.viewer), [*items, None, remove], QCursor.pos())

    def _add(self, point: Point, editor: Editor) -> None:
        cells = self._state.session.cells if self._state.session else None
        if not (cells and cells.is_drawn) or cells.only is not None:
            raise WhereSeeError("Zoom in until you see the cells, of every class, to add one.")
        if not self._can_measure(editor):
            raise WhereSeeError("Score the slide again to add cells to it.")
        editor.add_cell(self._run_finder(editor, cell_at, *point))
