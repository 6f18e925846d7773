"""Every change to a review. Each is one command, and is saved before its method returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.regions import Region, box_around
from napari_wheresee.review.adopting import unused_results, up_to_date
from napari_wheresee.review.control_log import band_after, logged_series, series_of
from napari_wheresee.review.controls import ControlPiece, as_controls
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.editor.signing_commands import SigningCommands
from napari_wheresee.review.editor.tile_commands import TileCommands
from napari_wheresee.review.exclusions import with_map
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.history import Command
from napari_wheresee.review.record import (
    Review,
)
from napari_wheresee.review.signing import (
    check_score,
)
from napari_wheresee.scoring.decision.corrections import Corrections, Stroke
from napari_wheresee.scoring.decision.pieces import Group, pieces_of
from napari_wheresee.scoring.decision.tallying import in_area
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import PossibleControl, Rule
from napari_wheresee.scoring.results.reasons import EMPTY
from napari_wheresee.scoring.slide.score_map import ScoreMap


class Editor(TileCommands, SigningCommands):
    """Its own commands are on the machine's results and on the slide as a whole."""

    # The machine's results

    def adopt(self, results: Review) -> str | None:
        """Take the results of `wheresee score --out`. Returns what the person must know of that."""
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

    def keep_spot(self, spot: Spot) -> None:
        """Bare glass is not kept, and nor is a tile that the map has."""
        self._check_unsigned()
        tile, spots = spot.tile, self.review.spots
        known = self.findings.entry_of(tile.id)
        is_empty = not tile.tissue or spot.result.lacks_score_for(*EMPTY)
        if not (is_empty or (known and known.on_grid)):
            spots = (*(each for each in spots if each.tile.id != tile.id), spot)
        self._do(Command("Score tile", tile.id), spots=spots)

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
        self.add_controls([ControlPiece.of(group.tiles, classes[-1])])

    def confirm_control(self, possible: PossibleControl) -> None:
        """Answer the slide's question with the tissue that is a control."""
        findings = self.findings
        if any(task.piece.on_island in possible.islands for task in findings.coverage.pending):
            raise WhereSeeError("This piece is not all scored. Press Score slide first.")
        self.add_controls(as_controls(possible, findings.reviewed.tiles, self._basis().scores))

    def add_controls(self, added: Iterable[ControlPiece]) -> None:
        pieces = (*self.review.control_pieces, *map(self._with_band, added))
        self._edit(Command("Mark a piece as a control"), control_pieces=pieces)

    def _with_band(self, piece: ControlPiece) -> ControlPiece:
        earlier = logged_series(self.findings).get(series_of(self.findings, piece.expected), ())
        return replace(piece, band=band_after(earlier))

    def deny_controls(self) -> None:
        self._edit(Command("Count every piece as the patient's"), no_control=True)

    def expect_of_control(self, piece: ControlPiece, score: str) -> None:
        check_score(score, self._basis())
        pieces = tuple(
            self._with_band(replace(each, expected=score)) if each == piece else each
            for each in self.review.control_pieces
        )
        self._edit(Command(f"Expect {score} of a control"), control_pieces=pieces)

    def unmark_control(self, piece: ControlPiece) -> None:
        pieces = tuple(each for each in self.review.control_pieces if each != piece)
        self._edit(Command("Count a control as the patient's"), control_pieces=pieces)
