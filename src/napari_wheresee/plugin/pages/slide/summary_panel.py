"""The slide's score: the map's legend with each share, the figures, foci and pieces."""

from collections.abc import Sequence
from typing import NamedTuple

from qtpy.QtCore import QRect, QSize, Qt
from qtpy.QtGui import QColor, QPainter, QPaintEvent
from qtpy.QtWidgets import QWidget

from napari_wheresee.drawing.palette import score_colour
from napari_wheresee.exchange.map_picture import Key, legend_of
from napari_wheresee.plugin.layers import attention_layer
from napari_wheresee.plugin.widgets.choices import Choices
from napari_wheresee.plugin.widgets.count_panel import CountPanel
from napari_wheresee.plugin.widgets.layouts import button, column, row
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import HEADLINE_STYLE, SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.counted_cells import has_cells
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls
from napari_wheresee.scoring.results.decided import Patch, Rule, SlideResult
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.results.wording import (
    as_percent,
    by_each_rule,
    explanation,
    headline,
    hot_spot,
    score_name,
    score_range,
    size_of,
    with_percent,
)

RULES: tuple[Rule, Rule] = ("guideline", "dominant")

_ACROSS, _LINE, _SWATCH, _BAR = 3, 17, 11, 10
_ROWS_SHOWN = 6
_OF_UNREAD = "Tiles that are not read yet show their chance of being read next:"


class Place(NamedTuple):
    name: str
    patch: Patch
    colour: str


_PLACE_COLUMNS = (
    Column("Go to", lambda place: place.name, width=60),
    Column("Score", lambda p: p.patch.score or "none", colour=lambda p: p.colour, width=55),
    Column("Size", lambda p: size_of(p.patch), lambda p: p.patch.area_mm2),
)


class Legend(QWidget):
    """A bar of the shares, over a key to the map's colours."""

    def __init__(self) -> None:
        super().__init__()
        self.keys: Sequence[Key] = ()
        self.shares: dict[str, float] = {}

    def show_shares(self, keys: Sequence[Key], shares: dict[str, float]) -> None:
        self.keys, self.shares = keys, shares
        self.setFixedHeight(self.sizeHint().height())
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(200, _BAR + 3 + _LINE * -(-len(self.keys) // _ACROSS))

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        painter, left = QPainter(self), 0.0
        for index, (name, colour) in enumerate(self.keys):
            share = self.shares.get(name)
            if share:
                width = share * self.width()
                painter.fillRect(QRect(int(left), 0, max(2, round(width)), _BAR), QColor(colour))
                left += width
            line, place = divmod(index, _ACROSS)
            x, y = place * self.width() // _ACROSS, _BAR + 3 + line * _LINE
            swatch = QRect(x, y + 2, _SWATCH, _SWATCH)
            painter.fillRect(swatch, QColor(colour))
            painter.drawRect(swatch)
            words = name if share is None else f"{name}: {as_percent(share)}"
            cell = QRect(x + _SWATCH + 5, y, self.width() // _ACROSS - _SWATCH - 5, _LINE)
            painter.drawText(cell, Qt.AlignmentFlag.AlignVCenter, words)
        painter.end()


class SummaryPanel(QWidget):
    def __init__(self, classes: QWidget, controls: QWidget, under_warnings: QWidget) -> None:
        super().__init__()
        self.include = button("Draw to include", "Drag around invasive tumour.")
        self.exclude = button("Draw to exclude", "Drag around in-situ carcinoma or a control.")
        self.every_cell = button(
            "Count every cell in a region",
            "Drag around tumour that was missed. Every cell in it then counts as tumour.",
        )
        self.load = button("Import…", "Regions from QuPath, ASAP, ImageScope or NDP.view.")
        self.headline, self.category = Text(style=HEADLINE_STYLE), Text(style=SMALL_STYLE)
        self.headline.setWordWrap(False)
        self.category.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.rule, self.other_rule, self.legend = Choices(), Text(), Legend()
        self.rule.addItems(["", ""])
        self.count, self.comment = CountPanel(), Text(style=SMALL_STYLE)
        self.to_settle = Text()
        self.reason, self.synopsis = Text(), Text(style=SMALL_STYLE)
        self.control = button(
            "This piece is a control", "Score it apart from the patient's tissue."
        )
        self.hot_spot, self.to_hot_spot = Text(style=SMALL_STYLE), button("Go there")
        self.about_map, self.figures = Text(style=SMALL_STYLE), Text(style=SMALL_STYLE)
        self.about_unread, self.unread = Text(style=SMALL_STYLE), Legend()
        self.unread.show_shares(attention_layer.KEY, {})
        self.outdated = Text(style=WARNING_STYLE + SMALL_STYLE)
        self.warnings = Text(style=WARNING_STYLE + SMALL_STYLE)
        self.places = Table(_PLACE_COLUMNS, lambda place: size_of(place.patch), 2)
        self._result: SlideResult | None = None
        self.setLayout(
            column(
                row(self.include, self.exclude, self.load),
                self.every_cell,
                classes,
                self.outdated,
                row(self.headline, (self.category, 1)),
                self.to_settle,
                self.reason,
                self.comment,
                controls,
                self.count,
                row((self.hot_spot, 1), self.to_hot_spot),
                self.warnings,
                under_warnings,
                self.synopsis,
                row((self.rule, 1), self.other_rule),
                self.about_map,
                self.legend,
                self.about_unread,
                self.unread,
                self.figures,
                self.places,
                self.control,
            )
        )

    def show_findings(self, findings: Findings, only: int | None) -> None:
        result, basis = findings.reviewed, findings.basis
        # Also when nothing has changed, since a change of rule may have been refused.
        self._show_rules(result)
        self._show_headline(findings)
        self.count.show_result(result, findings.assay, only)
        if result is self._result:
            return
        self._result = result
        as_counted = not findings.review.signed or findings.final == result.score
        is_new = result.cells and as_counted and result.caption != explanation(result)
        self.synopsis.say(result.caption if is_new else None)
        self.hot_spot.say(hot_spot(result))
        self.to_hot_spot.setVisible(result.hot_spot is not None)
        of_tumour = has_cells(findings)
        about = f"The map shows {findings.assay.map_meaning}:" if findings.assay else None
        self.about_map.say(about if of_tumour else "The map, with shares of the scored area:")
        self.about_map.setVisible(result.cells is not None)
        self.legend.setVisible(basis is not None)
        classes = basis.scores if basis else ()
        self.legend.show_shares(legend_of(findings), {} if of_tumour else result.shares or {})
        has_unread = bool(findings.coverage.pending and findings.tiles.sampler)
        self.about_unread.say(_OF_UNREAD if has_unread else None)
        self.unread.setVisible(has_unread)
        self.figures.say(" ".join(_figures(result)))
        # A sample's own warning tells how many tiles were read, and a question has its own panel.
        is_told = (result.sample and not result.sample.settled) or result.possible_controls
        reason = None if is_told else result.reason
        self.warnings.say("\n".join(filter(None, (reason, *result.warnings))))
        listed = (("Focus", result.foci), ("Piece", result.pieces[1:] and result.pieces))
        places = [
            Place(f"{kind} {number}", patch, score_colour(patch.score, classes))
            for kind, patches in listed
            for number, patch in enumerate(patches, 1)
        ]
        self.places.fill(places)
        self.places.setVisible(bool(places))
        self.places.setFixedHeight(self.places.height_for(min(len(places), _ROWS_SHOWN)))

    def _show_headline(self, findings: Findings) -> None:
        """Once it is signed, the person's result leads."""
        result, basis, review = findings.reviewed, findings.basis, findings.review
        assay, machine = findings.assay, findings.machine
        counted = Conclusion.given(result.score, result.ultralow, review.controls, assay)
        shown = findings.conclusion if review.signed else counted
        if review.array:
            words = "Microarray"
        elif basis and shown.score:
            by_count = result.cells.percent if result.cells else None
            percent = findings.stained_percent if review.signed else by_count
            name = None if review.signed else score_range(result, assay)
            words = headline(basis.marker, name or shown.name, percent, assay)
        elif review.signed or review.controls is Controls.INADEQUATE:
            words = shown.name.capitalize()
        elif result.sample and not result.sample.settled:
            words = "Not settled"
        elif result.possible_controls:
            words = "Is there a control?"
        else:
            words = "No tumour found" if result.lacks_score_for(Code.NO_TUMOUR) else "No score"
        self.headline.say(words if basis else None)
        own = with_percent(score_range(machine, assay), machine.cells, assay)
        is_judged = (findings.is_reviewed or review.signed) and not review.array
        beside = f"machine alone: {own or 'none'}" if is_judged else None
        count = result.cells if result.sample else None
        sample = f"a sample of {as_percent(count.counted)} of the tissue" if count else None
        is_open = shown.score and not review.signed
        category = result.category if is_open else shown.category
        self.to_settle.say(result.to_settle if is_open else None)
        self.category.say("\n".join(filter(None, (category, sample, beside))))
        self.comment.say(shown.comment)
        name = score_name(result.score, result.ultralow, assay)
        self.reason.say(explanation(result, beside_another=name != shown.name))

    def _show_rules(self, result: SlideResult) -> None:
        texts = by_each_rule(result)
        chosen = RULES.index(result.rule or RULES[0])
        for index, text in enumerate(texts):
            self.rule.setItemText(index, text)
        self.rule.setCurrentIndex(chosen)
        self.rule.setVisible(has_rules := bool(result.guideline_score and result.dominant_score))
        self.other_rule.say(texts[1 - chosen] if has_rules else None)


def _figures(result: SlideResult) -> list[str]:
    found = []
    if result.confidence is not None:
        found.append(f"The probability of {result.score} is {result.confidence:.0%}.")
    if result.complete_membrane is not None and not result.cells:
        found.append(f"Complete membrane staining about {as_percent(result.complete_membrane)}.")
    if result.heterogeneity is not None:
        found.append(f"Heterogeneity {result.heterogeneity:.2f}.")
    if result.area_mm2 and result.unscored is not None:
        found.append(
            f"{result.area_mm2:.1f} mm² of tissue, {as_percent(result.unscored)} unscored."
        )
    return found
