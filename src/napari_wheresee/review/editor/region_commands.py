"""A person's regions and controls."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.regions import Area, Region, RegionClass, regions_from
from napari_wheresee.review.control_log import band_after, logged_series, series_of
from napari_wheresee.review.controls import ControlPiece, as_controls
from napari_wheresee.review.editor.base import OpenReview
from napari_wheresee.review.history import Command
from napari_wheresee.review.outlining import (
    outline_of_focus,
    outline_of_tiles,
    patients_pieces,
    unfinished_pieces,
)
from napari_wheresee.review.region_list import Listed
from napari_wheresee.review.signing import check_score
from napari_wheresee.scoring.decision.pieces import Group
from napari_wheresee.scoring.results.decided import Focus, Patch, PossibleControl

_MARK = "Mark a piece as a control"


class RegionCommands(OpenReview):
    def set_regions(self, regions: Sequence[Region], name: str = "") -> None:
        """Replace the regions. `name` says what was done, for Undo."""
        self._set_regions(regions, name, self.review.control_pieces)

    def _set_regions(
        self, regions: Sequence[Region], name: str, pieces: Iterable[ControlPiece]
    ) -> None:
        def limiting(among: Sequence[Region]) -> list[Region]:
            return [region for region in among if region.limits_score and not region.every_cell]

        before = self.review.regions
        # Whoever draws a tumour region means it to count.
        whole = self.review.whole_slide and limiting(regions) == limiting(before)
        verb = "Add to" if set(regions) > set(before) else "Change"
        self._edit(
            Command(name or f"{verb} the regions"),
            regions=tuple(regions),
            whole_slide=whole,
            control_pieces=tuple(filter(None, (_follow_region(each, regions) for each in pieces))),
        )
        self.follow_controls()

    def propose(self, regions: Sequence[Region]) -> None:
        """Replace any earlier proposed regions. These count only once they are accepted."""
        self._edit(Command(f"Carry the regions of {regions[0].origin}"), proposed=tuple(regions))

    def accept_proposed(self) -> None:
        """Accept the proposals, replacing earlier ones from their slide. Scoring may follow."""
        review, proposed = self.review, self.review.proposed or ()
        origins = {each.origin for each in proposed}
        regions = (*(each for each in review.regions if each.origin not in origins), *proposed)
        command = Command("Accept the carried regions", owns_map=review.score_map is None)
        self._edit(command, regions=regions, proposed=(), whole_slide=False)

    def discard(self, unwanted: Sequence[Region]) -> None:
        kept = tuple(each for each in self.review.proposed or () if each not in unwanted)
        self._edit(Command("Discard the carried regions"), proposed=kept)

    def change_region(self, region: Region, changed: Region, name: str) -> None:
        self.set_regions([changed if e == region else e for e in self.review.regions], name)

    def give_class(self, row: Listed, kind: RegionClass) -> None:
        """Give a class to a row of the list. A focus or a piece of tissue becomes a region."""
        source, review, name = row.source, self.review, f"Take {row.name} for {kind}"
        if isinstance(source, Region):
            self.change_region(source, source.classed(kind), name)
        elif kind is RegionClass.CONTROL and isinstance(source, ControlPiece):
            self.check_open()
        elif kind is RegionClass.CONTROL and type(source) is Patch:
            self.mark_control(lambda piece: piece.box == source.box)
        else:
            own_name = source.name if isinstance(source, ControlPiece) else ""
            added = [each.classed(kind) for each in regions_from(self._outline(row), name=own_name)]
            pieces = (each for each in review.control_pieces if each != source)
            self._set_regions([*review.regions, *added], name, pieces)

    def _outline(self, row: Listed) -> Area:
        findings, source, score_map = self.findings, row.source, self.review.score_map
        if isinstance(source, Focus):
            return outline_of_focus(source, findings)
        if isinstance(source, Patch):
            group = next(each for each in patients_pieces(findings) if each.box == source.box)
            shares = ((tile.box, tile.piece) for tile in group.tiles)
            return outline_of_tiles(shares, findings.bounds) & findings.tiles.area
        assert score_map is not None
        islands = {source}
        if isinstance(source, ControlPiece):
            islands = {tile.piece.on_island for tile in score_map.tiles if source.holds(tile)}
        own = ((t.tile, t.piece) for t in score_map.tasks if t.piece.on_island in islands)
        return outline_of_tiles(own, findings.bounds)

    def rename(self, row: Listed, name: str) -> None:
        source, done = row.source, f"Rename {row.name}"
        if isinstance(source, Region):
            self.change_region(source, replace(source, name=name.strip()), done)
        elif isinstance(source, ControlPiece):
            self._change_control(source, replace(source, name=name.strip()), done)

    def delete(self, row: Listed) -> None:
        regions = [each for each in self.review.regions if each != row.source]
        pieces = (each for each in self.review.control_pieces if each != row.control)
        self._set_regions(regions, f"Delete {row.name}", pieces)

    def mark_control(self, holding: Callable[[Group], bool]) -> None:
        """Mark as a control the first piece of the patient's tissue that `holding` accepts."""
        findings, classes, score_map = self.findings, self._basis().scores, self.review.score_map
        pieces = patients_pieces(findings) if score_map else []
        if (group := next(filter(holding, pieces), None)) is None or score_map is None:
            raise WhereSeeError("This is no piece of the patient's tissue on the slide's map.")
        if (number := group.tiles[0].piece.number) in unfinished_pieces(findings):
            # An unfinished piece becomes a region, so that the rest of it is scored next.
            own = ((t.tile, t.piece) for t in score_map.tasks if t.piece.number == number)
            outline = regions_from(outline_of_tiles(own, findings.bounds))
            added = (each.classed(RegionClass.CONTROL) for each in outline)
            self.set_regions([*self.review.regions, *added], _MARK)
        else:
            # Expect the top score, not the one it reads, or a failed control would pass.
            self.add_controls([ControlPiece.of(group.tiles, classes[-1])])

    def confirm_control(self, possible: PossibleControl) -> None:
        """Confirm that tissue which was flagged as a possible control is one."""
        findings = self.findings
        if any(task.piece.on_island in possible.islands for task in findings.coverage.pending):
            raise WhereSeeError("This piece is not all scored. Press Score slide first.")
        self.add_controls(as_controls(possible, findings.reviewed.tiles, self._basis().scores))

    def add_controls(self, added: Iterable[ControlPiece]) -> None:
        pieces = (*self.review.control_pieces, *map(self._with_band, added))
        self._edit(Command(_MARK), control_pieces=pieces)

    def deny_controls(self) -> None:
        self._edit(Command("Count every piece as the patient's"), no_control=True)

    def expect_of_control(self, piece: ControlPiece, score: str) -> None:
        check_score(score, self._basis())
        changed = self._with_band(replace(piece, expected=score))
        self._change_control(piece, changed, f"Expect {score} of a control")

    def follow_controls(self) -> None:
        """Give each drawn control its band once it is scored. This is no action to undo."""
        stored = self.review.control_pieces
        new = [each for each in self.findings.control_pieces if each not in stored]
        if new and not self.obstacle:
            pieces = (*stored, *map(self._with_band, new))
            self._become(replace(self.review, control_pieces=pieces))

    def _change_control(self, piece: ControlPiece, changed: ControlPiece, name: str) -> None:
        self.follow_controls()
        stored = self.review.control_pieces
        pieces = tuple(changed if each.outline == piece.outline else each for each in stored)
        self._edit(Command(name), control_pieces=pieces)

    def _with_band(self, piece: ControlPiece) -> ControlPiece:
        earlier = logged_series(self.findings).get(series_of(self.findings, piece.expected), ())
        return replace(piece, band=band_after(earlier))


def _follow_region(piece: ControlPiece, regions: Sequence[Region]) -> ControlPiece | None:
    """Return a drawn control with its region's new name and outline, or None if that is gone."""
    if not piece.is_drawn:
        return piece
    for region in (each for each in regions if each.kind is RegionClass.CONTROL):
        if (region.shape & piece.shape).area > max(region.shape.area, piece.shape.area) / 2:
            return replace(piece, outline=(region,), name=region.name)
    return None
