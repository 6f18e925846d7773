"""The .wheresee file: points and shapes layers, with their features and their placement."""

from collections.abc import Sized
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

from napari_wheresee.files import read_versioned, write_text

SUFFIX = ".wheresee"

Vector = list[FiniteFloat]
Matrix = list[Vector]


class StoredLayer(BaseModel):
    """Each item is a list of (x, y) vertices in level-0 pixels; a point has one."""

    model_config = ConfigDict(extra="forbid")

    name: str
    kind: Literal["points", "shapes"]
    items: list[list[tuple[FiniteFloat, FiniteFloat]]]
    features: dict[str, list[bool | int | float | str | None]]
    # From here on, napari's own arguments, in its (row, column) order.
    scale: Vector
    translate: Vector
    rotate: Matrix
    shear: Vector
    affine: Matrix
    units: list[str]
    opacity: float
    visible: bool
    # For each item: its shape or symbol, RGBA colours, edge width or size, and its label.
    forms: list[str]
    face_colours: Matrix
    edge_colours: Matrix
    sizes: Vector
    label: str | None = None

    @model_validator(mode="after")
    def _one_entry_for_each_item(self) -> Self:
        columns: list[Sized] = [self.forms, self.face_colours, self.edge_colours, self.sizes]
        if any(len(column) != len(self.items) for column in (*columns, *self.features.values())):
            raise ValueError(f"the lists of layer {self.name!r} differ in length")
        return self


class _OverlayFile(BaseModel):
    format_version: Literal[1] = 1
    layers: list[StoredLayer]


def write_overlays(path: Path, layers: list[StoredLayer]) -> None:
    write_text(path, _OverlayFile(layers=layers).model_dump_json() + "\n")


def read_overlays(path: Path) -> list[StoredLayer]:
    return read_versioned(path, _OverlayFile).layers
