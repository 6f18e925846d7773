"""Reading QuPath's GeoJSON, from the bare lists of 0.2 to the collections of 0.7."""

import json
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from napari_wheresee.exporting.geojson import CORE_STATE, MISSING, OWN_TILE
from napari_wheresee.importing.annotations import (
    MAX_BRACKETS,
    Annotation,
    CoreLabel,
    check_annotations,
    check_coordinates,
    check_parts,
    check_vertices,
)

_DETECTIONS = {"detection", "cell", "tile"}
_DETECTIONS |= {"PathDetectionObject", "PathCellObject", "PathTileObject"}
_CORES = {"tmaCore", "tma_core", "TMACoreObject"}
_ROOTS = {"root", "PathRootObject"}


def annotations_in(content: bytes, every_kind: bool = False) -> list[Annotation]:
    check_parts(content.count(b"[") + content.count(b"{"), MAX_BRACKETS)
    try:
        parsed = json.loads(content)
    except UnicodeDecodeError:
        # QuPath before 0.3 wrote the system's own encoding.
        parsed = json.loads(content.decode("latin-1"))
    try:
        features = _list_features(parsed)
        # Cells and scored tiles serve as regions only in a file that has nothing else.
        best = min(map(_rank, features), default=0)
        ranked = (each for each in features if every_kind or _rank(each) == best)
        chosen = [each for each in ranked if each.get("geometry", each)]
        check_annotations(len(chosen))
        is_own = isinstance(parsed, dict) and "format_version" in parsed
        with np.errstate(invalid="ignore"):
            shapes = [shape(each.get("geometry", each)) for each in chosen]
        check_vertices(sum(shapely.get_num_coordinates(shapes)))
        check_coordinates(shapely.get_coordinates(shapes))
        return [
            Annotation(
                shapely.force_2d(found),
                *_labels(each),
                from_bounds=True,
                core=_core(each),
                is_own=is_own or best == 1,
                is_scored_tile=best == 1,
                **(_look(each) if every_kind else {}),
            )
            for each, found in zip(chosen, shapes, strict=True)
        ]
    except (
        AttributeError,
        TypeError,
        LookupError,
        OverflowError,
        shapely.errors.GeometryTypeError,
    ) as error:
        raise ValueError("it is JSON, but not GeoJSON that can be read") from error


def _list_features(parsed: Any) -> list[dict[str, Any]]:
    """Return the file's features, with those nested in them unless they are detections."""
    if not isinstance(parsed, list):
        parsed = parsed.get("features", [parsed.get("root", parsed)])
    features = [*parsed]
    # The list grows as it is walked, so that depth needs no recursion.
    for each in features:
        children = (each.get("properties") or {}).get("childObjects") or ()
        features.extend(child for child in children if _type(child) not in _DETECTIONS)
    return [each for each in features if _type(each) not in _ROOTS]


def _rank(feature: dict[str, Any]) -> int:
    about = feature.get("properties") or {}
    if _type(feature) in _DETECTIONS:
        return 2
    return int(OWN_TILE.items() <= (about.get("metadata") or {}).items())


def _type(feature: dict[str, Any]) -> str:
    about = feature.get("properties") or {}
    return str(about.get("objectType") or about.get("object_type") or feature.get("id"))


def _core(feature: dict[str, Any]) -> CoreLabel | None:
    about = feature.get("properties") or {}
    metadata = about.get("metadata") or {}
    if _type(feature) not in _CORES and CORE_STATE not in metadata:
        return None
    is_missing = about.get("isMissing") or metadata.get(CORE_STATE) == MISSING
    case = metadata.get("Case ID") or metadata.get("Unique ID") or ""
    return CoreLabel(bool(is_missing), _text(case).strip())


def _look(feature: dict[str, Any]) -> dict[str, Any]:
    about = feature.get("properties") or {}
    colour = (about.get("classification") or {}).get("color") or ()
    caption = (about.get("metadata") or {}).get("caption") or ""
    return {"colour": f"#{bytes(colour[:3]).hex()}" if colour else "", "caption": _text(caption)}


def _labels(feature: dict[str, Any]) -> tuple[str, str]:
    about = feature.get("properties") or {}
    kind = about.get("classification") or ""
    if isinstance(kind, dict):
        kind = kind.get("name") or ": ".join(kind.get("names", ()))
    return _text(kind), _text(about.get("name") or "")


def _text(value: object) -> str:
    return str(value).encode(errors="replace").decode()
