"""A person's decisions on single tiles."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.decisions import Decision, Kind, Place, Spot, Subject
from napari_wheresee.review.editor.base import OpenReview
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.history import Command
from napari_wheresee.review.record import now
from napari_wheresee.review.reviewer import reviewer
from napari_wheresee.review.signing import check_score
from napari_wheresee.scoring.results.measured import MeasuredTile


class TileCommands(OpenReview):
    def accept(self, entry: Entry) -> None:
        """Keep the score that the tile has, which is the person's own once they have given one."""
        if (score := self._current_entry(entry).score_if_counted) is None:
            raise WhereSeeError("This tile has no score to accept; give it one, or exclude it.")
        self.give_score(entry, score)

    def give_score(self, entry: Entry, score: str) -> None:
        """Give a tile a score. An excluded tile is taken back in."""
        check_score(score, entry.basis)
        entry = self._current_entry(entry)
        if score not in (entry.shown.score, *entry.basis.tile_scores):
            raise WhereSeeError(
                "A percentage comes from its nuclei. Press Cells to correct them, or exclude "
                "the tile."
            )
        decisions = self._drop_decisions(self._exclusions(entry))
        given = entry.decisions.get(Kind.SCORE)
        if not (given and given.score == score and given.place.id == entry.id):
            reason = given.reason if given else ""
            decisions = self._add_decision(decisions, entry, Kind.SCORE, score=score, reason=reason)
        accepts = score == entry.machine.score
        name = f"Accept tile {entry.number}" if accepts else f"Score tile {entry.number} as {score}"
        self._edit(Command(name, entry.id), decisions=decisions)

    def exclude(self, entry: Entry) -> None:
        if not self._current_entry(entry).is_excluded:
            decisions = self._add_decision(self.review.decisions, entry, Kind.EXCLUSION)
            self._edit(Command(f"Exclude tile {entry.number}", entry.id), decisions=decisions)

    def take_back_in(self, entry: Entry) -> None:
        command = Command(f"Take tile {entry.number} back in", entry.id)
        exclusions = self._exclusions(self._current_entry(entry))
        self._edit(command, decisions=self._drop_decisions(exclusions))

    def give_reason(self, entry: Entry, reason: str) -> None:
        made = self._current_entry(entry).decision
        decisions = tuple(
            replace(each, reason=reason.strip()) if each is made else each
            for each in self.review.decisions
        )
        command = Command(f"Edit the reason for tile {entry.number}", entry.id)
        self._edit(command, decisions=decisions)

    def guide(self, entry: Entry, result: MeasuredTile | None) -> None:
        """Keep a tile's result from glimpses that a person chose. None restores the agent's."""
        self._revise(entry, Kind.GLIMPSES, guided=result and Spot(result, entry.basis))

    def edit_caption(self, entry: Entry, text: str | None) -> None:
        """Set a tile's caption. None restores the machine's own."""
        if text != self._current_entry(entry).edited_caption:
            self._revise(entry, Kind.CAPTION, caption=text)

    def withdraw(self, decision: Decision) -> None:
        command = Command(f"Withdraw a decision ({decision.title})")
        self._edit(command, decisions=self._drop_decisions([decision]))

    def delete_spot(self, entry: Entry) -> None:
        """Delete a single tile, with the decisions that were made on it."""
        if self._current_entry(entry).on_grid:
            raise WhereSeeError("A tile of the map cannot be deleted; exclude it instead.")
        spots = tuple(each for each in self.review.spots if each.tile.id != entry.id)
        own = (each for each in entry.decisions.values() if each.place.id == entry.id)
        command = Command(f"Delete tile {entry.number}", entry.id)
        self._edit(command, spots=spots, decisions=self._drop_decisions(own))

    def _revise(self, entry: Entry, kind: Kind, **said: Any) -> None:
        present = self._current_entry(entry).decisions.get(kind)
        if None in said.values():
            verb, decisions = "Reset", self._drop_decisions(filter(None, [present]))
        else:
            verb = "Change"
            decisions = self._add_decision(self.review.decisions, entry, kind, **said)
        name = f"{verb} the {kind} of tile {entry.number}"
        self._edit(Command(name, entry.id), decisions=decisions)

    def _add_decision(
        self, decisions: Iterable[Decision], entry: Entry, kind: Kind, **said: Any
    ) -> tuple[Decision, ...]:
        """Return the decisions with a new one in place of any of its kind, outline and assay."""
        tile, basis = entry.machine, entry.basis
        about = kind, Place.of(tile, self.findings.tiles.part_of(entry)), Subject.of(basis)
        by = self.review.reader or reviewer()
        made = Decision(*about, entry.number, tile.score, basis.model_hash, by, now(), **said)
        return (*(d for d in decisions if (d.kind, d.place, d.subject) != about), made)

    def _drop_decisions(self, dropped: Iterable[Decision]) -> tuple[Decision, ...]:
        gone = list(dropped)
        return tuple(each for each in self.review.decisions if each not in gone)

    def _exclusions(self, entry: Entry) -> list[Decision]:
        """Return every exclusion that keeps the tile out. Its entry shows only one."""
        found: list[Decision] = []
        while shown := entry.decisions.get(Kind.EXCLUSION):
            found.append(shown)
            review = replace(self.review, decisions=self._drop_decisions(found))
            rest = Findings(review, "", self.findings)
            entry = rest.entry_of(entry.id) or replace(entry, decisions={})
        return found

    def _current_entry(self, entry: Entry) -> Entry:
        """Return the tile as the review has it now, or raise if it cannot be decided."""
        self.check_open()
        present = self.findings.entry_of(entry.id)
        if not (entry.number and present):
            raise WhereSeeError("This tile is not in the review, so there is nothing to decide.")
        return present
