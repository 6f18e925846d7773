"""One slide's report as a page that needs no other file."""

import base64
import io
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from PIL import Image, ImageColor, ImageDraw

from napari_wheresee.errors import DamagedTileError
from napari_wheresee.exchange.format import Format, Request
from napari_wheresee.exchange.map_picture import MapPicture
from napari_wheresee.exchange.marks import FORMAT_VERSION, standing_of
from napari_wheresee.files import APP_NAME, write_text
from napari_wheresee.geometry import Box
from napari_wheresee.review.entry import Entry, TileState
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import now
from napari_wheresee.scoring import wording
from napari_wheresee.scoring.field import read_crops
from napari_wheresee.scoring.palette import (
    EVERY_CELL,
    NO_TUMOUR,
    REGION_COLOURS,
    glimpse_colour,
    region_colour,
    score_colour,
)
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.slides import Slide
from napari_wheresee.slides.pixel_size import override_warning

_OVERVIEW_SIDE, _TILE_SIDE = 1000, 400
_MAP_ALPHA = 140
_MOST_LISTED = 30


def _write(request: Request) -> None:
    findings, slide, anonymous = request.findings, request.slide, request.anonymous
    names = _file_names(findings, slide) if anonymous else []

    def without_name(value: object) -> object:
        for name in names:
            if isinstance(value, str) and name in value and not isinstance(value, Markup):
                value = value.replace(name, "the slide")
        return value

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or "", "."), autoescape=True, finalize=without_name
    )
    pages.filters["percent"] = wording.as_percent
    basis, signed = findings.basis, findings.review.signed
    assert basis is not None
    final = signed.score if signed else findings.reviewed.score
    plain, marked = _overviews(findings, slide)
    page = pages.get_template("report.html").render(
        name=None if anonymous else slide.name,
        findings=findings,
        result=findings.reviewed,
        basis=basis,
        signed=signed,
        final=final,
        category=basis.assay.category(final)
        if basis.assay and final in basis.model.classes
        else None,
        wording=wording,
        no_tumour=NO_TUMOUR,
        every_cell=EVERY_CELL,
        colours={name: score_colour(name, basis.model.classes) for name in basis.model.classes},
        region_colours=REGION_COLOURS,
        overviews=[_embedded(plain), _embedded(marked)],
        evidence=[_evidence(entry, slide) for entry in findings.deciding],
        size_warning=override_warning(basis.pixel_size, slide.source.pixel_size),
        changed=[entry for entry in findings.entries if entry.is_changed],
        accepted=sum(entry.state is TileState.ACCEPTED for entry in findings.entries),
        most_listed=_MOST_LISTED,
        written=now(),
        version=version(APP_NAME),
        format_version=FORMAT_VERSION,
    )
    write_text(request.path, page)


def _file_names(findings: Findings, slide: Slide) -> list[str]:
    """The reason for a damaged tile holds the name that the file had when it was scored."""
    reasons = (entry.machine.reason for entry in findings.entries)
    former = {each.details[0] for each in reasons if each and each.code is Code.DAMAGED}
    return sorted({slide.name, *former}, key=len, reverse=True)


def _overviews(findings: Findings, slide: Slide) -> tuple[Image.Image, Image.Image]:
    """Made of the scan itself, which holds no label."""
    view = _view(findings)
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
    for entry in findings.entries:
        if not entry.on_grid:
            pen.rectangle(on_page(entry.box.corners[::2]), outline=standing_of(entry)[1], width=4)
    for region in findings.regions:
        for ring in region.rings:
            pen.line(on_page(ring), region_colour(region), width=4)
    style: dict[str, Any] = {"font_size": 44, "stroke_width": 4, "stroke_fill": "white"}
    for entry in findings.deciding:
        pen.rectangle(on_page(entry.box.corners[::2]), outline="black", width=3)
        x, y = on_page(entry.box.clipped(view).centre)
        pen.text((x, y), str(entry.number), "black", anchor="mm", **style)
    pieces = findings.reviewed.pieces[:_MOST_LISTED]
    for number, piece in enumerate(pieces if pieces[1:] else (), 1):
        x, y = on_page(piece.box.centre)
        ImageDraw.Draw(plain).text((x, y), f"P{number}", "black", anchor="mm", **style)
    return plain, marked


def _view(findings: Findings) -> Box:
    """The tissue, without the glass around it."""
    score_map = findings.review.score_map
    if not (score_map and score_map.grid):
        return findings.bounds
    return Box.holding([*score_map.grid, *(e.box for e in findings.entries)]).clipped(
        findings.bounds
    )


def _evidence(entry: Entry, slide: Slide) -> dict[str, Any]:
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
        glimpses.append((step, glimpse_colour(step), _embedded(Image.fromarray(crops))))
    return {"entry": entry, "picture": _embedded(whole), "glimpses": glimpses}


def _embedded(image: Image.Image) -> str:
    data = io.BytesIO()
    image.save(data, "JPEG", quality=88, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()


FORMAT = Format(".html", "Report", _write, lambda head: b'<meta name="format_version"' in head)
