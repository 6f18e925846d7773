"""Tiles, glimpses and regions as GeoJSON that QuPath 0.5 to 0.7 reads."""

import json
import uuid
from dataclasses import asdict
from typing import Any

import shapely
from PIL import ImageColor

from napari_wheresee.common.files import write_text
from napari_wheresee.exporting.format import Format, Request
from napari_wheresee.exporting.result_fields import result_fields
from napari_wheresee.exporting.shapes import FORMAT_VERSION, Shape, shapes_of
from napari_wheresee.geometry.regions import Area, polygons_of
from napari_wheresee.microarray.cores import Core
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings

OWN_TILE = {"use": "research only"}
CORE_STATE, MISSING = "TMA core", "missing"


def _write(request: Request) -> None:
    # QuPath counts from the corner of the scanned area.
    findings, bounds_offset = request.findings, request.slide.source.bounds_offset
    about = result_fields(findings)
    features = [
        {
            "type": "Feature",
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{findings.review.slide} {index}")),
            "geometry": geometry_of(shape.outline, bounds_offset),
            "properties": _properties(shape, about)
            | ({"metadata": _core_notes(shape.core, findings, about)} if shape.core else {}),
        }
        for index, shape in enumerate(shapes_of(findings))
        if shape.outline.area
    ]
    collection = {"type": "FeatureCollection", "format_version": FORMAT_VERSION} | about
    collection["slide"] = asdict(findings.review.slide)
    write_text(request.path, json.dumps(collection | {"features": features}) + "\n")


def geometry_of(shape: Area, offset: tuple[int, int]) -> dict[str, Any]:
    def ring(points: shapely.LinearRing) -> list[list[float]]:
        moved = (shapely.get_coordinates(points) - offset).tolist()
        return [[int(value) if value.is_integer() else value for value in xy] for xy in moved]

    polygons = [list(map(ring, (each.exterior, *each.interiors))) for each in polygons_of(shape)]
    if len(polygons) == 1:
        return {"type": "Polygon", "coordinates": polygons[0]}
    return {"type": "MultiPolygon", "coordinates": polygons}


def qupath_class(name: str, colour: str) -> dict[str, Any]:
    return {"name": name, "color": list(ImageColor.getrgb(colour))}


def _core_notes(core: Core, findings: Findings, about: dict[str, str]) -> dict[str, Any]:
    """Return a core's metadata. It goes in an annotation, as QuPath skips cores on import."""
    result, signed = findings.result_of(core), findings.signed_core(core)
    notes = about | {"Case ID": result.case, "result": result.score, "reason": result.reason}
    if signed:
        notes["final_result"] = Conclusion.signed_as(signed, findings.assay).name
        notes |= {"signed_by": signed.by, "signed_at": signed.at.isoformat()}
    notes[CORE_STATE] = MISSING if core.is_missing else "present"
    return {name: text for name, text in notes.items() if text}


def _properties(shape: Shape, about: dict[str, str]) -> dict[str, Any]:
    common = {
        "objectType": "annotation",
        "name": shape.name,
        "classification": qupath_class(shape.kind, shape.colour),
    }
    if shape.entry is None:
        return common
    if shape.role == "glimpse":
        counts = {"Tile": shape.entry.number, "Step": shape.step}
        return common | {"objectType": "detection", "measurements": counts}
    chances = (shape.entry.shown.probabilities or {}).items()
    measurements = {f"Probability {name}": chance for name, chance in chances}
    # QuPath keeps nothing of the file but its objects.
    metadata = OWN_TILE | {name: text for name, text in about.items() if text} | _notes(shape.entry)
    return common | {"measurements": measurements, "metadata": metadata}


def _notes(entry: Entry) -> dict[str, str]:
    tile, decision = entry.shown, entry.decision
    notes = {"caption": entry.caption, "reason": tile.reason, "warnings": " ".join(tile.warnings)}
    if entry.state:
        notes |= {"review": entry.state.value, "machine_score": entry.machine.score or "none"}
        notes["guided"] = "yes" if entry.guided else None
    if decision:
        notes |= {"review_reason": decision.reason, "reviewer": decision.by}
    if entry.caption != tile.caption:
        notes["original_caption"] = tile.caption
    return {key: text for key, text in notes.items() if text}


FORMAT = Format(".geojson", "QuPath GeoJSON", _write, holds_regions=True)
