"""Who is reading, and the form with which a blind reader signs a slide."""

from qtpy.QtWidgets import QCheckBox, QLabel, QWidget

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.controls_choice import ControlsChoice
from napari_wheresee.plugin.widgets.fields import line_edit
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.plugin.widgets.verdict_form import VerdictForm
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.reviewer import Reader

_SHARED = "To keep your decisions apart from other readers', type your name and press Enter."
_NOT_SCORED = "Press Score slide first. Its answers stay hidden."
_BY_CORE = "Sign each core on the Array page."
_SIGNED = (
    f"Signed. {keys.NEXT_SLIDE} opens the next slide. The answers stay hidden until you have read "
    "the whole tray, or untick Blind."
)
_ALL_READ = "You have read the whole tray, so the answers are on show."


class ReaderPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self.name, self.blind = line_edit("the shared review"), QCheckBox("Blind")
        self.blind.setToolTip("Hide all other answers until you have read the whole tray.")
        self.advice, self.form = Text(style=SMALL_STYLE), VerdictForm()
        self.controls, self.sign, self._signing = ControlsChoice(), button("Sign off"), QWidget()
        self._signing.setLayout(column(self.form, row((self.controls, 1), self.sign)))
        who = row(QLabel("Reader"), (self.name, 1), self.blind)
        self.setLayout(column(who, self.advice, self._signing))
        self.name.returnPressed.connect(self._name_entered)
        on_click(self.blind, self._use)
        on_click(self.sign, self.sign_off)
        self.form.entered.connect(self.sign_off)
        self.controls.chosen.connect(lambda c: state.edit(lambda editor: editor.set_controls(c)))
        state.reader_changed.connect(self._show_reader)

    @property
    def is_signing(self) -> bool:
        editor = self._state.session.editor if self._state.session else None
        is_whole = editor and editor.review.score_map and not editor.review.array
        return bool(editor and is_whole and editor.is_hidden and not editor.review.signed)

    def refresh(self) -> None:
        state, advice = self._state, None
        editor = state.session.editor if state.session else None
        self._signing.setVisible(self.is_signing)
        if editor and self.is_signing and (basis := editor.findings.basis):
            self.form.offer(editor, basis, None, len(editor.review.sign_offs))
            self.controls.show_state(editor.review.controls)
        elif editor and editor.is_hidden:
            unsigned = _BY_CORE if editor.review.array else _NOT_SCORED
            advice = _SIGNED if editor.review.signed else unsigned
        elif editor and editor.reader.is_blind:
            advice = _ALL_READ
        self.advice.say(advice if state.slides.reader.name else _SHARED)

    def sign_off(self) -> None:
        self._state.leaving.emit()
        self._state.edit(self._sign_with)

    def _sign_with(self, editor: Editor) -> None:
        if self._state.is_scoring_slide:
            raise WhereSeeError("The slide is still being scored. Wait for it, or cancel it.")
        editor.sign_off(editor.reader.name, self.form.verdict())
        # So that the next key is a command.
        self.setFocus()

    def _name_entered(self) -> None:
        self._use()
        self.setFocus()

    def _use(self) -> None:
        """Blind can be ticked before the name is typed, so that nothing shows in between."""
        name = " ".join(self.name.text().split())
        with self._state.acting():
            self._state.use_reader(Reader(name, bool(name) and self.blind.isChecked()))
        if name:
            self._show_reader()

    def _show_reader(self) -> None:
        reader = self._state.slides.reader
        self.name.setText(reader.name)
        self.blind.setChecked(reader.is_blind)
