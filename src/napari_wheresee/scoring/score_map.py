"""The tiles of a slide that have been scored so far, and what they were scored with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

from napari_wheresee.assays import Assay, assay_for
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.method import Method, has_agent, scores_of
from napari_wheresee.regions import WHOLE_SLIDE, Region, all_tumour_in, area_of, outside_warning
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.cores import array_result, core_tiles
from napari_wheresee.scoring.estimating import Estimate
from napari_wheresee.scoring.grid import Task, tasks_in
from napari_wheresee.scoring.outlook import Outlook
from napari_wheresee.scoring.portions import Portion
from napari_wheresee.scoring.reasons import Code, Reason
from napari_wheresee.scoring.results import Rule, SlideResult, TileResult, labelled, withheld
from napari_wheresee.scoring.sampling import Lottery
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

    @property
    def marker(self) -> str:
        return self.assay.marker if self.assay else self.model.marker

    @property
    def scores(self) -> tuple[str, ...]:
        return scores_of(self.model, self.assay)

    @property
    def cell_classes(self) -> tuple[str, ...]:
        return self.assay.classes if self.assay else ()

    @property
    def has_agent(self) -> bool:
        return has_agent(self.model, self.assay)

    @property
    def is_nuclear(self) -> bool:
        return bool(self.assay and self.assay.is_nuclear)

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
    array: Microarray | None = None
    # One for each tile of the grid, or none if it is read row by row.
    outlooks: tuple[Outlook, ...] = ()

    def over_cores(self, array: Microarray) -> Self:
        """The tiles of cores that have not changed still hold."""
        basis, tiles = self.basis, self.tiles if self.array else ()
        laid = dict(core_tiles(array, self.bounds, basis.pixel_size, basis.model.agent))
        return replace(self, grid=(*laid,), portions=(*laid.values(),), tiles=tiles, array=array)

    def coverage(self, regions: Sequence[Region]) -> Coverage:
        known = {(tile.x, tile.y, tile.cut): tile for tile in self.tiles}
        found = Coverage([], [])
        area, all_tumour = area_of(regions, self.bounds), all_tumour_in(regions)
        for task in tasks_in(self.grid, area, self.bounds, self.portions, all_tumour):
            result = known.get((task.tile.x, task.tile.y, task.cut))
            # A core's tile keeps its place when a neighbour moves, but not its outline.
            if result and not (self.array and result.portion != task.portion):
                found.done.append(result)
            else:
                found.pending.append(task)
        return found

    def lottery(self, assay: Assay | None) -> Lottery | None:
        """`assay` has the cut-offs in force."""
        if not (self.outlooks and assay):
            return None
        return Lottery(dict(zip(self.grid, self.outlooks, strict=True)), assay)

    def with_tiles(self, added: Iterable[TileResult]) -> Self:
        return replace(self, tiles=(*self.tiles, *added))

    def result(
        self,
        path: str,
        regions: Sequence[Region] = (),
        rule: Rule | None = None,
        coverage: Coverage | None = None,
        brief: bool = False,
        lottery: Lottery | None = None,
    ) -> SlideResult:
        """`coverage` takes the place of the map's own, as when a person has changed scores. With
        the `lottery` that it is read by, an unfinished map is a sample."""
        model, method = self.basis.model, self.basis.method
        if self.refusal:
            return labelled(SlideResult(path, reason=self.refusal), method)
        done, pending = coverage or self.coverage(regions)
        if self.array:
            summary = partial(
                summarise,
                path,
                model=model,
                rule=rule,
                in_region=True,
                on_grid=False,
                method=method,
            )
            basis = self.basis
            return array_result(self.array, done, pending, summary, basis.scores, basis.assay)
        in_region = any(region.include and region.name != WHOLE_SLIDE for region in regions)
        summary = partial(summarise, path, done, model, rule, in_region, True, method, brief)
        if pending and lottery:
            estimate = Estimate(lottery, done, [task.tile for task in pending])
            result = estimate.qualified(
                summary(estimate.weights, {task.portion.piece for task in pending})
            )
        elif pending:
            # The tiles that happen to come first say nothing of the rest.
            result = withheld(summary(), Code.UNFINISHED(len(done), len(done) + len(pending)))
        elif not done and regions and area_of(regions, self.bounds).is_empty:
            result = replace(summary(), reason=Code.NOTHING_LEFT())
        else:
            result = summary()
        coarse = refusals.coarseness_warning(self.basis.pixel_size, model.agent)
        by_agent = result.score and not self.basis.is_nuclear
        first = (outside_warning(regions, self.bounds), coarse if by_agent else None)
        return replace(result, warnings=(*filter(None, first), *result.warnings))
