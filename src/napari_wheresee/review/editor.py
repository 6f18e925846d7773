"""Every change to a review. Each is saved before its method returns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.regions import Region
from napari_wheresee.review.file import IN_USE, ReviewFile
from napari_wheresee.review.findings import Entry, Findings
from napari_wheresee.review.record import (
    Controls,
    Decision,
    Note,
    Review,
    SignOff,
    SlideStamp,
    Spot,
    Verdict,
    now,
)
from napari_wheresee.review.reviewer import remember_reviewer, reviewer
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.results import Rule, TileResult
from napari_wheresee.scoring.score_map import ScoreMap
from napari_wheresee.slides import Slide

_UNDONE = ("regions", "whole_slide", "rule", "notes")
_NO_FILE = "This image has no file of its own, so its review is not saved; export it to keep it."


class Editor:
    """If the file is `barred`, tiles can still be scored and looked at, but nothing is decided."""

    def __init__(self, slide: Slide) -> None:
        self._stamp, self._name = SlideStamp.of(slide), slide.name
        self.file = ReviewFile(slide.path, self._stamp) if slide.path else None
        self.findings = Findings(Review(slide=self._stamp), self._name)
        self.barred: str | None = None
        self.warning: str | None = None
        self.unsaved = False
        self._history: list[tuple[dict[str, Any], Box | None]] = []
        self.reload()

    @property
    def review(self) -> Review:
        return self.findings.review

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def reload(self) -> None:
        if self.file is None:
            return
        self.barred, self.warning = None if self.file.hold() else IN_USE, None
        try:
            if stored := self.file.load():
                self.findings = Findings(stored, self._name)
        except WhereSeeError as error:
            self.barred = self.barred or f"{error} It is left as it is, and nothing is saved."
        if strays := self.file.strays():
            self.warning = f"Another review of this slide is kept in {strays[0]}."

    def start_afresh(self) -> None:
        if self.file and self.barred and self.barred != IN_USE:
            aside = self.file.set_aside()
            self.reload()
            self.warning = f"The old file was kept as {aside.name}."

    def close(self) -> None:
        if self.unsaved:
            self.save()
        if self.file:
            self.file.release()
            self.barred = "This slide has been closed."

    def save(self) -> None:
        """A change that could not be saved is kept, and goes with the next that can."""
        if self.barred:
            return
        try:
            self.warning = self.file.save(self.review) if self.file else self._unfiled()
            self.unsaved = False
        except WhereSeeError as error:
            self.warning, self.unsaved = str(error), True

    def adopt(self, results: Review) -> None:
        """Results of `wheresee score --out`, for a slide that has none of its own."""
        if not (self.review.score_map or self.review.signed):
            # They are on disk already, and a mere look should leave no file behind.
            self.findings = Findings(self.review.with_results(results), self._name)

    def keep_map(self, score_map: ScoreMap) -> None:
        self._change(score_map=score_map)

    def keep_spot(self, spot: Spot) -> None:
        spots = {each.tile.box: each for each in self.review.spots} | {spot.tile.box: spot}
        self._change(spots=tuple(spots.values()))

    def set_regions(self, regions: Sequence[Region]) -> None:
        def included(among: Sequence[Region]) -> list[Region]:
            return [region for region in among if region.include and not region.every_cell]

        # Whoever draws a tumour region means it to count.
        whole = self.review.whole_slide and included(regions) == included(self.review.regions)
        self._edit(None, regions=tuple(regions), whole_slide=whole)

    def set_whole_slide(self, whole: bool) -> None:
        whole = whole and any(region.include for region in self.review.regions)
        self._change(whole_slide=whole)

    def set_rule(self, rule: Rule) -> None:
        self._edit(None, rule=rule)

    def set_comment(self, comment: str) -> None:
        self.check_open()
        self._change(comment=comment.strip())

    def accept(self, entry: Entry) -> None:
        if entry.shown.score is None:
            raise WhereSeeError("This tile has no score to accept; give it one, or exclude it.")
        self.give_score(entry, entry.shown.score)

    def give_score(self, entry: Entry, score: str) -> None:
        if score not in entry.basis.model.classes:
            raise WhereSeeError(f"{score} is not a score of {entry.basis.model.marker}.")
        self._decide(entry, "accepted" if score == entry.machine.score else "overridden", score)

    def exclude(self, entry: Entry) -> None:
        self._decide(entry, "excluded", None)

    def give_reason(self, entry: Entry, reason: str) -> None:
        if entry.decision:
            self._annotate(entry, decision=replace(entry.decision, reason=reason.strip()))

    def withdraw(self, entry: Entry) -> None:
        self._annotate(entry, decision=None)

    def guide(self, entry: Entry, result: TileResult | None) -> None:
        """None goes back to the agent's own glimpses."""
        self._annotate(entry, guided=result and Spot(result, entry.basis))

    def edit_caption(self, entry: Entry, text: str | None) -> None:
        self._annotate(entry, caption=text)

    def undo(self) -> Box | None:
        """Returns the tile that it concerned. A sign-off is reopened, never taken back."""
        self.check_open()
        if not self._history:
            raise WhereSeeError("There is nothing to undo.")
        fields, box = self._history.pop()
        self._change(**fields)
        return box

    def sign_off(self, score: str | None, controls: Controls, by: str) -> None:
        self.check_open()
        findings, by = self.findings, by.strip()
        if findings.basis is None:
            raise WhereSeeError(Code.NOTHING_SCORED())
        if not by:
            raise WhereSeeError("Type your name to sign off.")
        remember_reviewer(by)
        model = findings.basis.model.name, findings.basis.model_hash
        answers = findings.machine.score, findings.reviewed.score
        signed = SignOff(score, self.review.comment, controls, by, now(), *model, *answers)
        self._change(sign_offs=(*self._reopened(), signed))

    def _decide(self, entry: Entry, verdict: Verdict, score: str | None) -> None:
        before = entry.decision
        if before and (before.verdict, before.score) == (verdict, score):
            return
        machine = entry.machine.score, entry.basis.model_hash
        self._annotate(entry, decision=Decision(verdict, score, *machine, reviewer(), now()))

    def _annotate(self, entry: Entry, **changes: Any) -> None:
        notes, box = {note.box: note for note in self.review.notes}, entry.box
        notes[box] = replace(notes.get(box, Note(box)), **changes)
        if notes[box] == Note(box):
            del notes[box]
        self._edit(box, notes=tuple(notes.values()))

    def _edit(self, box: Box | None, **fields: Any) -> None:
        self.check_open()
        before = {name: getattr(self.review, name) for name in _UNDONE}
        if self._change(**fields):
            self._history.append((before, box))

    def _change(self, **fields: Any) -> bool:
        review = self.review
        changed = {k: value for k, value in fields.items() if value != getattr(review, k)}
        if changed:
            update = {"sign_offs": self._reopened()} | changed
            self.findings = Findings(review.model_copy(update=update), self._name, self.findings)
            self.unsaved = not self.barred
        if self.unsaved:
            self.save()
        return bool(changed)

    def _reopened(self) -> tuple[SignOff, ...]:
        all_of_them, standing = self.review.sign_offs, self.review.signed
        return (
            (*all_of_them[:-1], replace(standing, reopened_at=now())) if standing else all_of_them
        )

    def check_open(self) -> None:
        if self.barred:
            raise WhereSeeError(self.barred)

    def _unfiled(self) -> str | None:
        return _NO_FILE if self.review.notes or self.review.sign_offs else None
