"""A tile: the machine's own result, and what a person made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from napari_wheresee.assays.nuclear import Nuclear
from napari_wheresee.geometry import Box
from napari_wheresee.review.decisions import Decision, Kind
from napari_wheresee.scoring.joining import with_score
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.recounting import rejoined
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.scoring.score_map import Basis
from napari_wheresee.scoring.wording import percent_stained


class TileState(StrEnum):
    """Exports hold the values."""

    UNREVIEWED = ""
    GUIDED = "guided"
    ACCEPTED = "accepted"
    OVERRIDDEN = "overridden"
    EXCLUDED = "excluded"


@dataclass(frozen=True, slots=True)
class Entry:
    # 0 for a tile that is only being looked at, and is not in the review.
    number: int
    # With any corrections of its cells.
    machine: TileResult
    basis: Basis
    on_grid: bool
    in_control: bool = False
    decisions: Mapping[Kind, Decision] = field(default_factory=dict)

    @property
    def box(self) -> Box:
        return self.machine.box

    @property
    def guided(self) -> TileResult | None:
        made = self.decisions.get(Kind.GLIMPSES)
        if not (made and made.guided):
            return None
        tile, count, assay = made.guided.tile, self.machine.cells, self.basis.assay
        if (
            not (count and assay and tile.cells)
            or replace(count, counted=tile.cells.counted) == tile.cells
        ):
            return tile
        # Its cells have been corrected since.
        if (key := repr(count)) not in tile.recounts:
            tile.recounts[key] = rejoined(tile, count, assay)
        return tile.recounts[key]

    @property
    def shown(self) -> TileResult:
        return self.guided or self.machine

    @property
    def decision(self) -> Decision | None:
        """The one that settles its score. An exclusion hides a score, and leaves it intact."""
        return self.decisions.get(Kind.EXCLUSION) or self.decisions.get(Kind.SCORE)

    @property
    def is_excluded(self) -> bool:
        return Kind.EXCLUSION in self.decisions

    @property
    def is_overruled(self) -> bool:
        """Whether a person gave another score than the readers'."""
        return bool(self.decision and self.score) and self.score != self.shown.score

    @property
    def is_left_out(self) -> bool:
        """Of the patient's score."""
        return self.is_excluded or self.in_control

    @property
    def is_rescored(self) -> bool:
        """Whether a person's score has taken the place of the one that the evidence is for."""
        return not self.is_excluded and self.score != self.shown.score

    @property
    def confidence(self) -> float | None:
        """The agent's, which says nothing of a score that a person gave."""
        return None if self.is_rescored else self.shown.confidence

    @property
    def score(self) -> str | None:
        """A count of nuclei can be accepted or excluded, but only its cells can change it."""
        decision = self.decision
        if decision is None or (self.basis.is_nuclear and not self.is_excluded):
            return self.shown.score
        return decision.score

    @property
    def edited_caption(self) -> str | None:
        made = self.decisions.get(Kind.CAPTION)
        return made.caption if made else None

    @property
    def caption(self) -> str | None:
        return self.edited_caption or (None if self.is_rescored else self.shown.caption)

    @property
    def short_result(self) -> str | None:
        """Its score, or for a nuclear marker the percentage stained."""
        count, assay = self.shown.cells, self.basis.assay
        if self.score and count and count.positive is not None and isinstance(assay, Nuclear):
            return percent_stained(count.positive, assay)
        return self.score

    @property
    def state(self) -> TileState:
        """Against the machine's present score, which may have changed since the decision."""
        if self.is_excluded:
            return TileState.EXCLUDED
        if self.decision is None:
            return TileState.GUIDED if self.guided else TileState.UNREVIEWED
        return TileState.ACCEPTED if self.score == self.machine.score else TileState.OVERRIDDEN

    @property
    def is_changed(self) -> bool:
        return bool(self.guided) or self.state in (TileState.OVERRIDDEN, TileState.EXCLUDED)

    @property
    def doubt(self) -> float:
        """1 for no score; else the smaller its score's lead with the agent, the higher."""
        tile = self.shown
        if tile.lacks_score_for(Code.NO_TUMOUR):
            return float(bool(tile.warnings))
        if tile.score and self.basis.is_nuclear:
            return len(tile.warnings) / (1 + len(tile.warnings))
        if not (tile.probabilities and tile.confidence is not None):
            return 1
        rival = max(chance for name, chance in tile.probabilities.items() if name != tile.score)
        return (1 - tile.confidence + rival) / 2

    @property
    def counted(self) -> TileResult:
        """As it enters the slide's score. A person's score is taken as certain."""
        if not self.decisions:
            return self.machine
        tile, score = self.shown, self.score
        if self.basis.is_nuclear or not (self.decision and score):
            return tile
        chances = {name: float(name == score) for name in self.basis.model.classes}
        tile = replace(tile, score=score, reason=None, probabilities=chances, caption=self.caption)
        if not (tile.cells and (assay := self.basis.assay)):
            return tile
        count = with_score(tile.cells, score, assay) if self.is_overruled else tile.cells
        return replace(tile, cells=replace(count, counted=1.0), agent_score=score)
