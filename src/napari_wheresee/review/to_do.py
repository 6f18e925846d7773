"""What is still open on a slide or a tile, as things to do. Each is said once."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls
from napari_wheresee.review.region_list import open_foci
from napari_wheresee.review.tissue_times import times_of
from napari_wheresee.scoring.results.cautions import Caution, CodedWarning
from napari_wheresee.scoring.results.decided import Verdict
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.results.wording import of_sample


class Step(Enum):
    """Where a click on a thing to do leads."""

    LOOK = auto()
    SCORE = auto()
    DRAW_TUMOUR = auto()
    DRAW_IN_SITU = auto()
    CHECK_CELLS = auto()
    CHECK_DETAILS = auto()
    ASSESS_CONTROLS = auto()
    NAME_CONTROL = auto()
    SEE_DECISIONS = auto()
    CHOOSE_CLASS = auto()
    ACCEPT_REGIONS = auto()
    SIGN = auto()


class ToDo(NamedTuple):
    text: str
    step: Step = Step.LOOK
    place: Box | TileId | None = None
    # The same in full, as a signature records it.
    fact: str = ""
    # The warnings that it stands for.
    covers: tuple[Caution, ...] = ()


_WHICH_CELLS = "Check which cells are tumour."
_OF_SAMPLE = (Caution.SAMPLE, Caution.SAMPLE_UNSETTLED, Caution.SCORE_UNSETTLED)
# A warning's details fill the gaps. Any other warning is shown as it is.
_WARNINGS = {
    Caution.READERS_DIFFER: (
        Step.CHECK_CELLS,
        "Check the cells: the agent reads {}, the count {}.",
    ),
    Caution.NEAR_CUT_OFF: (Step.CHECK_CELLS, "Check the cells near the {} cut-off."),
    Caution.MAY_BE_ULTRALOW: (Step.CHECK_CELLS, "Check the few stained cells for {}."),
    Caution.UNSURE_OF_TUMOUR: (Step.CHECK_CELLS, _WHICH_CELLS),
    Caution.DEPENDS_ON_TUMOUR: (Step.CHECK_CELLS, _WHICH_CELLS),
    Caution.STRAY_MEMBRANES: (Step.CHECK_CELLS, "Check {} with strong stain outside the tumour."),
    Caution.STRAY_NUCLEI: (Step.CHECK_CELLS, "Check {} stained nuclei outside the tumour."),
    Caution.FEW_CELLS: (Step.LOOK, "Score more tumour: it has only {} cells."),
    Caution.NUCLEAR_SIZE: (Step.CHECK_DETAILS, "Check the pixel size: nuclei seem {} µm wide."),
    Caution.UNLIKE_PROFILE: (Step.CHECK_DETAILS, ""),
    Caution.MAY_BE_IN_SITU: (Step.DRAW_IN_SITU, "Outline any in-situ nests; the rest reads {}."),
    Caution.PROVISIONAL: (Step.DRAW_TUMOUR, "Outline the invasive tumour; all tissue counts now."),
    Caution.SINGLE_TILES: (Step.SCORE, "Score the slide; this rests on single tiles."),
    Caution.CARRIED_DECISIONS: (Step.SEE_DECISIONS, ""),
}
# Nothing can be done about these. The report has them.
_REMARKS = (Caution.OF_AREA, Caution.OTHER_PIECE, Caution.ULTRALOW_UNSETTLED, Caution.FOCI)


def questions_before_signing(findings: Findings) -> list[str]:
    """Return what to ask about before signing: nothing if the person chose indeterminate."""
    review = findings.review
    is_meant = review.final or review.controls is Controls.INADEQUATE or findings.basis is None
    if findings.conclusion.score is None and is_meant:
        return []
    return [each.fact for each in _list_before_signing(findings)]


def for_slide(findings: Findings) -> list[ToDo]:
    """Return what holds up the signing, and then the rest."""
    if findings.review.signed or findings.basis is None:
        return []
    found, result = [*_list_before_signing(findings)], findings.reviewed
    if findings.has_unscored_regions and not findings.coverage.pending:
        found.append(ToDo("Score the regions that have no score yet.", Step.SCORE))
    for _, focus in open_foci(findings)[:1]:
        if not any(Caution.FOCI in each.covers for each in found):
            found.append(ToDo(f"Look at the {focus.score} focus.", place=focus.box))
    covered = {code for each in found for code in each.covers}
    if result.warns_of(Caution.MAY_BE_IN_SITU):
        covered.add(Caution.PROVISIONAL)
    warnings = (each for each in result.warnings if each.code not in covered)
    return _add_settling_step([*found, *_list_warnings(warnings)], result)


def for_tile(entry: Entry) -> list[ToDo]:
    tile = entry.shown
    return [] if entry.decision else _add_settling_step(_list_warnings(tile.warnings), tile)


def how_it_counts(entry: Entry, findings: Findings) -> str | None:
    if entry.number and findings.review.score_map and not entry.on_grid:
        if any(each is entry.decision and fate.counts for each, fate in findings.fates):
            return "This tile was scored by itself. Your decision applies to the map under it."
        return "This single tile does not count for the slide. Delete it to see the map's tile."
    if entry.is_rescored and findings.review.corrections and entry.machine.cells:
        return "Your score for this tile outranks the corrections of its cells."
    return None


def _list_warnings(warnings: Iterable[CodedWarning]) -> list[ToDo]:
    found: dict[str, ToDo] = {}
    for warning in (each for each in warnings if each.code not in _REMARKS):
        step, words = _WARNINGS.get(warning.code, (Step.LOOK, ""))
        text = words.format(*warning.details) or str(warning)
        if warning.code in (Caution.NEAR_CUT_OFF, Caution.MAY_BE_ULTRALOW):
            # Whoever checks the cells for another cause sees these too.
            text = next((each.text for each in found.values() if each.step is step), text)
        earlier = found[text].fact if text in found else ""
        found[text] = ToDo(text, step, fact=f"{earlier} {warning}".strip())
    return [*found.values()]


def _add_settling_step(found: list[ToDo], verdict: Verdict) -> list[ToDo]:
    """Add what would settle an open score, unless something on the list does that."""
    leads = (Step.CHECK_CELLS, Step.DRAW_IN_SITU, Step.NAME_CONTROL)
    if verdict.to_settle and not any(each.step in leads for each in found):
        return [*found, ToDo(verdict.to_settle, Step.CHECK_CELLS)]
    return found


def _list_before_signing(findings: Findings) -> Iterator[ToDo]:
    result, review, assay = findings.reviewed, findings.review, findings.assay
    if review.proposed:
        fact = "Regions that were carried from another section are not accepted, and do not count."
        yield ToDo(fact, Step.ACCEPT_REGIONS, None, fact, (Caution.PROVISIONAL,))
    if findings.coverage.pending:
        fact = " ".join(of_sample(result)) or "Not all of the slide has been scored."
        done, pending = len(findings.coverage.done), len(findings.coverage.pending)
        text = f"Score the rest: {done:,} of {done + pending:,} tiles were read."
        yield ToDo(text, Step.SCORE, None, fact, _OF_SAMPLE)
    if result.possible_controls:
        fact = "A piece of tissue that may be a control is still counted."
        text, place = "Say whether a piece is a control.", result.possible_controls[0].box
        yield ToDo(text, Step.NAME_CONTROL, place, fact, (Caution.CONTROL_QUESTION,))
    for control in findings.controls if review.controls is not Controls.INADEQUATE else ():
        if not control.is_sound:
            covers = (Caution.CONTROL_OUTSIDE_BAND,)
            yield ToDo(control.verdict, Step.LOOK, control.piece.box, control.verdict, covers)
    yield from _undecided_tiles(findings)
    if review.controls is Controls.NOT_ASSESSED:
        fact = "The controls have not been assessed."
        yield ToDo("Say whether the controls were adequate.", Step.ASSESS_CONTROLS, None, fact)
    for time in (each for each in times_of(review.case) if each.is_outside):
        yield ToDo(time.warning, Step.CHECK_DETAILS, None, time.warning)
    if assay and result.cells and result.cells.tumour < assay.enough_cells:
        fact = f"Only {result.cells.tumour} tumour cells were counted."
        yield ToDo(fact, Step.CHECK_CELLS, None, fact, (Caution.FEW_CELLS,))
    if findings.lapsed:
        fact = f"Decisions of yours do not count in this score: {findings.lapsed}."
        covers_both = (Caution.LAPSED_DECISIONS, Caution.CARRIED_DECISIONS)
        yield ToDo(fact, Step.SEE_DECISIONS, None, fact, covers_both)
    for fact in findings.unapplied_corrections:
        yield ToDo(fact, Step.CHECK_CELLS, None, fact, (Caution.CORRECTIONS,))


def _undecided_tiles(findings: Findings) -> Iterator[ToDo]:
    unseen, basis = [entry for entry in findings.of_patient if not entry.decision], findings.basis
    if disputed := [e for e in unseen if e.shown.lacks_score_for(Code.READERS_DISAGREE)]:
        fact = f"Tiles on which the readers disagree have not been decided: {len(disputed)}."
        text = f"Decide {_count_in_words(disputed)} on which the readers disagree."
        yield ToDo(text, Step.LOOK, disputed[0].id, fact, (Caution.DISPUTED_TILES,))
    score, assay = findings.conclusion.score, findings.assay
    if basis and assay and score in basis.scores[: assay.strong_grade]:
        strong = basis.tile_scores[assay.strong_grade :]
        if higher := [entry for entry in unseen if entry.shown.score in strong]:
            fact = f"Tiles that read {' or '.join(strong)} have not been decided: {len(higher)}."
            first = max(higher, key=lambda entry: strong.index(entry.shown.score or ""))
            text = f"Decide {_count_in_words(higher)} of {' or '.join(strong)}."
            yield ToDo(text, Step.LOOK, first.id, fact, (Caution.FOCI,))


def _count_in_words(entries: list[Entry]) -> str:
    return f"{len(entries):,} tile{'s' * (len(entries) > 1)}"
