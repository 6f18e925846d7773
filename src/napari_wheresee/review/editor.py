"""Every change to a review. Each is one command, and is saved before its method returns."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.microarray.cores import Core, Microarray
from napari_wheresee.regions import Region, box_around
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.controls import ControlPiece, as_controls
from napari_wheresee.review.decisions import Decision, Kind, Place, Spot, Subject
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.exclusions import with_map
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.history import Command, History
from napari_wheresee.review.open_points import unresolved
from napari_wheresee.review.record import Case, Controls, CoreSignOff, Final, Review, SignOff, now
from napari_wheresee.review.reviewer import SHARED, Reader, remember_reviewer, reviewer
from napari_wheresee.review.signing import (
    Judgement,
    check_percent,
    check_score,
    check_signed_cores,
    score_at,
    signature_fields,
)
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import find_review, read_review
from napari_wheresee.review.storage.saving import Saving
from napari_wheresee.scoring.decision.corrections import Corrections, Stroke
from napari_wheresee.scoring.decision.pieces import Group, pieces_of
from napari_wheresee.scoring.decision.tallying import in_area
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import PossibleControl, Rule, SlideResult
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.reasons import EMPTY, Code
from napari_wheresee.scoring.slide.score_map import ScoreMap
from napari_wheresee.slides import Slide

LOCKED = "This slide is signed off. Press Amend to change it."

log = logging.getLogger(__name__)


class Editor:
    """Without access to the file, tiles can still be scored and seen, but nothing is decided."""

    def __init__(self, slide: Slide, reader: Reader = SHARED) -> None:
        self._path, self._stamp, self.reader = slide.path, SlideStamp.of(slide), reader
        self.saving = Saving(slide, self._stamp, reader.name)
        self.findings = Findings(Review(slide=self._stamp, reader=reader.name), slide.name)
        self.history = History()
        # The latest map of each basis, so that nothing is scored twice after an undo.
        self._maps: list[ScoreMap] = []
        self.reload()

    @property
    def review(self) -> Review:
        return self.findings.review

    @property
    def obstacle(self) -> str | None:
        """Why nothing can be decided."""
        return self.saving.problem or (LOCKED if self.review.signed else None)

    @property
    def is_hidden(self) -> bool:
        """Whether a blind reader has yet to sign the slide, or any of its cores."""
        if not self.reader.is_blind:
            return False
        array = self.review.array
        return any(map(self.hides, array.present)) if array else not self.review.sign_offs

    def hides(self, core: Core) -> bool:
        return self.reader.is_blind and not self.findings.signatures_of(core)

    def check_open(self) -> None:
        if self.obstacle:
            raise WhereSeeError(self.obstacle)

    def reload(self) -> None:
        if stored := self.saving.load():
            self.findings, self.history = Findings(stored, self.findings.name), History()
        if self.reader.name and self._path and (path := find_review(self._path, self._stamp)):
            try:
                shared = read_review(path, self._stamp).review
            except WhereSeeError as error:
                self.saving.warning = str(error)
            else:
                self.findings = Findings(self.review.following(shared), self.findings.name)

    def start_afresh(self) -> None:
        if aside := self.saving.set_aside():
            self.reload()
            self.saving.warning = f"The old file was kept as {aside.name}."

    def save(self) -> None:
        self.saving.save(self.review)

    def close(self) -> None:
        self.saving.close(self.review)

    # The machine's results

    def adopt(self, results: Review) -> None:
        """Results of `wheresee score --out`, for a slide that has none of its own."""
        if not (self.review.score_map or self.review.signed):
            if self.history.to_undo or self.history.to_redo:
                self.history.record(Command("Take stored results", owns_map=True), self.review)
            # They are on disk already, and a mere look should leave no file behind.
            self.findings = Findings(self.review.with_results(results), self.findings.name)

    def keep_spot(self, spot: Spot) -> None:
        """Bare glass is not kept, and nor is a tile that the map has."""
        self._check_unsigned()
        tile, spots = spot.tile, self.review.spots
        known = self.findings.entry_of(tile.id)
        is_empty = not tile.tissue or spot.result.lacks_score_for(*EMPTY)
        if not (is_empty or (known and known.on_grid)):
            spots = (*(each for each in spots if each.tile.id != tile.id), spot)
        self._do(Command("Score tile", tile.id), spots=spots)

    def delete_spot(self, entry: Entry) -> None:
        """With the decisions that were made on it."""
        if self._listed(entry).on_grid:
            raise WhereSeeError("A tile of the map cannot be deleted; exclude it instead.")
        spots = tuple(each for each in self.review.spots if each.tile.id != entry.id)
        own = (each for each in entry.decisions.values() if each.place.id == entry.id)
        command = Command(f"Delete tile {entry.number}", entry.id)
        self._edit(command, spots=spots, decisions=self._without(own))

    def begin_scoring(self, whole_slide: bool, drawn: Sequence[Region] | None = None) -> None:
        """The tiles follow through `keep_map`. `drawn` are regions that were drawn for it."""
        self._check_unsigned()
        regions = self.review.regions if drawn is None else tuple(drawn)
        command = Command("Score slide" if whole_slide else "Score region", owns_map=True)
        # A region around the tumour holds until it is deleted. One for a missed tumour only adds.
        included = [region for region in regions if region.include]
        only_adds = bool(included) and all(region.every_cell for region in included)
        set_aside = whole_slide and (only_adds or self.review.whole_slide)
        self._do(command, regions=regions, whole_slide=set_aside)

    def earlier_map(self, basis: Basis) -> ScoreMap | None:
        """The one that scoring can go on from."""
        maps, is_array = (
            (self.review.score_map, self.review.next_map, *self._maps),
            self.review.array,
        )
        fitting = (m for m in maps if m and m.basis == basis and bool(m.array) == bool(is_array))
        return max(fitting, key=lambda each: len(each.tiles), default=None)

    def keep_map(
        self, score_map: ScoreMap, findings: Findings | None = None, save: bool = True
    ) -> None:
        """With `findings` that were worked out for it, the saving can be left to a later change."""
        self._check_unsigned()
        review, shown = self.review, self.review.score_map
        others = [each for each in (*self._maps, shown) if each and each.basis != score_map.basis]
        self._maps = [*{id(each): each for each in others}.values(), score_map]
        if findings is None:
            self._become(with_map(review, score_map))
            return
        self.findings, self.saving.is_put_off = findings, True
        if save:
            self.save()

    def set_array(self, name: str, array: Microarray | None, basis: Basis) -> None:
        """`name` says what was done, for Undo. `basis` is for a slide that has no cores yet."""
        review = self.review
        if review.reader:
            raise WhereSeeError(
                "All readers share the cores. Clear the reader's name on the Study page to change "
                "them."
            )
        start = review.score_map if review.array else ScoreMap(basis, review.bounds)
        laid = start.over_cores(array) if start and array else None
        self._edit(Command(name, owns_map=True), score_map=laid, next_map=None)

    # The slide

    def set_regions(self, regions: Sequence[Region]) -> None:
        def included(among: Sequence[Region]) -> list[Region]:
            return [region for region in among if region.include and not region.every_cell]

        before = self.review.regions
        # Whoever draws a tumour region means it to count.
        whole = self.review.whole_slide and included(regions) == included(before)
        verb = "Add to" if set(regions) > set(before) else "Change"
        self._edit(Command(f"{verb} the regions"), regions=tuple(regions), whole_slide=whole)

    def set_rule(self, rule: Rule) -> None:
        self._edit(Command(f"Score by the {rule} rule"), rule=rule)

    def correct(self, name: str, corrections: Corrections) -> None:
        """`name` says what was done, for Undo."""
        self._edit(Command(name), corrections=corrections)

    def start_with(self, usual: Corrections) -> str | None:
        """Only a slide that nobody has worked on. Returns what it now has, in words."""
        file, present = self.saving.file, self.review.corrections
        if self.obstacle or self.history.to_undo or (file and file.path) or not usual:
            return None
        start = replace(usual, profile=present.profile or usual.profile)
        if start == present:
            return None
        parts = (
            start.profile.title if start.profile else "",
            "the tray's classifier" * bool(start.classifier),
        )
        names = " and ".join(filter(None, parts))
        self.correct(f"Start with {names}", start)
        return names

    def brush(self, stroke: Stroke) -> None:
        present, tiles = self.review.corrections, self.findings.tiles
        near = (tiles.counting[each].machine for each in tiles.ids_in(box_around(stroke.shape)))
        if not any(
            tile.tumour_map and in_area(tile.cell_table, stroke.shape).any() for tile in near
        ):
            raise WhereSeeError("No counted cell lies under that stroke, so it was not kept.")
        name = "Brush tumour" if stroke.tumour else "Brush not tumour"
        self.correct(name, replace(present, strokes=(*present.strokes, stroke)))

    def mark_control(self, holding: Callable[[Group], bool]) -> None:
        """The first piece of the patient's tissue for which `holding` is true."""
        findings, classes = self.findings, self._basis().scores
        unfinished = {task.piece.number for task in findings.coverage.pending}
        pieces = pieces_of(findings.reviewed.tiles, unfinished) if self.review.score_map else []
        if (group := next(filter(holding, pieces), None)) is None:
            raise WhereSeeError("This is no piece of the patient's tissue on the slide's map.")
        if group.tiles[0].piece.number in unfinished:
            raise WhereSeeError(
                "This piece is not all scored. Press Score slide, or draw around it."
            )
        # Never what it reads, or a control that has failed would pass.
        pieces_now = (*self.review.control_pieces, ControlPiece.of(group.tiles, classes[-1]))
        self._edit(Command("Mark a piece as a control"), control_pieces=pieces_now)

    def confirm_control(self, possible: PossibleControl) -> None:
        """Answer the slide's question with the tissue that is a control."""
        findings = self.findings
        if any(task.piece.on_island in possible.islands for task in findings.coverage.pending):
            raise WhereSeeError("This piece is not all scored. Press Score slide first.")
        added = as_controls(possible, findings.reviewed.tiles, self._basis().scores)
        pieces = (*self.review.control_pieces, *added)
        self._edit(Command("Mark a piece as a control"), control_pieces=pieces)

    def deny_controls(self) -> None:
        self._edit(Command("Count every piece as the patient's"), no_control=True)

    def expect_of_control(self, piece: ControlPiece, score: str) -> None:
        check_score(score, self._basis())
        pieces = tuple(
            replace(each, expected=score) if each == piece else each
            for each in self.review.control_pieces
        )
        self._edit(Command(f"Expect {score} of a control"), control_pieces=pieces)

    def unmark_control(self, piece: ControlPiece) -> None:
        pieces = tuple(each for each in self.review.control_pieces if each != piece)
        self._edit(Command("Count a control as the patient's"), control_pieces=pieces)

    # Signing

    def set_final(self, score: str | None, ultralow: bool | None = None) -> None:
        basis = self._basis()
        check_score(score, basis)
        command = Command(
            f"Set the final result to {Conclusion(score, ultralow, basis.assay).name}"
        )
        percent = self.review.percent
        percent = percent if score_at(percent, basis) in (None, score) else None
        self._edit(command, final=Final(score, Subject.of(basis), ultralow), percent=percent)

    def set_percent(self, percent: float | None) -> None:
        """For a nuclear marker it decides the final result."""
        check_percent(percent)
        score = score_at(percent, self.findings.basis)
        final = Final(score, Subject.of(self._basis())) if score else self.review.final
        self._edit(Command("Edit your percentage"), percent=percent, final=final)

    def set_case(self, case: Case) -> None:
        self._edit(Command("Edit the case's details"), case=case)

    def set_controls(self, controls: Controls) -> None:
        self._edit(Command(f"Mark the controls as {controls}"), controls=controls)

    def set_comment(self, comment: str) -> None:
        self._edit(Command("Edit the comment"), comment=comment.strip())

    def sign_off(self, by: str, verdict: Judgement | None = None) -> None:
        """Signs what the review holds, or else the verdict, and locks it."""
        self.check_open()
        findings, review, basis = self.findings, self.review, self._basis()
        if review.array:
            raise WhereSeeError("A microarray is signed off by core, on the Array page.")
        if verdict is None:
            final = findings.conclusion
            verdict = Judgement(final.score, final.ultralow, review.percent, review.comment)
        else:
            chosen = Final(verdict.score, Subject.of(basis), verdict.ultralow)
            review = replace(review, final=chosen, percent=verdict.percent, comment=verdict.comment)
        blind = self.is_hidden
        said = self._signature(verdict, by, findings.machine, findings.reviewed, blind)
        despite = () if blind else tuple(unresolved(Findings(review, "", findings)))
        signed = SignOff(**said, despite=despite, review=review.to_be_signed)
        log.info("%s: signed off as %s.", findings.name, signed.score)
        self.history = History()
        self._become(replace(review, sign_offs=(*review.sign_offs, signed)))

    def sign_core(self, core: Core, by: str, verdict: Judgement) -> None:
        self.check_open()
        findings, review = self.findings, self.review
        if core.is_missing or findings.signed_core(core):
            raise WhereSeeError(f"{core.name} is {'missing' if core.is_missing else 'signed off'}.")
        machine = next(each for each in findings.machine.cores if each.name == core.name)
        reviewed = findings.result_of(core)
        if reviewed.lacks_score_for(Code.UNFINISHED):
            raise WhereSeeError(f"{core.name} has not been scored yet; press Score slide.")
        said = self._signature(verdict, by, machine, reviewed, self.hides(core))
        signed = CoreSignOff(**said, point=core.box.centre, subject=Subject.of(self._basis()))
        log.info("%s: signed off %s as %s.", findings.name, core.name, signed.score)
        self.history = History()
        self._become(replace(review, core_sign_offs=(*review.core_sign_offs, signed)))

    def sign_again(self, by: str, verdict: Judgement, core: Core | None = None) -> None:
        """For others, in place of any signature that stands. A refusal changes nothing."""
        findings, controls = self.findings, self.review.controls
        signature_fields(
            verdict, by, controls, self._basis(), findings.brief, findings.brief, False
        )
        own_name = reviewer()
        if core:
            self.amend_core(core)
            self.sign_core(core, by, verdict)
        else:
            self.amend()
            self.sign_off(by, verdict)
        remember_reviewer(own_name)

    def amend_core(self, core: Core) -> None:
        if signed := self.findings.signed_core(core):
            made = self.review.core_sign_offs
            reopened = (replace(e, reopened_at=now()) if e is signed else e for e in made)
            self._edit(Command(f"Amend {core.name}"), core_sign_offs=tuple(reopened))

    def _signature(
        self, verdict: Judgement, by: str, machine: SlideResult, reviewed: SlideResult, blind: bool
    ) -> dict[str, Any]:
        by, controls = self.review.reader or by, self.review.controls
        said = signature_fields(verdict, by, controls, self._basis(), machine, reviewed, blind)
        if not self.review.reader:
            remember_reviewer(said["by"])
        return said

    def amend(self) -> None:
        self.saving.check_access()
        if signed := self.review.signed:
            reopened = (*self.review.sign_offs[:-1], replace(signed, reopened_at=now()))
            self._do(Command("Amend", owns_map=True), sign_offs=reopened)

    def restore_signed(self) -> None:
        """Back to what was last signed, which then has to be signed again."""
        self.check_open()
        review = self.review
        if review.sign_offs and (kept := review.sign_offs[-1].review):
            self.history.record(Command("Restore what was signed", owns_map=True), review)
            self._become(replace(kept, numbered=review.numbered, sign_offs=review.sign_offs))

    # A tile

    def accept(self, entry: Entry) -> None:
        if entry.shown.score is None:
            raise WhereSeeError("This tile has no score to accept; give it one, or exclude it.")
        self.give_score(entry, entry.shown.score)

    def give_score(self, entry: Entry, score: str) -> None:
        """An excluded tile is taken back in."""
        check_score(score, entry.basis)
        entry = self._listed(entry)
        if score not in (entry.shown.score, *entry.basis.tile_scores):
            raise WhereSeeError(
                "A percentage comes from its nuclei. Correct them on the Cells page, or exclude "
                "the tile."
            )
        decisions, given = self._without(self._exclusions(entry)), entry.decisions.get(Kind.SCORE)
        if not (given and given.score == score and given.place.id == entry.id):
            reason = given.reason if given and given.score == score else ""
            decisions = self._with(decisions, entry, Kind.SCORE, score=score, reason=reason)
        accepts = score == entry.machine.score
        name = f"Accept tile {entry.number}" if accepts else f"Score tile {entry.number} as {score}"
        self._edit(Command(name, entry.id), decisions=decisions)

    def exclude(self, entry: Entry) -> None:
        if not self._listed(entry).is_excluded:
            decisions = self._with(self.review.decisions, entry, Kind.EXCLUSION)
            self._edit(Command(f"Exclude tile {entry.number}", entry.id), decisions=decisions)

    def take_back_in(self, entry: Entry) -> None:
        command = Command(f"Take tile {entry.number} back in", entry.id)
        self._edit(command, decisions=self._without(self._exclusions(self._listed(entry))))

    def give_reason(self, entry: Entry, reason: str) -> None:
        made = self._listed(entry).decision
        decisions = tuple(
            replace(each, reason=reason.strip()) if each is made else each
            for each in self.review.decisions
        )
        command = Command(f"Edit the reason for tile {entry.number}", entry.id)
        self._edit(command, decisions=decisions)

    def guide(self, entry: Entry, result: MeasuredTile | None) -> None:
        """None goes back to the agent's own glimpses."""
        self._revise(entry, Kind.GLIMPSES, guided=result and Spot(result, entry.basis))

    def edit_caption(self, entry: Entry, text: str | None) -> None:
        """None goes back to the machine's own."""
        if text != self._listed(entry).edited_caption:
            self._revise(entry, Kind.CAPTION, caption=text)

    def withdraw(self, decision: Decision) -> None:
        command = Command(f"Withdraw a decision ({decision.title})")
        self._edit(command, decisions=self._without([decision]))

    # Undo and redo

    def undo(self) -> Command:
        self.check_open()
        command, review = self.history.undo(self.review)
        log.info("%s: undid %s.", self.findings.name, command.name)
        self._become(review)
        return command

    def redo(self) -> Command:
        """On a signed slide there is nothing to redo but Amend."""
        self.saving.check_access()
        command, review = self.history.redo(self.review)
        log.info("%s: redid %s.", self.findings.name, command.name)
        self._become(review)
        return command

    def _revise(self, entry: Entry, kind: Kind, **said: Any) -> None:
        present = self._listed(entry).decisions.get(kind)
        if None in said.values():
            verb, decisions = "Reset", self._without(filter(None, [present]))
        else:
            verb, decisions = "Change", self._with(self.review.decisions, entry, kind, **said)
        name = f"{verb} the {kind} of tile {entry.number}"
        self._edit(Command(name, entry.id), decisions=decisions)

    def _with(
        self, decisions: Iterable[Decision], entry: Entry, kind: Kind, **said: Any
    ) -> tuple[Decision, ...]:
        """It takes the place of one of the same kind, outline and assay, and of no other."""
        tile, basis = entry.machine, entry.basis
        about = kind, Place.of(tile, self.findings.tiles.part_of(entry)), Subject.of(basis)
        by = self.review.reader or reviewer()
        made = Decision(*about, entry.number, tile.score, basis.model_hash, by, now(), **said)
        return (*(d for d in decisions if (d.kind, d.place, d.subject) != about), made)

    def _without(self, dropped: Iterable[Decision]) -> tuple[Decision, ...]:
        gone = list(dropped)
        return tuple(each for each in self.review.decisions if each not in gone)

    def _exclusions(self, entry: Entry) -> list[Decision]:
        """All that keep the tile out, of which it shows only one."""
        found: list[Decision] = []
        while shown := entry.decisions.get(Kind.EXCLUSION):
            found.append(shown)
            rest = Findings(replace(self.review, decisions=self._without(found)), "", self.findings)
            entry = rest.entry_of(entry.id) or replace(entry, decisions={})
        return found

    def _listed(self, entry: Entry) -> Entry:
        """The tile as the review has it now."""
        self.check_open()
        present = self.findings.entry_of(entry.id)
        if not (entry.number and present):
            raise WhereSeeError("This tile is not in the review, so there is nothing to decide.")
        return present

    def _basis(self) -> Basis:
        if self.findings.basis is None:
            raise WhereSeeError(Code.NOTHING_SCORED())
        return self.findings.basis

    def _check_unsigned(self) -> None:
        if self.review.signed:
            raise WhereSeeError(LOCKED)

    def _edit(self, command: Command, **changes: Any) -> None:
        self.check_open()
        if (changed := replace(self.review, **changes)) != self.review:
            check_signed_cores(self.findings, changed)
            self._do(command, **changes)

    def _do(self, command: Command, **changes: Any) -> None:
        """Remembered even if nothing changes, so that Undo never reaches past the last action."""
        log.info("%s: %s.", self.findings.name, command.name)
        self.history.record(command, self.review)
        self._become(replace(self.review, **changes))

    def _become(self, review: Review) -> None:
        if review != self.review:
            self.findings = Findings(review, self.findings.name, self.findings)
            self.save()
        elif self.saving.is_behind or self.saving.is_put_off:
            self.save()
