"""The tile that a person should look at next."""

from collections.abc import Collection, Iterator
from enum import Enum
from typing import NamedTuple

from napari_wheresee.geometry.boxes import TileId
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.decision.doubt import best_grade
from napari_wheresee.scoring.decision.evidence import pool, subtract
from napari_wheresee.scoring.decision.tiles import give_score
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.reasons import Code


class Doubt(Enum):
    """Why a tile needs a look, the most pressing first. The value is shown to the person."""

    DECIDING_DISPUTE = "The readers disagree here, and the slide's score hangs on this tile."
    DISPUTE = "The readers disagree here."
    DECIDING = "A decision on this tile could change the slide's score."
    NO_SCORE = "This tile has no score."
    DIFFERENCE = "The readers are one grade apart here."
    LOW_LEAD = None


_RANKS = {doubt: rank for rank, doubt in enumerate(Doubt)}


class Doubtful(NamedTuple):
    entry: Entry
    doubt: Doubt


def next_doubtful(findings: Findings, passed: Collection[TileId] = ()) -> Doubtful | None:
    """Return the most doubtful undecided tile that is not in a control or among `passed`."""
    deciding = set(_deciding_tiles(findings))
    waiting = (
        Doubtful(entry, _doubt(entry, entry.id in deciding))
        for entry in findings.entries
        if not (entry.decision or entry.in_control or entry.id in passed)
    )
    return min(waiting, key=lambda each: (_RANKS[each.doubt], -each.entry.doubt), default=None)


def _doubt(entry: Entry, is_deciding: bool) -> Doubt:
    tile = entry.shown
    is_disputed = tile.lacks_score_for(Code.READERS_DISAGREE)
    differs = tile.warns_of(Caution.READERS_DIFFER)
    if is_deciding and (is_disputed or differs):
        return Doubt.DECIDING_DISPUTE
    if is_disputed or is_deciding:
        return Doubt.DISPUTE if is_disputed else Doubt.DECIDING
    if tile.score is None and not tile.lacks_score_for(Code.NO_TUMOUR):
        return Doubt.NO_SCORE
    return Doubt.DIFFERENCE if differs else Doubt.LOW_LEAD


def _deciding_tiles(findings: Findings) -> Iterator[TileId]:
    """Yield the tiles that would change the score if excluded, or read as one reader does."""
    whole, basis, assay = findings.brief.evidence, findings.basis, findings.assay
    if not (whole and basis and assay and whole.counted[0]):
        return
    grade = best_grade(whole, assay)
    for tile in (each for entry in findings.of_patient if (each := entry.counted).is_counted):
        readings = {*basis.tile_scores} & ({tile.agent_score, tile.count_score} - {tile.score})
        others = [give_score(tile, score, basis).evidence for score in readings]
        rest = subtract(whole, tile.evidence)
        outcomes = [rest, *(pool([rest, each]) for each in others)]
        if any(each.counted[0] > 0 and best_grade(each, assay) != grade for each in outcomes):
            yield tile.id
