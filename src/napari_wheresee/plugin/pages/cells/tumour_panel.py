"""Correcting what is tumour: the brush, and the classifier that learns from it."""

from dataclasses import replace
from functools import partial

from qtpy.QtGui import QHideEvent
from qtpy.QtWidgets import QWidget

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.pages.cells.brush import Brush
from napari_wheresee.plugin.pages.cells.recounting import recounted
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.progress import Progress
from napari_wheresee.review.counted_cells import NOT_STORED, has_cells, taught
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings

_BRUSHING = "Drag over the cells. Press the button again to move the slide."


class TumourPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._brush, self._job = (
            state,
            Brush(state),
            state.job("learn from the strokes"),
        )
        # What the preview was made from.
        self._taught_from: Findings | None = None
        self.brushes = {
            True: toggle("Brush tumour", f"Key: {keys.BRUSH_TUMOUR}"),
            False: toggle("Brush not tumour", f"Key: {keys.BRUSH_OTHER}"),
        }
        self.learn = button("Learn", f"Find more cells like the brushed ones. Key: {keys.LEARN}")
        self.apply, self.discard = button("Apply"), button("Discard")
        self.keep = toggle(
            "Keep for tray", "Slides that are opened for the first time start with it."
        )
        self.clear = button("Clear", "Remove this slide's strokes and classifier.")
        self.about = Text(style=SMALL_STYLE)
        learning = row(self.learn, self.apply, self.discard, self.keep, self.clear)
        self.setLayout(column(row(*self.brushes.values()), learning, self.about))
        for tumour, each in self.brushes.items():
            on_click(each, partial(self.take_brush, tumour))
        on_click(self.learn, self.learn_from_strokes)
        on_click(self.apply, self._apply)
        on_click(self.discard, self._discard)
        on_click(self.keep, self._keep_for_tray)
        on_click(self.clear, lambda: state.edit(_clear))
        state.changed.connect(self._drop_if_outdated, priority=2)
        state.slide_changed.connect(self._put_down)

    def refresh(self) -> None:
        state, session = self._state, self._state.session
        assert session is not None
        corrections, is_open = session.editor.review.corrections, not session.editor.obstacle
        for tumour, each in self.brushes.items():
            each.setChecked(self._brush.tumour is tumour)
            each.setEnabled(is_open)
        is_offered, classifier = session.preview is not None, corrections.classifier
        for each in (self.apply, self.discard):
            each.setVisible(is_offered)
        self.learn.setVisible(not is_offered)
        self.learn.setEnabled(is_open and bool(corrections.strokes) and not self._job.busy)
        self.clear.setVisible(
            is_open and not is_offered and bool(classifier or corrections.strokes)
        )
        self.keep.setVisible(bool(classifier and state.tray) and not is_offered)
        self.keep.setChecked(
            bool(classifier and classifier.for_other_slides == state.usual.classifier)
        )
        if session.preview:
            now, then = (_tumour_cells(each) for each in (session.findings, session.preview))
            self.about.say(
                f"With what it has learnt, {then:,} cells are tumour instead of {now:,}."
            )
        elif not self._job.busy:
            in_use = "A classifier that learnt from strokes is in use." if classifier else None
            self.about.say(in_use if self._brush.tumour is None else _BRUSHING)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._put_down()
        super().hideEvent(event)

    def take_brush(self, tumour: bool) -> None:
        """Or puts it down."""
        with self._state.acting():
            if not (self._state.session and has_cells(self._state.session.findings)):
                raise WhereSeeError(NOT_STORED)
            self._brush.take(None if self._brush.tumour is tumour else tumour)

    def learn_from_strokes(self) -> None:
        self._state.leaving.emit()
        if session := self._state.session:
            with self._state.acting():
                session.editor.check_open()
                if self._state.is_scoring_slide:
                    raise WhereSeeError("Wait until the slide is scored, or cancel that, to learn.")
                self._put_down()
                self._taught_from = session.findings
                work = partial(_preview, session.findings)
                self._job.start(work, self._offer, self._failed, self._advance)

    def _put_down(self) -> None:
        self._brush.take(None)

    def _advance(self, stage: str, done: int, total: int, _figures: object = None) -> None:
        self.about.say(f"{stage}: {done} of {total} tiles.")

    def _failed(self, problem: str) -> None:
        self._discard()
        self._state.say(problem)

    def _offer(self, preview: Findings) -> None:
        if session := self._state.session:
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
        if session and session.editor.obstacle:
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


def _preview(findings: Findings, progress: Progress) -> Findings:
    corrections = replace(findings.review.corrections, classifier=taught(findings))
    return recounted(findings, corrections, progress)


def _clear(editor: Editor) -> None:
    cleared = replace(editor.review.corrections, strokes=(), classifier=None)
    editor.correct("Clear the strokes and the classifier", cleared)


def _tumour_cells(findings: Findings) -> int:
    return count.tumour if (count := findings.brief.cells) else 0
