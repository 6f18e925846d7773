"""The part of the dock that shows one tile's result."""

from collections.abc import Sequence

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QVBoxLayout, QWidget

from napari_wheresee.plugin.caption_view import CaptionView
from napari_wheresee.plugin.session import Scored
from napari_wheresee.plugin.strip import GlimpseStrip
from napari_wheresee.plugin.text import WARNING_STYLE, Text
from napari_wheresee.scoring.palette import score_colour


class Chances(QWidget):
    """A bar for each class."""

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self.bars = {name: QProgressBar() for name in classes}
        self.percentages = {name: QLabel() for name in classes}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        for row, (name, bar) in enumerate(self.bars.items()):
            bar.setTextVisible(False)
            bar.setFixedHeight(10)
            colour = score_colour(name, classes)
            bar.setStyleSheet(f"QProgressBar::chunk {{ background: {colour}; }}")
            label = Text(name)
            label.setWordWrap(False)
            grid.addWidget(label, row, 0)
            grid.addWidget(bar, row, 1)
            grid.addWidget(self.percentages[name], row, 2, Qt.AlignmentFlag.AlignRight)

    def show_probabilities(self, probabilities: dict[str, float] | None) -> None:
        self.setVisible(probabilities is not None)
        for name, chance in (probabilities or {}).items():
            self.bars[name].setValue(round(100 * chance))
            self.percentages[name].setText(f"{chance:.0%}")


class ResultPanel(QWidget):
    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self.headline = Text(style="font-size: 17pt; font-weight: bold;")
        self.chances = Chances(classes)
        self.caption = CaptionView()
        self.warnings = Text(style=WARNING_STYLE)
        self.strip = GlimpseStrip()
        self.whole_tile = QPushButton()
        column = self._column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        parts = (self.headline, self.chances, self.caption, self.warnings, self.strip)
        for part in (*parts, self.whole_tile):
            column.addWidget(part)
        self.hide()

    def show_tile(self, scored: Scored, note: str | None = None) -> None:
        tile, model = scored.result, scored.model
        self.headline.say(f"{model.marker} {tile.score}" if tile.score else "Cannot be determined")
        if tuple(self.chances.bars) != model.classes:
            outdated, self.chances = self.chances, Chances(model.classes)
            self._column.replaceWidget(outdated, self.chances)
            outdated.hide()
            outdated.deleteLater()
        self.chances.show_probabilities(tile.probabilities)
        words = tile.caption or tile.reason
        self.caption.show_caption(words, tile.phrases, scored.edit, editable=bool(tile.caption))
        self.warnings.say("\n".join(filter(None, (*tile.warnings, note))))
        self.strip.show_crops(scored.crops, model.agent.field_names)
        self.whole_tile.setText(f"Show all of tile {scored.number}")
        self.show()
