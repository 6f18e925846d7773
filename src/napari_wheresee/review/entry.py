"""A tile: the machine's own result, and what a person made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.review.decisions import Decision, Kind
from napari_wheresee.scoring.decision.evidence import Correction
from napari_wheresee.scoring.decision.recounting import with_count
from napari_wheresee.scoring.decision.tiles import give_score
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.results.reasons import Code


class TileState(StrEnum):
    """What a person has made of a tile. Exports hold the values."""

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
    def id(self) -> TileId:
        return self.machine.id

    @property
    def guided(self) -> TileResult | None:
        made = self.decisions.get(Kind.GLIMPSES)
        if not (made and made.guided):
            return None
        tile, count, tumour_map = made.guided.result, self.machine.cells, self.machine.tumour_map
        if not (count and tile.cells):
            return tile
        # It takes the tile's present cells, which may have been corrected since.
        if (key := (repr(count), tumour_map)) not in tile.worked_out:
            mapped, change = replace(tile, tumour_map=tumour_map), Correction(tile.cells, False)
            tile.worked_out[key] = with_count(mapped, count, self.basis, change)
        found: TileResult = tile.worked_out[key]
        return found

    @property
    def shown(self) -> TileResult:
        return self.guided or self.machine

    @property
    def decision(self) -> Decision | None:
        """The decision that settles its score. An exclusion hides a score, but keeps it."""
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
        """Whether it is left out of the patient's score."""
        return self.is_excluded or self.in_control

    @property
    def is_rescored(self) -> bool:
        """Whether a person's score has taken the place of the one that the evidence is for."""
        return not self.is_excluded and self.score != self.shown.score

    @property
    def confidence(self) -> float | None:
        """The machine's confidence, or None if a person gave another score."""
        return None if self.is_rescored else self.shown.confidence

    @property
    def score(self) -> str | None:
        return None if self.is_excluded else self.score_if_counted

    @property
    def score_if_counted(self) -> str | None:
        """Its score, exclusion aside. A count of nuclei can be changed only through its cells."""
        given = self.decisions.get(Kind.SCORE)
        return given.score if given and given.score in self.basis.tile_scores else self.shown.score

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
        percent = assay.percent_text(count.positive) if self.score and count and assay else None
        return percent or self.score

    def grade_of(self, score: str | None) -> int:
        return (*self.basis.scores, *self.basis.model.classes).index(score) if score else -1

    def strength(self) -> tuple[int, float]:
        """Return a key that sorts tiles by their score, and then by the share that is stained."""
        positive = self.shown.cells.positive if self.shown.cells else None
        return self.grade_of(self.score), positive or 0

    @property
    def state(self) -> TileState:
        """Its state against the machine's present score, which may be newer than the decision."""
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
        """Return 1 for no score, and else the chance that its score is wrong."""
        tile = self.shown
        return 0 if tile.lacks_score_for(Code.NO_TUMOUR) else 1 - (tile.confidence or 0)

    @property
    def counted(self) -> TileResult:
        """The tile as it enters the slide's score. A person's score is taken as certain."""
        if not self.decisions:
            return self.machine
        tile = give_score(self.shown, self.score, self.basis) if self.score else self.shown
        return tile if tile.caption == self.caption else replace(tile, caption=self.caption)
