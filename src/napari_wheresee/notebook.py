"""Results as tables and pictures, for a notebook or a script."""

import io
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from napari_wheresee.cells.table import MEASURES, no_cells
from napari_wheresee.cohort.worklist import results_near, stored_review
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.drawing.palette import OTHER_CELL, glimpse_colour, score_colour
from napari_wheresee.exporting.layers.cell_layers import cell_colours
from napari_wheresee.exporting.map_picture import legend_of
from napari_wheresee.exporting.report.pictures import plain_and_marked, view_of
from napari_wheresee.exporting.result_fields import core_fields
from napari_wheresee.exporting.tables import tile_rows
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.review.counted_cells import patients_cells, patients_tiles
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.places import find_review, tag_of
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.decided import SlideResult, TileResult
from napari_wheresee.scoring.results.wording import score_range, with_percent
from napari_wheresee.scoring.slide.publishing import Origin, publish
from napari_wheresee.scoring.slide.score_map import ScoreMap
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.study.rows import specimen_table
from napari_wheresee.study.specimens import specimens_in

PathLike = str | os.PathLike[str]
_SIDE = 1400
# Up to so many tiles, single cells can be told apart in one picture.
_CLOSE_UP = 4
_CORE_LABEL: dict[str, Any] = {
    "ha": "center",
    "va": "center",
    "backgroundcolor": "#ffffffb0",
    "size": 8,
}


@dataclass(frozen=True, kw_only=True)
class ReviewedResult(SlideResult):
    """The slide's result with a person's decisions and corrections."""

    machine: SlideResult
    # None until the slide is signed off.
    final: str | None
    signed_by: str | None


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        """Return it as a PNG, since a notebook shows a plain figure only once pyplot is used."""
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


def open_review(
    path: PathLike, results: PathLike | None = None, reader: str = ""
) -> ReviewedResult:
    """Return what is stored for the slide at `path`, to read and not to change.

    That is its review, or the one of the named `reader`. If it has none, it is what
    `wheresee score --out` wrote to the folder `results`.
    """
    known = results_near(Path(path).parent)
    if results:
        known.add(Path(results))
    with open_slide(path, icc=False) as slide:
        review = stored_review(slide, known, reader)
        is_read = not reader or (
            slide.path and find_review(slide.path, SlideStamp.of(slide), tag_of(reader))
        )
    if review is None or not is_read:
        raise WhereSeeError(f"{path} has no review {f'by {reader}' if reader else 'or results'}.")
    findings, signed = Findings(review, slide.name), review.signed
    return ReviewedResult(
        **vars(_publish_result(findings)),
        machine=_publish_result(Findings(_keep_only_results(review), slide.name), findings.machine),
        final=findings.conclusion.name if signed else None,
        signed_by=signed.by if signed else None,
    )


def to_frame(
    result: SlideResult | TileResult, rows: Literal["tiles", "cells", "cores"] = "tiles"
) -> pd.DataFrame:
    """Return a DataFrame of a `result`, with the columns of the exported tables.

    `rows` says what each row is about, such as "tiles" or "cells".
    """
    findings = findings_of(result)
    if rows == "tiles":
        columns, added, tiles = tile_rows(findings)
        return pd.DataFrame(tiles, columns=[*columns, *added])
    if rows == "cells":
        return _cells(findings)
    if rows != "cores":
        raise WhereSeeError(f"The rows are tiles, cells or cores, not {rows!r}.")
    cores = [each for each in specimens_in(findings, Path(findings.name), {}) if each.core]
    table = specimen_table(cores)
    places = pd.DataFrame([each.core.box for each in cores if each.core], columns=Box._fields)
    return pd.DataFrame(table.rows, columns=table.columns).join(places)


def draw_result(result: SlideResult | TileResult, slide: Slide) -> Figure:
    """Return a figure of a `result` of `score_tile` or `score_slide`, on the open `slide`.

    A tile or a small image is drawn with its cells, and a larger slide under its score map.
    """
    findings = findings_of(result, slide)
    figure = _Picture((8, 8), layout="constrained")
    axes, basis, entries = figure.subplots(), findings.basis, findings.entries
    is_close = 0 < len(entries) <= _CLOSE_UP and not findings.review.array
    view = (
        Box.holding(e.box for e in entries).clipped(slide.bounds) if is_close else view_of(findings)
    )
    extent = (view.x, view.right, view.bottom, view.y)
    keys: Iterable[tuple[str, str]] = legend_of(findings)
    if is_close and basis and min(view[2:]):
        zoom = _SIDE / max(view[2:])
        size = max(1, round(view.width * zoom)), max(1, round(view.height * zoom))
        axes.imshow(slide.read_despite_damage(view, size), extent=extent)
        cells = np.concatenate([no_cells(), *(table for _, table in patients_cells(findings))])
        classes = basis.cell_classes
        axes.scatter(cells["x"], cells["y"], 9, cell_colours(cells, classes), linewidths=0)
        keys = [(name, score_colour(name, classes)) for name in classes] * bool(len(cells))
        keys += [("Not tumour", OTHER_CELL)] * bool(len(cells))
        for step, glimpse in (each for e in entries for each in enumerate(e.shown.glimpses, 1)):
            x, y, width, height = glimpse.boxes[-1]
            axes.add_patch(Rectangle((x, y), width, height, fill=False, color=glimpse_colour(step)))
    else:
        axes.imshow(plain_and_marked(findings, slide)[1], extent=extent)
        for core in findings.reviewed.cores:
            axes.text(*core.box.centre, f"{core.name}\n{core.score or '–'}", **_CORE_LABEL)
    axes.set(xlim=extent[:2], ylim=extent[2:])
    axes.set_title(_title(findings), parse_math=False, wrap=True)
    if handles := [Patch(facecolor=colour, edgecolor="grey", label=name) for name, colour in keys]:
        figure.legend(handles=handles, loc="outside lower center", ncols=6, frameon=False)
    figure.set_figheight(np.clip(1 + 7.5 * view.height / max(1, view.width), 3, 10))
    return figure


def findings_of(result: SlideResult | TileResult, slide: Slide | None = None) -> Findings:
    origin = getattr(result, "origin", None)
    if isinstance(origin, Origin):
        scored, stamp = origin.scored, SlideStamp("", *origin.bounds[2:])
        review = Review(
            slide=stamp,
            regions=tuple(origin.regions),
            rule=origin.rule,
            corrections=origin.corrections,
            no_control=origin.no_control,
            score_map=scored if isinstance(scored, ScoreMap) else None,
            spots=() if isinstance(scored, ScoreMap) else (Spot(scored, origin.basis),),
        )
        origin = Findings(review, Path(getattr(result, "path", "")).name)
    if not isinstance(origin, Findings):
        raise WhereSeeError(
            "Give a whole result, as score_slide, score_tile or open_review returns it."
        )
    if slide and slide.bounds != origin.bounds:
        raise WhereSeeError(f"This result is not of {slide.name}, which has another size.")
    return origin


def _publish_result(findings: Findings, result: SlideResult | None = None) -> SlideResult:
    result = result or findings.reviewed
    if result.cores and findings.basis:
        result = findings.tiles.recount(findings.basis).with_hot_spot(result)
    return publish(result, findings)


def _keep_only_results(review: Review) -> Review:
    return replace(Review(slide=review.slide).with_results(review), corrections=Corrections())


def _cells(findings: Findings) -> pd.DataFrame:
    tiles = [*patients_tiles(findings)]
    cells = np.concatenate([no_cells(), *(each.cells for each in tiles)])
    classes = findings.basis.cell_classes if findings.basis else ()
    columns = {name: cells[name] for name in ("x", "y", "tumour")}
    columns["class"] = pd.Categorical.from_codes(cells["grade"], classes, ordered=True)
    columns |= {name: cells[name].astype(np.float32) for name in MEASURES}
    of_tiles = [{"tile": each.number} | core_fields(findings, each.tile) for each in tiles]
    about = pd.DataFrame(of_tiles, columns=["tile", *core_fields(findings)])
    repeated = about.loc[about.index.repeat([len(each.cells) for each in tiles])]
    touches = [touch for each in tiles for touch in each.touches]
    return pd.DataFrame(columns).join(repeated.reset_index(drop=True)).assign(by_person=touches)


def _title(findings: Findings) -> str:
    result, basis = findings.reviewed, findings.basis
    name = score_range(result, findings.assay)
    told = with_percent(name, result.cells, findings.assay) or result.reason
    return f"{basis.marker}: {told}" if basis else str(told)
