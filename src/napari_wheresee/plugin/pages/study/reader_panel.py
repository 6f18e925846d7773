"""Who is reading, and the form with which a blind reader signs a slide."""

from dataclasses import dataclass

from qtpy.QtWidgets import QWidget

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.forms import Form, form_field
from napari_wheresee.plugin.widgets.layouts import button, column, on_click
from napari_wheresee.plugin.widgets.sign_form import SignForm
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.reviewer import Reader

_SHARED = "To keep your decisions apart from other readers', type your name and press Enter."
_NOT_SCORED = "Press Score slide first. Its answers stay hidden."
_BY_CORE = "Sign each core on the Array page."
_SIGNED = (
    f"You signed it as {{}}. {keys.NEXT_SLIDE} opens the next slide. The answers stay hidden until "
    "you have read the whole tray, or untick Blind."
)
_ALL_READ = "You have read the whole tray, so the answers are on show."


@dataclass
class Who:
    name: str = form_field("Reader; empty for the shared review")
    is_blind: bool = form_field(
        "Blind", "Hide all other answers until you have read the whole tray."
    )


class ReaderPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self.who, self.advice = Form(Who, ["name", "is_blind"]), Text(style=SMALL_STYLE)
        self.form, self.amend = SignForm("Sign off"), button("Amend")
        self.setLayout(column(self.who, self.advice, self.form, self.amend))
        self.who.entered.connect(self._enter_name)
        on_click(self.who["is_blind"], self._use)
        on_click(self.amend, lambda: state.edit(Editor.amend))
        self.form.entered.connect(lambda _: self.sign_off())
        self.form.controls_chosen.connect(lambda c: state.edit(lambda e: e.set_controls(c)))
        state.reader_changed.connect(self._show_reader)

    @property
    def is_signing(self) -> bool:
        editor = self._state.session.editor if self._state.session else None
        is_whole = editor and editor.review.score_map and not editor.review.array
        return bool(editor and is_whole and editor.is_hidden and not editor.review.signed)

    def refresh(self) -> None:
        state, advice = self._state, None
        editor = state.session.editor if state.session else None
        self.form.setVisible(self.is_signing)
        self.amend.setVisible(bool(editor and editor.is_hidden and editor.review.signed))
        if editor and self.is_signing and (basis := editor.findings.basis):
            self.form.start(editor, basis, None, len(editor.review.sign_offs))
            self.form.show_signer(editor.review)
        elif editor and editor.is_hidden:
            unsigned = _BY_CORE if editor.review.array else _NOT_SCORED
            signed = _SIGNED.format(editor.findings.conclusion.name)
            advice = signed if editor.review.signed else unsigned
        elif editor and editor.reader.is_blind:
            advice = _ALL_READ
        self.advice.display(advice if state.slides.reader.name else _SHARED)

    def sign_off(self) -> None:
        self._state.leaving.emit()
        self._state.edit(self._sign_with)

    def _sign_with(self, editor: Editor) -> None:
        if self._state.is_scoring_slide:
            raise WhereSeeError("The slide is still being scored. Wait for it, or cancel it.")
        editor.sign_off(editor.reader.name, self.form.verdict())
        # So that the next key is a command.
        self.setFocus()

    def _enter_name(self, _field: str) -> None:
        self._use()
        self.setFocus()

    def _use(self) -> None:
        """Switch to the typed reader. Blind can be ticked first, so that no answer shows."""
        name = " ".join(self.who.value.name.split())
        with self._state.acting():
            self._state.use_reader(Reader(name, bool(name) and self.who.value.is_blind))
        if name:
            self._show_reader()

    def _show_reader(self) -> None:
        reader = self._state.slides.reader
        self.who["name"].setText(reader.name)
        self.who.show_values(is_blind=reader.is_blind)
