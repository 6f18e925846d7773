"""The buttons that correct cells, and the classifier that learns from the brush."""

from dataclasses import replace
from functools import partial

from qtpy.QtWidgets import QWidget

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.cells.editing import CellEditing
from napari_wheresee.plugin.mouse import Tool
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.counted_cells import NOT_STORED, has_cells, with_learning
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings

_BRUSHING = "Drag over the cells. Press the button again to move the slide."
_EDITING = "Click a nucleus to add its cell, or a dot to change or remove it."


class TumourPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._editing = state, CellEditing(state)
        self._job = state.job("learn from the strokes")
        # What the preview was made from.
        self._taught_from: Findings | None = None
        self.brushes = {
            True: toggle("Brush tumour", f"Key: {keys.BRUSH_TUMOUR}"),
            False: toggle("Brush not tumour", f"Key: {keys.BRUSH_OTHER}"),
        }
        self.edit = toggle("Edit", "Add, remove or class single cells.")
        self.learn = button("Learn", f"Find more cells like the brushed ones. Key: {keys.LEARN}")
        self.apply, self.discard = button("Apply"), button("Discard")
        self.keep = toggle(
            "Keep for tray", "Slides that are opened for the first time start with it."
        )
        self.clear = button("Clear", "Remove this slide's corrections of cells.")
        self.about = Text(style=SMALL_STYLE)
        learning = row(self.learn, self.apply, self.discard, self.keep, self.clear)
        self.setLayout(column(row(self.edit, *self.brushes.values()), learning, self.about))
        for tumour, each in self.brushes.items():
            on_click(each, partial(self.take_brush, tumour))
        on_click(self.edit, partial(self._take, self._editing.click))
        on_click(self.learn, self.learn_from_strokes)
        on_click(self.apply, self._apply)
        on_click(self.discard, self._discard)
        on_click(self.keep, self._keep_for_tray)
        on_click(self.clear, lambda: state.edit(Editor.clear_cells))
        state.changed.connect(self._drop_if_outdated, priority=2)

    def refresh(self) -> None:
        state, session = self._state, self._state.session
        assert session is not None
        corrections, is_open = session.editor.review.corrections, not session.editor.obstacle
        for each in (self.edit, *self.brushes.values()):
            each.setChecked(state.mouse.tool == each.text())
            each.setEnabled(is_open)
        is_offered, classifier = session.preview is not None, corrections.classifier
        for each in (self.apply, self.discard):
            each.setVisible(is_offered)
        self.learn.setVisible(bool(corrections.strokes) and not is_offered)
        self.learn.setEnabled(is_open and not self._job.busy)
        has_any = bool(classifier or corrections.strokes or corrections.cells)
        self.clear.setVisible(is_open and has_any and not is_offered)
        self.keep.setVisible(bool(classifier and state.tray) and not is_offered)
        self.keep.setChecked(
            bool(classifier and classifier.for_other_slides == state.usual.classifier)
        )
        if session.preview:
            now, then = (_tumour_cells(each) for each in (session.findings, session.preview))
            self.about.display(
                f"With what it has learnt, {then:,} cells are tumour instead of {now:,}."
            )
        elif not self._job.busy:
            in_use = "A classifier that learnt from strokes is in use." if classifier else None
            is_brushing = any(each.isChecked() for each in self.brushes.values())
            self.about.display(
                _EDITING if self.edit.isChecked() else _BRUSHING if is_brushing else in_use
            )

    def take_brush(self, tumour: bool) -> None:
        self._take(self._editing.brushes[tumour])

    def _take(self, tool: Tool) -> None:
        """Take up a tool, or put it down if it is in hand."""
        with self._state.acting():
            if not (self._state.session and has_cells(self._state.session.findings)):
                raise WhereSeeError(NOT_STORED)
            self._state.session.editor.check_open()
            self._state.mouse.toggle(tool)

    def learn_from_strokes(self) -> None:
        self._state.leaving.emit()
        if session := self._state.session:
            with self._state.acting():
                session.editor.check_open()
                if self._state.is_scoring_slide:
                    raise WhereSeeError("Wait until the slide is scored, or cancel that, to learn.")
                self._put_down()
                self._taught_from = session.findings
                work = partial(with_learning, session.findings)
                self._job.start(work, self._offer, self._report_failure, self._advance)

    def _put_down(self) -> None:
        if self._state.mouse.tool in [each.text() for each in (self.edit, *self.brushes.values())]:
            self._state.mouse.take(None)

    def _advance(self, stage: str, done: int, total: int, _figures: object = None) -> None:
        self.about.display(f"{stage}: {done} of {total} tiles.")

    def _report_failure(self, problem: str) -> None:
        self._discard()
        self._state.show_problem(problem)

    def _offer(self, preview: Findings) -> None:
        if (session := self._state.session) and self._state.shows_cells:
            session.preview = preview
            self._state.refresh()

    def _apply(self) -> None:
        if (session := self._state.session) and (preview := session.preview):
            session.preview = None
            corrections = preview.review.corrections
            self._state.edit(lambda editor: editor.correct("Apply the classifier", corrections))

    def _discard(self) -> None:
        self._job.cancel()
        self._taught_from = None
        if session := self._state.session:
            session.preview = None
        self._state.refresh()

    def _drop_if_outdated(self) -> None:
        session = self._state.session
        if session and (session.editor.obstacle or self._state.is_hidden):
            self._put_down()
        if self._taught_from and not (session and session.findings is self._taught_from):
            self._discard()

    def _keep_for_tray(self) -> None:
        state = self._state
        with state.acting():
            if state.tray and state.session:
                own = state.session.editor.review.corrections.classifier
                kept = own.for_other_slides if own and self.keep.isChecked() else None
                state.tray.keep_classifier(kept)
                state.usual = replace(state.usual, classifier=kept)


def _tumour_cells(findings: Findings) -> int:
    return count.tumour if (count := findings.brief.cells) else 0
