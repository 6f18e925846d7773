"""Tiles and glimpses as GeoJSON that QuPath 0.5 to 0.7 reads."""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import ImageColor

from napari_wheresee.files import write_text
from napari_wheresee.geometry import Box
from napari_wheresee.scoring.palette import glimpse_colour, score_colour
from napari_wheresee.scoring.results import SlideResult, TileResult
from napari_wheresee.slides import Slide

FORMAT_VERSION = 1


def write_geojson(path: Path, result: SlideResult, slide: Slide) -> None:
    features = [
        feature
        for number, tile in enumerate(result.tiles, 1)
        for feature in _features(number, tile, slide)
    ]
    collection = {"type": "FeatureCollection", "format_version": FORMAT_VERSION}
    write_text(path, json.dumps(collection | {"features": features}) + "\n")


def _features(number: int, tile: TileResult, slide: Slide) -> Iterator[dict[str, Any]]:
    def feature(box: Box, name: str, kind: str, colour: str, **more: Any) -> dict[str, Any]:
        # QuPath counts from the corner of the scanned area.
        left, top = slide._source.bounds_offset
        ring = [[x - left, y - top] for x, y in box.corners]
        return {
            "type": "Feature",
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{slide.name} {name} {tile.box}")),
            "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]},
            "properties": {
                "objectType": "annotation",
                "name": name,
                "classification": {"name": kind, "color": list(ImageColor.getrgb(colour))},
                **more,
            },
        }

    on_image = tile.box.clipped(Box(0, 0, slide.width, slide.height))
    if not (on_image.width and on_image.height):
        return
    notes = {"caption": tile.caption, "reason": tile.reason, "warnings": " ".join(tile.warnings)}
    yield feature(
        on_image,
        f"Tile {number}",
        tile.score or "Not scored",
        score_colour(tile.score, tile.probabilities),
        measurements={f"Probability {k}": v for k, v in (tile.probabilities or {}).items()},
        metadata={"use": "research only"} | {key: text for key, text in notes.items() if text},
    )
    for step, glimpse in enumerate(tile.glimpses, 1):
        yield feature(
            glimpse.boxes[0],
            f"Tile {number}, glimpse {step}",
            f"Glimpse {step}",
            glimpse_colour(step),
            objectType="detection",
            measurements={"Tile": number, "Step": step},
        )
