"""The part of the dock that shows one tile's result."""

from collections.abc import Sequence

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QVBoxLayout, QWidget

from napari_wheresee.plugin.session import Scored
from napari_wheresee.plugin.strip import GlimpseStrip
from napari_wheresee.scoring.palette import score_colour

WARNING_STYLE = "background: #ffe9a8; color: #3d2e00; padding: 3px; border-radius: 3px;"


class Text(QLabel):
    """Wrapped plain text, since file names and captions are not markup. Hidden when empty."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setStyleSheet(style)
        self.setText(text)
        if not text:
            self.hide()

    def say(self, text: str | None) -> None:
        self.setText(text or "")
        self.setVisible(bool(text))


class ResultPanel(QWidget):
    def __init__(self, marker: str, classes: Sequence[str]) -> None:
        super().__init__()
        self._marker = marker
        self.headline = Text(style="font-size: 17pt; font-weight: bold;")
        self.caption = Text()
        self.warnings = Text(style=WARNING_STYLE)
        self.strip = GlimpseStrip()
        self.whole_tile = QPushButton()
        self.bars = {name: QProgressBar() for name in classes}
        self.percentages = {name: QLabel() for name in classes}
        self._chances = QWidget()
        grid = QGridLayout(self._chances)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        for row, (name, bar) in enumerate(self.bars.items()):
            bar.setTextVisible(False)
            bar.setFixedHeight(10)
            bar.setStyleSheet(f"QProgressBar::chunk {{ background: {score_colour(name)}; }}")
            grid.addWidget(QLabel(name), row, 0)
            grid.addWidget(bar, row, 1)
            grid.addWidget(self.percentages[name], row, 2, Qt.AlignmentFlag.AlignRight)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        parts = (self.headline, self._chances, self.caption, self.warnings, self.strip)
        for part in (*parts, self.whole_tile):
            column.addWidget(part)
        self.hide()

    def show_tile(self, scored: Scored, note: str | None = None) -> None:
        tile = scored.result
        self.headline.say(f"{self._marker} {tile.score}" if tile.score else "Cannot be determined")
        self._chances.setVisible(tile.probabilities is not None)
        for name, chance in (tile.probabilities or {}).items():
            self.bars[name].setValue(round(100 * chance))
            self.percentages[name].setText(f"{chance:.0%}")
        self.caption.say(tile.caption or tile.reason)
        self.warnings.say("\n".join(filter(None, (*tile.warnings, note))))
        self.strip.show_crops(scored.crops)
        self.whole_tile.setText(f"Show all of tile {scored.number}")
        self.show()
