"""What the layers of cells and of the tumour's outline hold, on screen and in a file."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from napari_wheresee.cells.table import MEASURES, Cells, no_cells, places_of
from napari_wheresee.drawing.palette import OTHER_CELL, TUMOUR_OUTLINE, score_colour
from napari_wheresee.exporting.layers.overlay_file import StoredLayer, placement_at
from napari_wheresee.exporting.shapes import tumour_polygons
from napari_wheresee.review.counted_cells import patients_tiles
from napari_wheresee.review.findings import Findings
from napari_wheresee.slides.source import PixelSize

CELL_LAYER, OUTLINE_LAYER = "Cells", "Tumour outline"
# µm across the dot of a tumour cell and of another, which leave the membrane in sight.
_DOTS, _FAINT = (5.0, 3.0), 0.45
# napari is slow with more.
_MOST_CELLS, _MOST_RINGS = 50_000, 2000


def rgba(colour: str, alpha: float = 1) -> list[float]:
    return [*(value / 255 for value in ImageColor.getrgb(colour)[:3]), alpha]


def cell_colours(cells: Cells, classes: Sequence[str]) -> NDArray[np.float64]:
    colours = [*(rgba(score_colour(name, classes)) for name in classes), rgba(OTHER_CELL, _FAINT)]
    return np.array(colours)[np.where(cells["tumour"], cells["grade"], len(classes))]


def cell_sizes(cells: Cells, mpp: float) -> NDArray[np.float64]:
    return np.where(cells["tumour"], *_DOTS) / mpp


def cell_features(
    cells: Cells, classes: Sequence[str], touches: NDArray[np.object_]
) -> dict[str, NDArray[Any]]:
    measures = {name: cells[name].astype(float).round(3) for name in MEASURES}
    names = np.array(classes, object)[cells["grade"]]
    return {"tumour": cells["tumour"], "class": names, **measures, "by_person": touches}


def cell_symbols(touches: NDArray[np.object_]) -> NDArray[np.str_]:
    """Return each cell's symbol: a diamond if a person has added or classed it, or else a disc."""
    return np.where(np.isin(touches, ("added", "classed")), "diamond", "disc")


def stored_cell_layers(findings: Findings, size: PixelSize | None) -> Iterator[StoredLayer]:
    """Yield the layers of the tumour's outline and of the cells.

    A large slide keeps only the cells of the deciding tiles and the largest outlines.
    """
    result, basis = findings.reviewed, findings.basis
    total = sum(each.cells.total for each in (result, *result.cores) if each.cells)
    if not (total and basis):
        return
    common = placement_at(size) | {"opacity": 1, "visible": True}
    mpp, deciding = max(size or (1, 1)), {entry.number for entry in findings.deciding}
    polygons = tumour_polygons(findings)
    rings = [ring for each in polygons for ring in (each.exterior, *each.interiors)][:_MOST_RINGS]
    if rings:
        look: dict[str, Any] = {"forms": "path", "sizes": 4 / mpp, "face_colours": [0] * 4}
        look["edge_colours"] = rgba(TUMOUR_OUTLINE)
        yield StoredLayer.model_validate(
            common
            | {"name": OUTLINE_LAYER, "kind": "shapes", "features": {}}
            | {"items": [[*ring.coords] for ring in rings]}
            | {name: [value] * len(rings) for name, value in look.items()}
        )
    kept = [e for e in patients_tiles(findings) if total <= _MOST_CELLS or e.number in deciding]
    if len(cells := np.concatenate([no_cells(), *(each.cells for each in kept)])):
        touches = np.concatenate([each.touches for each in kept])
        colours = cell_colours(cells, basis.cell_classes).round(3).tolist()
        features = cell_features(cells, basis.cell_classes, touches)
        yield StoredLayer.model_validate(
            common
            | {"name": CELL_LAYER, "kind": "points", "forms": cell_symbols(touches).tolist()}
            | {"items": places_of(cells)[:, None].round(1).tolist()}
            | {"face_colours": colours, "edge_colours": colours}
            | {"sizes": cell_sizes(cells, mpp).round(1).tolist()}
            | {"features": {name: column.tolist() for name, column in features.items()}}
        )
