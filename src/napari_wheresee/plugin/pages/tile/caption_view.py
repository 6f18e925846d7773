"""A caption whose phrases can be pointed at, and that can be rewritten."""

from collections.abc import Sequence
from html import escape

from qtpy.QtCore import QEvent, Qt, Signal
from qtpy.QtGui import QKeyEvent, QTextCursor
from qtpy.QtWidgets import QLabel, QPlainTextEdit, QWidget

from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.plugin.widgets.layouts import column

_LIT = "background: #ffffff; color: #000000; text-decoration: none"


class _Editor(QPlainTextEdit):
    saved, cancelled = Signal(), Signal()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.saved.emit()
        elif event and event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
        else:
            super().keyPressEvent(event)


class CaptionView(QWidget):
    # The phrase under the pointer, or else the one that was clicked, or None.
    pointed = Signal(object)
    # The user's own text, or None to go back to the original.
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._original, self._edit = "", ""
        self._phrases: Sequence[Phrase] = ()
        self._whose = ""
        self._hovered: int | None = None
        self._clicked: int | None = None
        # The one label that holds markup; every text in it is escaped.
        self.label = QLabel()
        self.label.setTextFormat(Qt.TextFormat.RichText)
        self.label.setWordWrap(True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.label.linkHovered.connect(self._hover)
        self.label.linkActivated.connect(self._activate)

        self.editor = _Editor()
        self.editor.setToolTip("Enter saves it, and Escape does not.")
        self.editor.setFixedHeight(64)
        self.editor.setTabChangesFocus(True)
        self.editor.saved.connect(self.finish_editing)
        self.editor.cancelled.connect(self._close_editor)
        self.setLayout(column(self.label, self.editor))
        self.editor.hide()

    def text(self) -> str:
        return self._edit or self._original

    def show_caption(
        self, original: str | None, phrases: Sequence[Phrase], edit: str | None, whose: str = ""
    ) -> None:
        """Show a caption. `whose` introduces one that is not for the score on show."""
        self._original, self._phrases, self._edit = original or "", phrases, edit or ""
        self._whose, self._hovered, self._clicked = whose, None, None
        self.setVisible(bool(original))
        self._close_editor()
        self._point()

    def finish_editing(self) -> None:
        """Close the editor and keep its text, as is also needed before another caption is shown."""
        if not self.editor.isHidden():
            text = " ".join(self.editor.toPlainText().split())
            self._close_editor()
            self._set_edit("" if text == self._original else text)

    def leaveEvent(self, event: QEvent | None) -> None:
        self._hover("")
        super().leaveEvent(event)

    def changeEvent(self, event: QEvent | None) -> None:
        # Links do not take their colour from the theme by themselves.
        if event and event.type() == QEvent.Type.StyleChange and hasattr(self, "label"):
            self._render()
        super().changeEvent(event)

    def _hover(self, link: str) -> None:
        hovered = int(link) if link.isdigit() else None
        if hovered != self._hovered:
            self._hovered = hovered
            self._point()

    def edit(self) -> None:
        self.editor.setPlainText(self.text())
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self.label.hide()
        self.editor.show()
        self.show()
        self.editor.setFocus()

    def restore(self) -> None:
        self._set_edit("")

    def _activate(self, link: str) -> None:
        self._clicked = None if self._clicked == int(link) else int(link)
        self._point()

    def _set_edit(self, text: str) -> None:
        self._edit = text
        self._render()
        self.edited.emit(text or None)

    def _close_editor(self) -> None:
        self.editor.hide()
        self.label.show()

    @property
    def _lit(self) -> int | None:
        return self._clicked if self._hovered is None else self._hovered

    def _point(self) -> None:
        self._render()
        self.pointed.emit(None if self._lit is None else self._phrases[self._lit])

    def _render(self) -> None:
        self.label.ensurePolished()
        plain = f"color: {self.label.palette().windowText().color().name()}; text-decoration: none"
        original = " ".join(
            f'<a href="{at}" style="{_LIT if at == self._lit else plain}">{escape(phrase.text)}</a>'
            for at, phrase in enumerate(self._phrases)
        ) or escape(self._original)
        edited = f"{escape(self._edit)}<br><small><b>Edited.</b> Original: {original}</small>"
        self.label.setText(edited if self._edit else f"{escape(self._whose)} <i>{original}</i>")
