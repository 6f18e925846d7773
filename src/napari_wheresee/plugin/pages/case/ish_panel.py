"""Entering and signing a dual-probe ISH count. It is kept in the review of the HER2 slide."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from qtpy.QtWidgets import QWidget

from napari_wheresee.cases.her2_status import Status, group_of, in_words
from napari_wheresee.cases.patient_case import PatientCase
from napari_wheresee.cases.sections import Section
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.forms import Form, choice, form_field
from napari_wheresee.plugin.widgets.layouts import button, column, highlight, on_click, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.ish_count import IshCount
from napari_wheresee.review.reviewer import reviewer
from napari_wheresee.slides import open_slide

_EITHER = "The average for a cell, or the total in all the cells."
_NUMBERS = ("her2", "cep17", "cells")


@dataclass
class Typed:
    slide: Path = choice("HER2 slide")
    her2: str = form_field(" ", _EITHER)
    cep17: str = form_field(" ", _EITHER)
    cells: str = form_field(" ", "At least 20.")
    is_recounted: bool = form_field("A second, blinded count gave the same group")
    name: str = form_field("Your name")


class IshPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self.is_awaited = state, False
        self._slides: dict[Path, Section] = {}
        # What the form was last filled in for. Nothing that was typed may pass to another patient.
        self._filled_for: object = None
        self._usual_name = ""
        self.signed, self.preview = Text(style=SMALL_STYLE), Text(style=SMALL_STYLE)
        self.enter = toggle("ISH…")
        self.sign, self.withdraw = button("Sign ISH"), button("Withdraw")
        signing: list[str | QWidget] = ["name", self.withdraw, self.sign]
        labels = [
            Text(each, SMALL_STYLE) for each in ("HER2 signals", "CEP17 signals", "Cells counted")
        ]
        self.form = Form(
            Typed, ["slide"], labels, _NUMBERS, [self.preview], ["is_recounted"], signing
        )
        self.setLayout(column(row((self.signed, 1), self.enter), self.form))
        highlight(self.sign)
        on_click(self.enter, state.refresh)
        on_click(self.sign, lambda: self._sign(True))
        on_click(self.withdraw, lambda: self._sign(False))
        self.form["slide"].activated.connect(lambda _: state.refresh())
        self.form.entered.connect(lambda field: self._sign(True) if field == "name" else None)
        for name in _NUMBERS:
            self.form[name].textEdited.connect(self._follow_typing)

    def refresh(self, case: PatientCase) -> None:
        self._slides, blocks = {each.path: each for each in case.her2_slides}, case.her2_blocks
        self.setVisible(bool(self._slides))
        self.is_awaited = case.her2 in (Status.AWAITS_ISH, Status.AWAITS_RECOUNT)
        lines = [
            case.of_block(e.block, f"ISH, signed by {e.ish.by}. {in_words(e.count)}")
            for e in blocks
            if e.ish and e.count
        ]
        self.signed.display("\n".join(lines) or "No ISH result has been entered.")
        names = {f"{e.details.block} {e.name} {e.result}".strip(): e.path for e in case.her2_slides}
        chosen = self.form.value_of("slide")
        self.form.offer("slide", names)
        if chosen not in self._slides:
            chosen = min(self._slides, key=lambda e: self._slides[e].score != "2+", default=None)
        self.form.show_values(slide=chosen)
        self.form.show_only(slide=len(names) > 1)
        self._fill_in(self._slides.get(chosen))
        self.enter.setVisible(not self.is_awaited)
        self.form.setVisible(self.is_awaited or self.enter.isChecked())

    def _fill_in(self, section: Section | None) -> None:
        count = section.ish.count if section and section.ish else None
        self.withdraw.setVisible(count is not None)
        if self._usual_name != (name := reviewer()):
            self._usual_name = name
            self.form["name"].setText(name)
        if self._filled_for != (subject := (section and section.path, count)):
            self._filled_for = subject
            for name in _NUMBERS:
                self.form[name].setText(f"{getattr(count, name):g}" if count else "")
            self.form.show_values(is_recounted=bool(count and count.is_recounted))
            self._show_preview()

    def _count(self) -> IshCount:
        typed = self.form.value
        return IshCount.typed(typed.her2, typed.cep17, typed.cells, typed.is_recounted)

    def _follow_typing(self, _text: str) -> None:
        """Untick the second count, which vouches only for the numbers that it was compared with."""
        self.form.show_values(is_recounted=False)
        self._show_preview()

    def _show_preview(self) -> None:
        try:
            count = self._count()
        except WhereSeeError:
            count = None
        self.preview.display(in_words(count) if count else "Type averages for a cell, or totals.")
        self.form.show_only(is_recounted=count and group_of(count) in (2, 3, 4))

    def _sign(self, stands: bool) -> None:
        state, typed = self._state, self.form.value
        with state.acting():
            count = self._count() if stands else None
            with self._editor_of(typed.slide) as editor:
                if problem := editor.saving.problem:
                    raise WhereSeeError(f"The count is kept with {typed.slide.name}. {problem}")
                editor.sign_ish(count, typed.name)
                editor.check_saved()
            state.cases.read_again(typed.slide, state.slides.reader)
            self.enter.setChecked(False)

    @contextmanager
    def _editor_of(self, path: Path) -> Iterator[Editor]:
        if own := next((e for e in self._state.slides.sessions if e.slide.path == path), None):
            yield own.editor
            return
        reader = self._state.slides.reader
        with open_slide(path, icc=False) as slide, closing(Editor(slide, reader)) as editor:
            yield editor
