"""Scoring a tile of a nuclear marker: its checks, and any agent's reading beside the count."""

from dataclasses import replace

import numpy as np

from napari_wheresee.assays.nuclear import Nuclear
from napari_wheresee.cells.table import places_of
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.field import SlideField
from napari_wheresee.scoring.flaws import Flaw
from napari_wheresee.scoring.joining import with_nuclei
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.exposure import is_clipped
from napari_wheresee.tissue.focus import Focus
from napari_wheresee.tissue.survey import survey


def counted_alone(tile: TileResult, field: SlideField, model: Model, slide: Slide) -> TileResult:
    """Focus and colour are judged around some of the cells, in place of an agent's glimpses."""
    assert isinstance(model.assay, Nuclear)
    config, cells = model.config.agent, tile.cell_table
    places = places_of(cells[cells["tumour"]] if cells["tumour"].any() else cells)
    picked = np.linspace(0, len(places), 2 * config.glimpses, endpoint=False)[1::2].astype(int)
    for x, y in places[picked] if len(places) else [tile.box.clipped(slide.bounds).centre]:
        field.look(*field.point_at(x, y))
    return judged_nuclei(
        tile, field, model.assay, slide, refusals.focus_in(field.wide_crops, config)
    )


def judged_nuclei(
    seen: TileResult, field: SlideField, assay: Nuclear, slide: Slide, focus: Focus
) -> TileResult:
    """`seen` has the agent's own result, if there is an agent."""
    assert seen.cells is not None
    count, blank = seen.cells, replace(seen, score=None, reason=None, warnings=())
    if reason := field.damage or refusals.for_nuclei(field.wide_crops, focus):
        return replace(blank, reason=reason, probabilities=None, cells=replace(count, counted=0.0))
    found = {
        Flaw.SOFT: focus is Focus.SOFT,
        Flaw.CLIPPED: is_clipped(field.wide_crops, survey(slide).glass),
    }
    tile = replace(
        blank,
        cells=None,
        agent_score=seen.score,
        flaws=tuple(flaw for flaw, is_found in found.items() if is_found),
        warnings=(*[f"The agent is unsure. {seen.reason}"] * bool(seen.reason), *seen.omissions),
    )
    return with_nuclei(tile, replace(count, counted=1.0), assay)
