"""The pictures of a case's report: each section, and one field of the tumour in all of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from napari_wheresee.alignment.aligning import align
from napari_wheresee.alignment.low_power import Points
from napari_wheresee.cases.sections import Section
from napari_wheresee.cells.table import places_of
from napari_wheresee.common.errors import SlideError, WhereSeeError
from napari_wheresee.drawing.palette import region_colour
from napari_wheresee.exporting.embedding import picture_url
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.basis import open_as_scored
from napari_wheresee.slides import Slide, open_slide

MICRONS = 250
_SIDE, _OVERVIEW_SIDE = 520, 320
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * _SIDE / 2


class Pictured(NamedTuple):
    section: Section
    overview: str = ""
    field: str = ""
    # Why there is no field.
    problem: str = ""


def pictures_of(block: Sequence[Section], findings: Mapping[Path, Findings]) -> Iterator[Pictured]:
    """Picture each section at the field that best shows HER2's signed score, or another's."""
    signed = [each for each in block if each.signed and findings[each.path].deciding]
    leader = min(signed, key=lambda each: each.title != "HER2", default=None)
    with ExitStack() as stack:
        lead = stack.enter_context(_open_section(leader, findings)) if leader else None
        for section in block:
            try:
                with _open_section(section, findings) as slide:
                    if leader and lead:
                        yield _picture_section(section, slide, leader, lead, findings[leader.path])
                    else:
                        yield Pictured(section, _overview(section, slide, None))
            except WhereSeeError:
                yield Pictured(section, problem="This slide is missing, or cannot be read.")


def _open_section(section: Section, findings: Mapping[Path, Findings]) -> Slide:
    basis = findings[section.path].basis if section.path in findings else None
    try:
        return open_as_scored(section.path, basis)
    except SlideError:
        if basis:
            raise
        # No result rests on its colours, so a damaged profile need not cost the picture.
        return open_slide(section.path, icc=False)


def _picture_section(
    section: Section, slide: Slide, leader: Section, lead: Slide, findings: Findings
) -> Pictured:
    centre, turn = _field_of(findings), np.diag(MICRONS / _SIDE / np.array(lead.pixel_size))
    if section is not leader:
        try:
            alignment = align(lead, slide)
        except WhereSeeError:
            alignment = None
        if not (alignment and alignment.is_matched(centre)):
            problem = f"This field of the {leader.title} could not be found here."
            return Pictured(section, _overview(section, slide, None), problem=problem)
        centre, turn = alignment.to_second(centre), alignment.turn_at(centre) @ turn
    outline = centre + _SQUARE @ turn.T
    return Pictured(section, _overview(section, slide, outline), _field(slide, centre, turn))


def _field_of(findings: Findings) -> Points:
    """Return the middle of the place in its deciding tile that has most tumour cells around it."""
    tile = findings.deciding[0].shown
    cells, basis = tile.cell_table, findings.basis
    if cells is None or not cells["tumour"].any() or not (basis and basis.pixel_size):
        return np.array(
            (tile.glimpses[0].x, tile.glimpses[0].y) if tile.glimpses else tile.box.centre
        )
    places = places_of(cells)[cells["tumour"]]
    reach = MICRONS / 2 / basis.pixel_size[0]
    around = np.abs(places[:: 1 + len(places) // 200, None] - places).max(axis=2) < reach
    return np.asarray(places[around[around.sum(axis=1).argmax()]].mean(axis=0))


def _field(slide: Slide, centre: Points, turn: Points) -> str:
    """Return the URL of a field's picture. `turn` maps a step in it to one on the slide."""
    box, wide = Box.around(*centre, *[1.5 * _SIDE * np.linalg.norm(turn, 2)] * 2), 3 * _SIDE // 2
    to_read = turn * wide / box.width
    matrix = np.c_[to_read, wide / 2 - to_read @ (_SIDE / 2, _SIDE / 2)]
    pixels = slide.read_despite_damage(box, (wide, wide))
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    return picture_url(Image.fromarray(cv2.warpAffine(pixels, matrix, (_SIDE, _SIDE), flags=flags)))


def _overview(section: Section, slide: Slide, field: Points | None) -> str:
    zoom = _OVERVIEW_SIDE / max(slide.width, slide.height)
    size = max(1, round(slide.width * zoom)), max(1, round(slide.height * zoom))
    pen = ImageDraw.Draw(picture := Image.fromarray(slide.overview(size)))
    for region in section.regions:
        for ring in region.rings:
            pen.line((zoom * np.array(ring)).ravel().tolist(), region_colour(region), 2)
    if field is not None:
        pen.line((zoom * field).ravel().tolist(), "black", 2)
    return picture_url(picture)
