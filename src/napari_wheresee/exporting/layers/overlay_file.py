"""The .wheresee file: layers of points, shapes and maps, with their features and placement."""

from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from napari_wheresee.common.files import read_versioned, write_text
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.slides.source import PixelSize

SUFFIX = ".wheresee"

Vector = list[FiniteFloat]
Matrix = list[Vector]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    # napari's own arguments, in its (row, column) order.
    scale: Vector
    translate: Vector
    rotate: Matrix
    shear: Vector
    affine: Matrix
    units: list[str]
    opacity: float
    visible: bool


class StoredLayer(_Stored):
    """Each item is a list of (x, y) vertices in level-0 pixels; a point has one."""

    kind: Literal["points", "shapes"]
    items: list[list[tuple[FiniteFloat, FiniteFloat]]]
    features: dict[str, list[bool | int | float | str | None]]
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


class StoredMap(_Stored):
    """Each row is two hexadecimal digits a cell: 0 for nothing, else a place in `names`."""

    kind: Literal["map"] = "map"
    rows: list[Annotated[str, Field(pattern="^([0-9a-f]{2})+$")]] = Field(min_length=1)
    names: list[str]
    colours: list[Annotated[str, Field(pattern="^#[0-9a-f]{6}$")]]

    @classmethod
    def of(cls, cells: NDArray[np.uint8], **others: Any) -> Self:
        return cls(rows=[row.tobytes().hex() for row in cells], **others)

    @property
    def cells(self) -> NDArray[np.uint8]:
        return np.array([np.frombuffer(bytes.fromhex(row), np.uint8) for row in self.rows])

    @model_validator(mode="after")
    def _rows_and_legend_are_even(self) -> Self:
        if len(set(map(len, self.rows))) > 1 or len(self.names) != len(self.colours):
            raise ValueError(f"the lists of layer {self.name!r} differ in length")
        return self


class OverlayFile(BaseModel):
    # Version 2 added maps, and version 3 the slide and its result.
    format_version: Literal[1, 2, 3] = 3
    # What the layers were made for, if that is known.
    slide: SlideStamp | None = None
    # The assay and the signed result, as `result_fields` names them.
    result: dict[str, str] = {}
    layers: list[Annotated[StoredLayer | StoredMap, Field(discriminator="kind")]]


def placement_at(size: PixelSize | None) -> dict[str, Any]:
    return {
        "scale": list(size[::-1]) if size else [1, 1],
        "translate": [0, 0],
        "rotate": [[1, 0], [0, 1]],
        "shear": [0],
        "affine": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        "units": ["micrometer" if size else "pixel"] * 2,
    }


def write_overlays(
    path: Path,
    layers: Sequence[StoredLayer | StoredMap],
    slide: SlideStamp | None,
    result: dict[str, str],
) -> None:
    write_text(
        path, OverlayFile(slide=slide, result=result, layers=list(layers)).model_dump_json() + "\n"
    )


def read_overlays(path: Path) -> OverlayFile:
    return read_versioned(path, OverlayFile)
