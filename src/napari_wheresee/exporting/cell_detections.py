"""Every counted cell as a QuPath detection, with the tumour's outline, in compressed GeoJSON."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np

from napari_wheresee.cells.table import MEASURES, Cells, places_of
from napari_wheresee.common.files import writing_gzip
from napari_wheresee.drawing.palette import OTHER_CELL, TUMOUR_OUTLINE, score_colour
from napari_wheresee.exporting.format import Format, Request
from napari_wheresee.exporting.geojson import OWN_TILE, geometry_of, qupath_class
from napari_wheresee.exporting.result_fields import result_fields
from napari_wheresee.exporting.shapes import FORMAT_VERSION, tumour_polygons
from napari_wheresee.review.counted_cells import patients_tiles

# µm. Nuclei are found as points, and each gets an octagon of this radius.
_RADIUS = 3
_TURNS = np.linspace(0, 2 * np.pi, 9)
_OCTAGON = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]).round(6)
_OTHER = qupath_class("Other", OTHER_CELL)


def _write(request: Request) -> None:
    about = result_fields(request.findings)
    head = {"type": "FeatureCollection", "format_version": FORMAT_VERSION} | about
    members = "".join(f"{json.dumps(key)}: {json.dumps(value)}, " for key, value in head.items())
    first_id = uuid.uuid5(uuid.NAMESPACE_OID, f"{request.findings.review.slide} cells").int
    with writing_gzip(request.path) as file:
        # Written one by one, since a slide has millions.
        file.write(f'{{{members}"features": ['.encode())
        for index, (geometry, properties) in enumerate(_features(request, about)):
            feature = {"type": "Feature", "id": str(uuid.UUID(int=first_id ^ index))}
            text = json.dumps(feature | {"geometry": geometry, "properties": properties})
            file.write(f"{',' * bool(index)}\n{text}".encode())
        file.write(b"\n]}\n")


def _features(request: Request, about: dict[str, str]) -> Iterator[tuple[Any, Any]]:
    findings, offset = request.findings, request.slide.source.bounds_offset
    metadata = OWN_TILE | {name: text for name, text in about.items() if text}
    tumour = {"objectType": "annotation", "classification": qupath_class("Tumor", TUMOUR_OUTLINE)}
    for polygon in tumour_polygons(findings):
        yield geometry_of(polygon, offset), tumour | {"metadata": metadata}
    basis = findings.basis
    assert basis is not None and basis.pixel_size is not None
    classes, ring = basis.cell_classes, _OCTAGON * _RADIUS / basis.pixel_size - offset
    # As QuPath names its own classes of intensity.
    names = ("Negative", *classes[1:])
    kinds = [
        qupath_class(f"Tumor: {name}", score_colour(each, classes))
        for name, each in zip(names, classes, strict=True)
    ]
    for number, _, cells, touches in patients_tiles(findings):
        rings = (places_of(cells)[:, None] + ring).round(1).tolist()
        shown = np.where(cells["tumour"], cells["grade"].astype(int), -1).tolist()
        for outline, kind, measures, touch in zip(
            rings, shown, _measures(cells), touches, strict=True
        ):
            yield (
                {"type": "Polygon", "coordinates": [outline]},
                {
                    "objectType": "detection",
                    "classification": _OTHER if kind < 0 else kinds[kind],
                    "measurements": measures | {"Tile": number},
                    **({"name": f"{touch.capitalize()} by a person"} if touch else {}),
                },
            )


def _measures(cells: Cells) -> list[dict[str, float]]:
    names = [name.capitalize() for name in MEASURES]
    values = np.column_stack([cells[name] for name in MEASURES]).astype(float).round(3)
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]


FORMAT = Format(".geojson.gz", "Cells for QuPath", _write, needs_cells=True)
