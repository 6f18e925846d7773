"""What a person should look at next, and what is still open when they come to sign."""

from collections.abc import Collection, Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays.assay import at_least
from napari_wheresee.geometry import Box
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls
from napari_wheresee.scoring.joining import grade_of
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.wording import of_sample


class Doubt(Enum):
    """From the most pressing. The value tells a person why they were brought to the tile."""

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


def next_doubtful(findings: Findings, passed: Collection[Box] = ()) -> Doubtful | None:
    """Among the undecided tiles that are not in a control, and have not been `passed`."""
    deciding = set(_deciding_tiles(findings))
    waiting = (
        Doubtful(entry, _doubt(entry, entry.box in deciding))
        for entry in findings.entries
        if not (entry.decision or entry.in_control or entry.box in passed)
    )
    return min(waiting, key=lambda each: (_RANKS[each.doubt], -each.entry.doubt), default=None)


def _doubt(entry: Entry, is_deciding: bool) -> Doubt:
    tile = entry.shown
    is_disputed = tile.lacks_score_for(Code.READERS_DISAGREE)
    differs = bool(tile.score and tile.agent_score and tile.count_score != tile.agent_score)
    differs &= not entry.basis.is_nuclear
    if is_deciding and (is_disputed or differs):
        return Doubt.DECIDING_DISPUTE
    if is_disputed or is_deciding:
        return Doubt.DISPUTE if is_disputed else Doubt.DECIDING
    if tile.score is None and not tile.lacks_score_for(Code.NO_TUMOUR):
        return Doubt.NO_SCORE
    return Doubt.DIFFERENCE if differs else Doubt.LOW_LEAD


def _deciding_tiles(findings: Findings) -> Iterator[Box]:
    """Those that would change the count's score by being excluded, or read as the agent does."""
    whole, assay = findings.brief.cells, findings.assay
    if not (whole and assay):
        return
    tiles = [tile for entry in findings.of_patient if (tile := entry.counted).is_counted]
    cells, grade = whole.represented, grade_of(whole, assay)
    clusters = np.sum([t.cells.clustered for t in (*tiles, *findings.tiles.slivers) if t.cells], 0)
    for tile in tiles:
        count = tile.cells
        assert count is not None
        rest = cells - [*count.by_class.values()], clusters - count.clustered
        outcomes = [rest] if count.tumour else []
        own, has_reading = grade_of(count, assay), tile.agent_score and not assay.is_nuclear
        agent = assay.classes.index(tile.agent_score or "") if has_reading else own
        if agent is not None and agent != own and (count.tumour or agent >= assay.strong_grade):
            other = count.overruled(agent, own)
            outcomes.append((rest[0] + [*other.by_class.values()], rest[1] + other.clustered))
        for by_class, clustered in outcomes:
            reaching = at_least(by_class)
            if reaching[0] and assay.grade(reaching / reaching[0], clustered > 0) != grade:
                yield tile.box


def unresolved(findings: Findings) -> list[str]:
    """What a person is asked about before they sign. An indeterminate result needs none of it."""
    conclusion, result, basis = findings.conclusion, findings.reviewed, findings.basis
    if basis is None or conclusion.score is None:
        return []
    classes, found = basis.scores, []
    grade = classes.index(conclusion.score)
    if findings.coverage.pending:
        found += of_sample(result) or ["Not all of the slide has been scored."]
    if findings.likely_controls:
        found.append("A piece of tissue that looks like a control is still counted.")
    if findings.review.controls is not Controls.INADEQUATE:
        found += [control.verdict for control in findings.controls if not control.is_as_expected]
    unseen = [entry.shown for entry in findings.of_patient if not entry.decision]
    if disputed := sum(tile.lacks_score_for(Code.READERS_DISAGREE) for tile in unseen):
        found.append(f"Tiles on which the readers disagree have not been decided: {disputed}.")
    is_unassessed = findings.review.controls is Controls.NOT_ASSESSED
    if is_unassessed and basis.assay and conclusion.score in basis.assay.needing_controls:
        found.append(f"{conclusion.category} is reported with the state of the controls.")
    if basis.assay and not basis.is_nuclear and grade < basis.assay.strong_grade:
        strong = classes[basis.assay.strong_grade :]
        if higher := sum(tile.score in strong for tile in unseen):
            found.append(f"Tiles that read {' or '.join(strong)} have not been decided: {higher}.")
    if basis.assay and result.cells and result.cells.tumour < basis.assay.enough_cells:
        found.append(f"Only {result.cells.tumour} tumour cells were counted.")
    if findings.lapsed:
        found.append(f"Decisions of yours do not count in this score: {findings.lapsed}.")
    return [*found, *findings.unapplied_corrections]
