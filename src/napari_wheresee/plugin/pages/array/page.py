"""Lays out the Array page, and goes from core to core."""

from functools import partial

from qtpy.QtGui import QResizeEvent
from qtpy.QtWidgets import QFrame, QScrollArea

from napari_wheresee.common.progress import Progress
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.microarray.cores import Core
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.pages.array.core_panel import CorePanel
from napari_wheresee.plugin.pages.array.grid import CoreGrid
from napari_wheresee.plugin.pages.array.layout_panel import LayoutPanel
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import column
from napari_wheresee.plugin.widgets.pictures import as_image
from napari_wheresee.plugin.widgets.result_view import HeadlineView
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.core_headlines import square_of
from napari_wheresee.review.headlines import Headline
from napari_wheresee.review.outdated import why_outdated
from napari_wheresee.slides import Slide
from napari_wheresee.slides.source import RGB

_PICTURE_SIDE, _SCROLL_BAR = 128, 16
_NO_SLIDE = "Open a tissue microarray to find its cores."
_NO_CORES = "If this slide is a tissue microarray, choose its assay and press Find cores."
_NOT_FOR_READERS = "The cores are found for all readers, with no name entered on the Study page."
_NO_CURRENT = "Click a core, or use the arrow keys. A digit chooses its result, and Enter signs it."


class ArrayPage(Page):
    title, shows_answers, on_request = "Array", False, "Score a microarray"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self._job = state.job("draw the cores")
        self._slide: Slide | None = None
        self.cores, self.grid, self.current = LayoutPanel(state), CoreGrid(), CorePanel(state)
        self.advice, self.warnings = Text(), Text(style=WARNING_STYLE + SMALL_STYLE)
        self._scroll = QScrollArea()
        self._scroll.setWidget(self.grid)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self.headline = HeadlineView()
        above = self.headline, self.cores, self.warnings
        self.setLayout(column(*above, (self._scroll, 1000), self.advice, self.current, None))
        self.grid.picked.connect(self._go_to)
        self.grid.entered.connect(self.current.sign_core)
        self.current.signed.connect(self._go_to_next)
        state.core_wanted.connect(self._go_to)
        state.cores_changed.connect(self.come_forward)
        # After the Slide page has come forward.
        state.scoring_began.connect(self._come_forward_if_needed, priority=-1)

    @property
    def is_needed(self) -> bool:
        return bool(self.state.session and self.state.session.editor.review.array)

    def keys_on_show(self) -> keys.Actions:
        session = self.state.session
        if not (session and session.editor.review.array):
            return {}
        digits = {each: partial(self.current.form.type_digit, int(each)) for each in keys.DIGITS}
        going = {keys.NEXT_TILE: partial(self._go_to_next, session.core)}
        return {**digits, **going, keys.ACCEPT: self.current.sign_core}

    def refresh(self) -> None:
        session = self.state.session
        array, core = (session.editor.review.array, session.core) if session else (None, None)
        self.cores.setVisible(session is not None)
        for each in (self.headline, self._scroll):
            each.setVisible(array is not None)
        self.current.setVisible(core is not None)
        if session is None:
            self.advice.display(_NO_SLIDE)
            self.warnings.display(None)
            return
        editor = session.editor
        self.cores.refresh(session)
        no_cores = _NOT_FOR_READERS if editor.reader.name else _NO_CORES
        self.advice.display(None if core else _NO_CURRENT if array else no_cores)
        outdated = why_outdated(editor.findings.basis, self.state.basis, "slide")
        self.warnings.display(
            "\n".join(filter(None, (outdated, *array.warnings))) if array else None
        )
        if array:
            squares = [square_of(each, editor) for each in array.cores]
            signed = sum(each.is_signed for each in squares)
            self.headline.display(Headline(f"{signed} of {len(array.present)} cores signed off"))
            self.grid.show_squares(squares, core)
            self._fit()
            self._load_pictures(session.slide, [each.box for each in array.present])
        if core:
            self.current.show_core(core, session)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()

    def _fit(self) -> None:
        """Size the grid by the page, since the room left for it changes with each core's text."""
        self.grid.fit(self.width() - _SCROLL_BAR, self.height() // 2)

    def _come_forward_if_needed(self) -> None:
        if self.is_needed:
            self.come_forward()

    def _go_to(self, core: Core) -> None:
        if session := self.state.session:
            session.core_number = core.number
            self.state.show(None)
            self.state.glide_to(core.box, 1.05)
            middle = self.grid.rect_of(core.place).center()
            self._scroll.ensureVisible(middle.x(), middle.y(), 30, 45)

    def _go_to_next(self, core: Core | None) -> None:
        """Go to the next core that is not signed off, starting again from A1 after the last."""
        session = self.state.session
        if not (session and (array := session.editor.review.array)):
            return
        waiting = [each for each in array.present if not session.editor.findings.signed_core(each)]
        later = [each for each in waiting if core and each.place > core.place]
        self.grid.setFocus()
        if waiting:
            self._go_to([*later, *waiting][0])
        else:
            self.state.show_news("Every core is signed off.")

    def _load_pictures(self, slide: Slide, boxes: list[Box]) -> None:
        if slide is not self._slide:
            self._job.cancel()
            self._slide, self.grid.pictures = slide, {}
        if (lacking := [b for b in boxes if b not in self.grid.pictures]) and not self._job.busy:
            self._job.start(
                partial(_read_pictures, slide, lacking),
                self._take_pictures,
                self.state.show_problem,
            )

    def _take_pictures(self, pictures: dict[Box, RGB]) -> None:
        self.grid.pictures |= {box: as_image(pixels) for box, pixels in pictures.items()}
        self.refresh()


def _read_pictures(slide: Slide, boxes: list[Box], progress: Progress) -> dict[Box, RGB]:
    found = {}
    for done, box in enumerate(boxes):
        progress("Drawing the cores", done, len(boxes))
        found[box] = slide.read_despite_damage(box, (_PICTURE_SIDE, _PICTURE_SIDE))
    return found
