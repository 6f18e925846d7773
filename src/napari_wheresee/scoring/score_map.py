"""The tiles of a slide that have been scored so far, and what they were scored with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from napari_wheresee.assays import Assay, assay_for
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.method import Method
from napari_wheresee.regions import WHOLE_SLIDE, Region, all_tumour_in, area_of, outside_warning
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.grid import Task, tasks_in
from napari_wheresee.scoring.portions import Portion
from napari_wheresee.scoring.reasons import Code, Reason
from napari_wheresee.scoring.results import Rule, SlideResult, TileResult, labelled, withheld
from napari_wheresee.scoring.summary import summarise
from napari_wheresee.slides import Slide
from napari_wheresee.slides.source import PixelSize


@dataclass(frozen=True)
class Basis:
    """All that a tile's result depends on, besides the slide and the regions."""

    model: ModelConfig
    model_hash: str
    pixel_size: PixelSize | None
    # Whether the slide's colour profile was applied, if it has one.
    icc: bool | None
    method: Method = field(default_factory=Method)

    def __post_init__(self) -> None:
        # A stored one may name an assay that this release lacks.
        try:
            _ = self.assay
        except WhereSeeError as error:
            raise ValueError(str(error).rstrip(".")) from error

    @property
    def assay(self) -> Assay | None:
        return assay_for(self.model.marker, self.model.classes, self.method.assay)

    @classmethod
    def of(cls, slide: Slide, model: ModelConfig, model_hash: str, method: Method) -> Self:
        size = slide.pixel_size
        # A pixel size that has been through napari's units comes back a hair different.
        rounded = (round(size[0], 9), round(size[1], 9)) if size else None
        return cls(model, model_hash, rounded, slide.profile_applied, method)


class Coverage(NamedTuple):
    done: list[TileResult]
    pending: list[Task]


@dataclass(frozen=True)
class ScoreMap:
    basis: Basis
    bounds: Box
    # The tiles that may hold tissue.
    grid: tuple[Box, ...] = ()
    # In the order of scoring. A tile is there once for each way in which regions have cut it.
    tiles: tuple[TileResult, ...] = ()
    # Why the slide cannot be scored at all.
    refusal: Reason | None = None
    # One for each tile of the grid, or none in a map that does not know its pieces.
    portions: tuple[Portion, ...] = ()

    def coverage(self, regions: Sequence[Region]) -> Coverage:
        known = {(tile.x, tile.y, tile.cut): tile for tile in self.tiles}
        found = Coverage([], [])
        area, all_tumour = area_of(regions, self.bounds), all_tumour_in(regions)
        for task in tasks_in(self.grid, area, self.bounds, self.portions, all_tumour):
            if result := known.get((task.tile.x, task.tile.y, task.cut)):
                found.done.append(result)
            else:
                found.pending.append(task)
        return found

    def with_tiles(self, added: Iterable[TileResult]) -> Self:
        return replace(self, tiles=(*self.tiles, *added))

    def result(
        self,
        path: str,
        regions: Sequence[Region] = (),
        rule: Rule | None = None,
        coverage: Coverage | None = None,
        brief: bool = False,
    ) -> SlideResult:
        """`coverage` takes the place of the map's own, as when a person has changed scores."""
        model, method = self.basis.model, self.basis.method
        if self.refusal:
            return labelled(SlideResult(path, reason=self.refusal), method)
        done, pending = coverage or self.coverage(regions)
        in_region = any(region.include and region.name != WHOLE_SLIDE for region in regions)
        result = summarise(path, done, model, rule, in_region, method=method, brief=brief)
        if pending:
            # The tiles that happen to come first say nothing of the rest.
            reason = Code.UNFINISHED(len(done), len(done) + len(pending))
            result = withheld(result, reason)
        elif not done and regions and area_of(regions, self.bounds).is_empty:
            result = replace(result, reason=Code.NOTHING_LEFT())
        coarse = refusals.coarseness_warning(self.basis.pixel_size, model.agent)
        first = (outside_warning(regions, self.bounds), coarse if result.score else None)
        return replace(result, warnings=(*filter(None, first), *result.warnings))
