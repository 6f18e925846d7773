"""The 13 real microarrays: how many of their marked cores are found, and in which grid.

Usage: python benchmarks/real_arrays.py [FOLDER]
With a folder, each array is drawn there with its names, so that its rows can be judged by eye.
"""

import sys
from pathlib import Path

import numpy as np
from common import DATA, require_data
from PIL import Image, ImageDraw

from napari_wheresee import open_slide
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.microarray.finding import find_cores

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from arrays import OVERVIEW_MPP, enlarged_overview


def draw(array: Microarray, overview: Path, zoom: float, target: Path) -> None:
    picture = Image.open(overview).convert("RGB").point(lambda value: 255 * (value / 255) ** 2.5)
    pen = ImageDraw.Draw(picture)
    for core in array.cores:
        colour = "silver" if core.is_missing else "green"
        pen.ellipse(np.ravel(np.divide(core.box.corners[::2], zoom)).tolist(), outline=colour)
        at = tuple(np.divide(core.box.centre, zoom))
        pen.text(at, core.name, "grey" if core.is_missing else "red", anchor="mm", font_size=14)
    picture.save(target)


def main(pictures: Path | None) -> None:
    found = marked = doubtful = 0
    for overview in sorted(DATA.glob("microarrays/*.png")):
        pixels, centres = enlarged_overview(overview, DATA)
        array = find_cores(open_slide(pixels, OVERVIEW_MPP))
        under = {
            core.number for at in centres if (core := array.core_at(*at)) and not core.is_missing
        }
        found, marked = found + len(under), marked + len(centres)
        doubtful += bool(array.doubts)
        others, (rows, columns) = len(array.present) - len(under), array.shape
        print(
            f"{overview.stem}: {len(under)} of {len(centres)} marked cores, and {others} more,",
            f"in {rows} rows and {columns} columns.",
            *array.doubts,
            flush=True,
        )
        if pictures:
            draw(
                array, overview, len(pixels) / Image.open(overview).height, pictures / overview.name
            )
    print(
        f"{found} of {marked} marked cores ({found / marked:.1%}); {doubtful} grids are doubtful."
    )


if __name__ == "__main__":
    require_data()
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
