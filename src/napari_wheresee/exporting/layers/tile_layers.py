"""What the overlay layers hold for a tile, whether they go on screen or into a file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from napari_wheresee.drawing.palette import CORE, EXCLUDED, glimpse_colour
from napari_wheresee.exporting.format import Format, Request
from napari_wheresee.exporting.layers.cell_layers import rgba, stored_cell_layers
from napari_wheresee.exporting.layers.overlay_file import (
    SUFFIX,
    StoredLayer,
    StoredMap,
    placement_at,
    write_overlays,
)
from napari_wheresee.exporting.map_picture import MapPicture
from napari_wheresee.exporting.result_fields import result_fields
from napari_wheresee.exporting.shapes import class_and_colour
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import box_around
from napari_wheresee.review.entry import Entry, TileState
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.matching import Fate
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.slides.source import PixelSize

MASK, TILES, BOXES, POINTS = "Inhibition of return", "Scored tiles", "Glimpse boxes", "Glimpses"
SCORE_MAP, CORES = "Score map", "Cores"
NOT_SCORED, EXCLUDED_SIGN, NO_TUMOUR_SIGN = "?", "×", "–"
MASK_OPACITY, MAP_OPACITY = 0.3, 0.4
POINT_SHARE = 0.55

_STEP_COLUMNS = {"tile": int, "step": int, "score": object}
_ABOUT_TILE = ("caption", "original_caption", "reason", "warnings", "machine_score", "review")
# From the bottom layer to the top, with the columns of each.
COLUMNS: dict[str, dict[str, type]] = {
    MASK: _STEP_COLUMNS,
    TILES: {"tile": int, "score": object, "confidence": float} | dict.fromkeys(_ABOUT_TILE, object),
    BOXES: _STEP_COLUMNS | {"field": object},
    POINTS: _STEP_COLUMNS,
}
EDGE_WEIGHTS = {MASK: 0, TILES: 1.5, BOXES: 1.6}

_MASK_COLOUR = "#30486e"
# napari turns sluggish with a few thousand shapes.
_MOST_WITH_BOXES, _MOST_OUTLINED = 100, 2000


class Item(NamedTuple):
    box: Box
    colour: str
    features: dict[str, Any]


def items_of(entry: Entry, steps: int | None = None) -> dict[str, list[Item]]:
    """Return what each layer draws for a tile, with only the first `steps` glimpses if given."""
    tile, fields = entry.shown, entry.basis.model.agent.field_names
    sign = EXCLUDED_SIGN if entry.is_excluded else entry.short_result or NOT_SCORED
    if sign == NOT_SCORED and tile.lacks_score_for(Code.NO_TUMOUR):
        sign = NO_TUMOUR_SIGN
    about = {"tile": entry.number, "score": sign}
    details = {
        "confidence": entry.confidence,
        "caption": entry.caption or "",
        "original_caption": tile.caption or "",
        "reason": str(tile.reason or ""),
        "warnings": " ".join(tile.warnings),
        "machine_score": entry.machine.score or NOT_SCORED,
        "review": entry.state.value,
    }
    items: dict[str, list[Item]] = {role: [] for role in COLUMNS}
    items[TILES].append(Item(tile.box, class_and_colour(entry)[1], about | details))
    for step, glimpse in enumerate(tile.glimpses[:steps], 1):
        colour, row = glimpse_colour(step), {"tile": entry.number, "step": step} | about
        items[MASK].append(Item(glimpse.inhibited, _MASK_COLOUR, row))
        for name, box in zip(fields, glimpse.boxes, strict=False):
            items[BOXES].append(Item(box, colour, row | {"field": name}))
        items[POINTS].append(Item(glimpse.boxes[0], colour, row))
    return items


def cut_out_items(findings: Findings) -> dict[str, list[Item]]:
    """Return items for exclusions that leave a gap in the map and have no tile to show them."""
    items: dict[str, list[Item]] = {role: [] for role in COLUMNS}
    for decision, fate in findings.displaced:
        own = findings.entry_of(decision.place.id)
        if fate is Fate.CUT_OUT and (own is None or own.on_grid):
            about = {"tile": decision.tile, "score": EXCLUDED_SIGN, "confidence": None}
            details = dict.fromkeys(_ABOUT_TILE, "") | {"review": TileState.EXCLUDED.value}
            items[TILES].append(Item(box_around(decision.place.shape), EXCLUDED, about | details))
    return items


def _write(request: Request) -> None:
    findings = request.findings
    layers = all_layers(findings, request.slide.pixel_size)
    write_overlays(request.path, layers, findings.review.slide, result_fields(findings))


def all_layers(findings: Findings, size: PixelSize | None) -> list[StoredLayer | StoredMap]:
    layers = [*_stored_layers(findings, size), *stored_cell_layers(findings, size)]
    if (array := findings.review.array) is None:
        return layers
    count, colour = len(array.present), rgba(CORE)
    look = {"forms": ["polygon"] * count, "sizes": [array.cores[0].box.width / 80] * count}
    look |= {"face_colours": [[0] * 4] * count, "edge_colours": [colour] * count}
    look["items"] = [[*core.circle.exterior.coords][:-1] for core in array.present]
    style = {"name": CORES, "kind": "shapes", "opacity": 1, "visible": True, "label": "core"}
    features = {"features": {"core": [core.name for core in array.present]}}
    return [*layers, StoredLayer.model_validate(look | style | placement_at(size) | features)]


def _stored_layers(findings: Findings, size: PixelSize | None) -> list[StoredLayer | StoredMap]:
    """Return the map and tile layers. Of many tiles, only notable ones keep boxes and masks."""
    entries, gathered = findings.entries, cut_out_items(findings)
    deciding = {entry.number for entry in findings.deciding}
    for entry in entries:
        # A tile is notable if it was reviewed, lies off the grid or decides the score.
        notable = entry.decisions or not entry.on_grid or entry.number in deciding
        for role, items in items_of(entry).items():
            if notable or len(entries) <= _MOST_WITH_BOXES or role in (TILES, POINTS):
                gathered[role] += items
    shown = len(entries) <= _MOST_OUTLINED
    layers = [_layer_of(role, items, size, shown) for role, items in gathered.items() if items]
    if not (findings.review.score_map and findings.review.score_map.grid):
        return [*layers]
    picture = MapPicture(findings)
    x, y, width, height = picture.grid
    across, down = size or (1, 1)
    centre = [(y + height / 2 - 0.5) * down, (x + width / 2 - 0.5) * across]
    placement = placement_at(size) | {"scale": [height * down, width * across], "translate": centre}
    legend = {"names": [key.name for key in picture.legend]}
    legend["colours"] = [key.colour for key in picture.legend]
    style = {"name": SCORE_MAP, "opacity": MAP_OPACITY, "visible": True}
    return [StoredMap.of(picture.cells, **legend, **style, **placement), *layers]


def _layer_of(role: str, items: Sequence[Item], size: PixelSize | None, shown: bool) -> StoredLayer:
    boxes, count = [item.box for item in items], len(items)
    colours = [rgba(item.colour) for item in items]
    clear, white = [[0.0] * 4] * count, [[1.0] * 4] * count
    if role == POINTS:
        look: dict[str, Any] = {"kind": "points", "forms": ["disc"] * count, "label": "step"}
        look |= {"face_colours": colours, "edge_colours": white}
        look |= {"items": [[box.centre] for box in boxes]}
        look["sizes"] = [POINT_SHARE * box.width for box in boxes]
    else:
        look = {"kind": "shapes", "forms": ["rectangle"] * count}
        look |= {"face_colours": colours if role == MASK else clear}
        look |= {"edge_colours": clear if role == MASK else colours}
        look |= {"items": [box.corners for box in boxes]}
        look["sizes"] = [EDGE_WEIGHTS[role] * max(2, boxes[0].width / 200)] * count
        look["label"] = "score" if role == TILES and count <= _MOST_WITH_BOXES else None
    features = {name: [item.features[name] for item in items] for name in COLUMNS[role]}
    style = {"name": role, "opacity": MASK_OPACITY if role == MASK else 1, "visible": shown}
    return StoredLayer.model_validate(look | style | placement_at(size) | {"features": features})


FORMAT = Format(SUFFIX, "napari layers", _write)
