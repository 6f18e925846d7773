"""A scored tile as one picture, for where there is no viewer."""

import textwrap
from pathlib import Path

from PIL import Image, ImageDraw

from napari_wheresee.common.files import replacing
from napari_wheresee.drawing.palette import glimpse_colour
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.results.wording import cells_found, each_readers_score, score_range
from napari_wheresee.slides import Slide

_SIDE, _CROP, _MARGIN, _TEXT = 840, 132, 8, 160


def write_picture(path: Path, tile: TileResult, slide: Slide) -> None:
    pitch = _CROP + _MARGIN
    page = Image.new("RGB", (_SIDE + 2 * pitch + _MARGIN, _SIDE + _TEXT), "white")
    page.paste(Image.fromarray(slide.read_region(*tile.box, size=(_SIDE, _SIDE))))
    pen = ImageDraw.Draw(page, "RGBA")

    def placed(box: Box) -> list[tuple[float, float]]:
        return [
            ((x - tile.x) * _SIDE / tile.width, (y - tile.y) * _SIDE / tile.height)
            for x, y in box.corners[::2]
        ]

    for glimpse in tile.glimpses:
        pen.rectangle(placed(glimpse.inhibited), fill=(0, 0, 0, 40))
    for step, glimpse in enumerate(tile.glimpses, 1):
        colour = glimpse_colour(step)
        for column, box in enumerate(glimpse.boxes):
            pen.rectangle(placed(box), outline=colour, width=2)
            x, y = _SIDE + _MARGIN + column * pitch, (step - 1) * pitch
            page.paste(Image.fromarray(slide.read_region(*box, size=(_CROP, _CROP))), (x, y))
            pen.rectangle((x, y, x + _CROP, y + _CROP), outline=colour, width=3)
        left, top = placed(glimpse.boxes[-1])[0]
        pen.text(
            (left + 5, top + 1),
            str(step),
            "white",
            font_size=22,
            stroke_width=2,
            stroke_fill="black",
        )
    chances = tile.score_probabilities or {}
    odds = "   ".join(f"{name}: {chance:.0%}" for name, chance in chances.items())
    lines = [
        f"Score {score_range(tile, None) or 'cannot be determined'}      {odds}",
        *textwrap.wrap(tile.caption or tile.reason or "", 110),
    ]
    if tile.cells and tile.score:
        lines.append(f"{each_readers_score(tile)} {cells_found(tile.cells)}")
    lines.append(f"{slide.name}. For research use only.")
    pen.multiline_text((_MARGIN, _SIDE + 12), "\n".join(lines), "black", font_size=20, spacing=10)
    with replacing(path) as scratch:
        page.save(scratch, "PNG")
