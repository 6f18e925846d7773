"""The part of the dock that shows one tile's result, and the buttons for reviewing it."""

from collections.abc import Sequence
from functools import partial

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QGridLayout, QLineEdit, QProgressBar, QPushButton, QSizePolicy, QWidget

from napari_wheresee.drawing.palette import score_colour
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.pages.tile.caption_view import CaptionView
from napari_wheresee.plugin.pages.tile.strip import GlimpseStrip
from napari_wheresee.plugin.widgets.count_panel import CountPanel
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.text import HEADLINE_STYLE, SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.entry import Entry
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.results.wording import headline, score_range

_ACROSS = 4


class Classes(QWidget):
    """For each class, a button that gives the tile that score, and a bar with its probability."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.bars: dict[str, QProgressBar] = {}
        self.buttons: dict[str, QPushButton] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3)

    def show_classes(
        self, classes: Sequence[str], chances: Sequence[float], given: str | None
    ) -> None:
        if tuple(self.bars) != tuple(classes):
            self._rebuild(classes)
        for index, name in enumerate(classes):
            self.bars[name].setValue(round(100 * chances[index]) if chances else 0)
            words = f"{name}: {chances[index]:.0%}" if chances else name
            self.buttons[name].setText(words.replace("&", "&&"))
            self.buttons[name].setChecked(name == given)

    def _rebuild(self, classes: Sequence[str]) -> None:
        for outdated in (*self.bars.values(), *self.buttons.values()):
            outdated.hide()
            outdated.deleteLater()
        self.bars = {name: QProgressBar() for name in classes}
        self.buttons = {}
        for index, (name, bar) in enumerate(self.bars.items()):
            bar.setTextVisible(False)
            bar.setFixedHeight(9)
            bar.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            colour = score_colour(name, classes)
            bar.setStyleSheet(f"QProgressBar::chunk {{ background: {colour}; }}")
            give = self.buttons[name] = button("", f"Give the tile this score. Key: {index}")
            give.setCheckable(True)
            on_click(give, partial(self.chosen.emit, index))
            line, place = divmod(index, _ACROSS)
            self._grid.addWidget(bar, 2 * line, place)
            self._grid.addWidget(give, 2 * line + 1, place)
            self._grid.setColumnStretch(place, 1)


class ResultPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.standing = Text(style=HEADLINE_STYLE), Text(style=SMALL_STYLE)
        self.headline.setWordWrap(False)
        self.standing.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.to_settle = Text(style=SMALL_STYLE)
        self.chances, self.caption, self.strip = Classes(), CaptionView(), GlimpseStrip()
        self.count, self.whose_caption = CountPanel(), Text(style=SMALL_STYLE)
        self.warnings = Text(style=WARNING_STYLE + SMALL_STYLE)
        self.back = button("◀", f"The glimpse before. Key: {keys.BACK}")
        self.forward = button("▶", f"The next glimpse. Key: {keys.FORWARD}")
        self.play = button("Play", f"Show the glimpses in turn. Key: {keys.PLAY}")
        self.whole_tile = button("Whole tile", "Show all of the tile and all its glimpses.")
        self.look = button(
            "Look here", f"Then click the slide. Key: {keys.LOOK_HERE} at the pointer"
        )
        self.look.setCheckable(True)
        self.unguide = button("Reset", "Go back to the agent's own glimpses.")
        self.accept = button("Accept", f"Key: {keys.ACCEPT}")
        self.exclude = button("Exclude", f"Leave it out of the slide's score. Key: {keys.EXCLUDE}")
        self.exclude.setCheckable(True)
        self.delete = button("Delete", "Take this single tile out of the review.")
        self.control = button("Control", "This piece of tissue is a control: score it apart.")
        self.next = button("Next doubtful", f"Key: {keys.NEXT_TILE}")
        self.reason = QLineEdit()
        self.reason.setPlaceholderText(f"Reason, if you like ({keys.REASON})")
        self.setLayout(
            column(
                row(self.headline, (self.standing, 1)),
                self.to_settle,
                self.chances,
                self.whose_caption,
                self.caption,
                self.strip,
                self.count,
                row(self.back, self.forward, self.play, self.whole_tile, self.look, self.unguide),
            )
        )
        # The page keeps it in view, so that no tile is accepted with its warnings unseen.
        self.deciding = QWidget()
        buttons = row(self.accept, self.exclude, self.control, self.delete, self.next)
        self.deciding.setLayout(column(self.warnings, self.reason, buttons))
        self.hide()

    def show_entry(
        self, entry: Entry, step: int | None, note: str | None, can_decide: bool, only: int | None
    ) -> None:
        """While `step` is set, the probabilities are the agent's after that many glimpses."""
        tile, basis, decision = entry.shown, entry.basis, entry.decision
        if entry.is_excluded:
            self.headline.say("Excluded")
        elif entry.score is None and tile.lacks_score_for(Code.NO_TUMOUR):
            self.headline.say("No tumour found")
        else:
            name = entry.score if entry.is_rescored else score_range(tile, basis.assay)
            percent = tile.cells.percent if tile.cells else None
            self.headline.say(
                headline(basis.marker, name, percent, basis.assay) if name else "No score"
            )
        self.to_settle.say(None if decision else tile.to_settle)
        self.standing.say(_standing(entry, step))
        of_both = basis.tile_scores and tile.score_probabilities
        chances = tuple((of_both or tile.probabilities or {}).values())
        if step is not None and chances:
            chances = tile.glimpses[step - 1].chances if step else ()
        given = decision.score if decision else None
        self.chances.show_classes(basis.model.classes, chances, given)
        self.chances.setEnabled(bool(basis.tile_scores))
        for each in (self.chances, self.back, self.forward, self.play, self.look):
            each.setVisible(basis.has_agent)
        self.count.show_result(tile, basis.assay, only)
        whose = f"The machine wrote this for its own {tile.score or 'reading'}:"
        self.whose_caption.say(whose if tile.caption and not entry.caption else None)
        self.warnings.say(
            "\n".join(filter(None, (tile.caption and tile.reason, *tile.warnings, note)))
        )
        for control in (self.back, self.forward, self.play):
            control.setEnabled(bool(tile.glimpses))
        self.look.setEnabled(can_decide and bool(tile.glimpses))
        for control in (self.exclude, self.control, self.delete, self.unguide):
            control.setEnabled(can_decide)
        self.delete.setVisible(bool(entry.number) and not entry.on_grid)
        self.control.setVisible(entry.on_grid and not entry.in_control)
        self.reason.setReadOnly(not can_decide)
        self.unguide.setVisible(bool(entry.guided))
        self.accept.setEnabled(can_decide and bool(tile.score))
        self.exclude.setChecked(entry.is_excluded)
        self.reason.setVisible(bool(decision or self.reason.hasFocus() or self.reason.isModified()))
        if not self.reason.isModified():
            self.reason.setText(decision.reason if decision else "")
        self.strip.mark_step(step)
        self.deciding.show()
        self.show()


def _standing(entry: Entry, step: int | None) -> str:
    first = ", ".join(dict.fromkeys(filter(None, (entry.state, "guided" if entry.guided else ""))))
    if entry.decision and entry.decision.place.id != entry.id:
        first += ", carried over"
    name = f"Tile {entry.number}{', a control' * entry.in_control}" if entry.number else "Not kept"
    lines = [f"{name}: {first}" if first else name]
    if step is not None:
        count = len(entry.shown.glimpses)
        lines.append(f"after {step} of {count} glimpses" if step else "before the first glimpse")
    elif entry.is_changed:
        own = entry.machine
        sure = "" if own.confidence is None else f" at {own.confidence:.0%}"
        lines.append(f"machine alone: {own.score or 'none'}{sure}")
    elif entry.shown.category:
        lines.append(entry.shown.category.partition(":")[0])
    return "\n".join(lines)
