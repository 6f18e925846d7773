"""Every change to a review. Each is one command, and is saved before its method returns."""

from collections.abc import Sequence
from dataclasses import replace

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.regions import Region
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.review.adopting import unused_results, up_to_date
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.editor.cell_commands import CellCommands
from napari_wheresee.review.editor.signing_commands import SigningCommands
from napari_wheresee.review.editor.tile_commands import TileCommands
from napari_wheresee.review.exclusions import with_map
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.history import Command
from napari_wheresee.review.record import Review
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import Rule
from napari_wheresee.scoring.results.reasons import EMPTY
from napari_wheresee.scoring.slide.score_map import ScoreMap


class Editor(TileCommands, CellCommands, SigningCommands):
    """An open review with every command. Those here are on the results and the whole slide."""

    # The machine's results

    def adopt(self, results: Review) -> str | None:
        """Take the results of `wheresee score --out`, and return any message for the person."""
        before = self.review
        if (review := up_to_date(before, results)) is before:
            return unused_results(before, results)
        if self.history.to_undo or self.history.to_redo:
            self.history.record(Command("Take stored results", owns_map=True), before)
        # They are on disk already, and a mere look should leave no file behind.
        self.findings = Findings(review, self.findings.name)
        return (
            "This slide now shows newer results of `wheresee score`." if before.score_map else None
        )

    def take_case(self, accession: str, block: str) -> None:
        """Fill in the case from a sheet. It is saved with the next change, as in `adopt`."""
        if (review := self.review.in_case(accession, block)) is not self.review:
            self.findings = Findings(review, self.findings.name, self.findings)

    def keep_spot(self, spot: Spot) -> None:
        """Add a single tile to the review, unless it is bare glass or the map has it."""
        self._check_unsigned()
        tile, spots = spot.tile, self.review.spots
        known = self.findings.entry_of(tile.id)
        is_empty = not tile.tissue or spot.result.lacks_score_for(*EMPTY)
        if not (is_empty or (known and known.on_grid)):
            spots = (*(each for each in spots if each.tile.id != tile.id), spot)
        self._do(Command("Score tile", tile.id), spots=spots)

    def begin_scoring(self, whole_slide: bool, drawn: Sequence[Region] | None = None) -> None:
        """Record the start of scoring, with any regions `drawn` for it. `keep_map` adds tiles."""
        self._check_unsigned()
        regions = self.review.regions if drawn is None else tuple(drawn)
        command = Command("Score slide" if whole_slide else "Score region", owns_map=True)
        set_aside = whole_slide and self.review.whole_slide
        self._do(command, regions=regions, whole_slide=set_aside)

    def earlier_map(self, basis: Basis) -> ScoreMap | None:
        """Return the fullest map on this basis that scoring can go on from."""
        maps = (self.review.score_map, self.review.next_map, *self._maps)
        is_array = bool(self.review.array)
        fitting = (m for m in maps if m and m.basis == basis and bool(m.array) == is_array)
        return max(fitting, key=lambda each: len(each.tiles), default=None)

    def keep_map(
        self, score_map: ScoreMap, findings: Findings | None = None, save: bool = True
    ) -> None:
        """Put a map in the review. With `findings` worked out for it, saving can be put off."""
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
        """Set the cores. `name` is for Undo, and `basis` for a slide that has no cores yet."""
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

    def set_rule(self, rule: Rule) -> None:
        self._edit(Command(f"Score by the {rule} rule"), rule=rule)

    def start_with(self, usual: Corrections) -> str | None:
        """Give the usual corrections to a slide that nobody has worked on, and name them."""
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
