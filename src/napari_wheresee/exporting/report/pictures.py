"""The pictures of a report, each as a data URL."""

from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from napari_wheresee.assays.assay import Part
from napari_wheresee.cells.arcs import arcs_of
from napari_wheresee.common.errors import DamagedTileError
from napari_wheresee.drawing.palette import (
    CORE,
    HOT_SPOT,
    TUMOUR_OUTLINE,
    glimpse_colour,
    region_colour,
    score_colour,
)
from napari_wheresee.exporting.embedding import picture_url
from napari_wheresee.exporting.map_picture import MapPicture
from napari_wheresee.exporting.shapes import class_and_colour
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.review.controls import ScoredControl
from napari_wheresee.review.counted_cells import deciding_of
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.region_list import named_regions
from napari_wheresee.scoring.tile.field import read_crops
from napari_wheresee.slides import Slide

MOST_LISTED = 30
_OVERVIEW_SIDE, _TILE_SIDE, _CELL_SIDE = 1000, 400, 192
_MAP_ALPHA = 130
_GALLERY = 16
# µm across the picture of a cell, and across the close view of a control.
_CELL_FIELD, _CONTROL_FIELD = 40, 200


def overviews(findings: Findings, slide: Slide) -> tuple[str, ...]:
    return tuple(map(picture_url, plain_and_marked(findings, slide)))


def plain_and_marked(findings: Findings, slide: Slide) -> tuple[Image.Image, Image.Image]:
    """Return `view_of` without and with the results. It is read from the scan, so has no label."""
    view = view_of(findings)
    zoom = _OVERVIEW_SIDE / max(view.width, view.height)
    size = (max(1, round(view.width * zoom)), max(1, round(view.height * zoom)))
    plain = Image.fromarray(slide.read_despite_damage(view, size))
    marked = plain.copy()

    def on_page(points: Any) -> list[float]:
        return ((np.asarray(points) - view[:2]) * zoom).ravel().tolist()

    if findings.review.score_map and findings.review.score_map.grid:
        picture = MapPicture(findings)
        palette = [(*ImageColor.getrgb(key.colour), _MAP_ALPHA) for key in picture.legend]
        cells = Image.fromarray(np.array([(0, 0, 0, 0), *palette], np.uint8)[picture.cells])
        corners = (np.array(view.corners[::2]) - picture.grid[:2]) / picture.grid[2:]
        tint = cells.transform(size, Image.Transform.EXTENT, tuple(corners.ravel()))
        marked.paste(tint, mask=tint)
    pen = ImageDraw.Draw(marked)
    tumour = findings.tumour
    for path, _ in tumour.within(view, _OVERVIEW_SIDE // 4).rings() if tumour else ():
        pen.line(on_page([*path, path[0]]), TUMOUR_OUTLINE, width=2)
    for entry in findings.entries:
        if not entry.on_grid:
            pen.rectangle(
                on_page(entry.box.corners[::2]), outline=class_and_colour(entry)[1], width=4
            )
    for region in findings.regions:
        for ring in region.rings:
            pen.line(on_page(ring), region_colour(region), width=4)
    style: dict[str, Any] = {"font_size": 44, "stroke_width": 4, "stroke_fill": "white"}
    for entry in findings.deciding:
        pen.rectangle(on_page(entry.box.corners[::2]), outline="black", width=3)
        x, y = on_page(entry.box.clipped(view).centre)
        pen.text((x, y), str(entry.number), "black", anchor="mm", **style)
    pieces = findings.reviewed.pieces[:MOST_LISTED]
    for number, piece in enumerate(pieces if pieces[1:] else (), 1):
        x, y = on_page(piece.box.centre)
        ImageDraw.Draw(plain).text((x, y), f"P{number}", "black", anchor="mm", **style)
    for core in findings.review.array.present if findings.review.array else ():
        points = max(11, min(44, core.box.width * zoom / 3))
        label: dict[str, Any] = style | {"font_size": points, "stroke_width": round(points / 10)}
        pen.line(on_page(core.circle.exterior.coords), CORE, width=2)
        x, y = on_page(core.box.centre)
        ImageDraw.Draw(plain).text((x, y), core.name, "black", anchor="mm", **label)
    for row in named_regions(findings)[:MOST_LISTED]:
        if row.region and row.region.for_ish:
            x, y = on_page((row.box.centre[0], row.box.y))
            pen.text((x, max(y, 48)), "ISH", region_colour(row.region), anchor="md", **style)
    if spot := findings.reviewed.hot_spot:
        pen.ellipse(on_page(spot.box.corners[::2]), outline=HOT_SPOT, width=5)
    for control in findings.controls:
        x, y = on_page(control.piece.box.centre)
        ImageDraw.Draw(plain).text((x, y), f"C{control.number}", "black", anchor="mm", **style)
    return plain, marked


def view_of(findings: Findings) -> Box:
    """Return the box around the mapped tissue, or the whole slide if there is no map."""
    score_map = findings.review.score_map
    if not (score_map and score_map.grid):
        return findings.bounds
    boxes = [*score_map.grid, *(entry.box for entry in findings.entries)]
    return Box.holding(boxes).clipped(findings.bounds)


def evidence(entry: Entry, slide: Slide) -> dict[str, Any]:
    tile, config = entry.shown, entry.basis.model.agent
    whole = Image.fromarray(slide.read_despite_damage(tile.box, (_TILE_SIDE, _TILE_SIDE)))
    pen, glimpses = ImageDraw.Draw(whole), []
    for step, glimpse in enumerate(tile.glimpses, 1):
        corners = (np.array(glimpse.boxes[-1].corners[::2]) - tile.box[:2]) / tile.box[2:]
        pen.rectangle(
            (corners * _TILE_SIDE).ravel().tolist(), outline=glimpse_colour(step), width=3
        )
        try:
            crops = np.hstack(read_crops(slide, glimpse.boxes, config))
        except DamagedTileError:
            continue
        glimpses.append((step, glimpse_colour(step), picture_url(Image.fromarray(crops))))
    return {"entry": entry, "picture": picture_url(whole), "glimpses": glimpses}


def gallery(findings: Findings, slide: Slide) -> dict[str, Any] | None:
    """Return the deciding cells' pictures, with arcs just outside the stain so it can be judged."""
    basis, deciding = findings.basis, deciding_of(findings, _GALLERY)
    if not (deciding and basis and basis.pixel_size):
        return None
    classes, shown = basis.cell_classes, []
    for cell in deciding.cells:
        box = Box.around(cell["x"], cell["y"], *np.divide(_CELL_FIELD, basis.pixel_size))
        picture = Image.fromarray(slide.read_despite_damage(box, (_CELL_SIDE, _CELL_SIDE)))
        pen, colour = ImageDraw.Draw(picture), score_colour(classes[cell["grade"]], classes)
        for arc in (arcs_of(cell, basis.pixel_size) - box[:2]) / box[2:] * _CELL_SIDE:
            pen.line(arc.ravel().tolist(), colour, width=2)
        if basis.assay and basis.assay.stained_part is Part.NUCLEUS:
            # Around the nucleus, so that its stain can be judged.
            pen.circle((_CELL_SIDE / 2,) * 2, _CELL_SIDE / 5, None, colour, width=2)
        else:
            pen.circle((_CELL_SIDE / 2,) * 2, 4, colour, "black")
        shown.append((classes[cell["grade"]], cell, picture_url(picture)))
    return {"title": deciding.title, "cells": shown, "microns": _CELL_FIELD}


def control_pictures(control: ScoredControl, findings: Findings, slide: Slide) -> list[str]:
    """Return a picture of a control, and one of the agent's first glimpse in its fullest tile."""
    box, size = control.piece.box, findings.basis and findings.basis.pixel_size
    side = 1.1 * max(box.width, box.height)
    views = [Box.around(*box.centre, side, side)]
    if size and (seen := [tile for tile in control.result.tiles if tile.glimpses]):
        first = max(seen, key=lambda tile: tile.tissue).glimpses[0]
        views.append(Box.around(first.x, first.y, *np.divide(_CONTROL_FIELD, size)))
    pixels = (slide.read_despite_damage(view, (_TILE_SIDE, _TILE_SIDE)) for view in views)
    return [picture_url(Image.fromarray(each)) for each in pixels]
