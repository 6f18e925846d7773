"""What the readers of annotation files share: their result, their limits and safe XML."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree
from numpy.typing import NDArray

from napari_wheresee.geometry.regions import Area

MAX_BYTES = 32 * 2**20
MAX_VERTICES = 250_000
MAX_REGIONS = 20_000
MAX_ELEMENTS, MAX_BRACKETS = 1_000_000, 3_000_000

_FARTHEST = 1e8


class CoreLabel(NamedTuple):
    """What another program knows of a microarray's core, besides its name."""

    is_missing: bool
    case: str


class Annotation(NamedTuple):
    # It may cross itself until `read_annotations` has mended it.
    shape: Area
    # Its class or group, and its own name.
    kind: str = ""
    name: str = ""
    negative: bool = False
    # Whether it counts from the corner of the scanned area.
    from_bounds: bool = False
    core: CoreLabel | None = None
    # Its layer, or the groups that its own group lies in, the nearest first.
    groups: tuple[str, ...] = ()
    # Whether WhereSee exported it, so that its class is all that counts.
    is_own: bool = False
    is_scored_tile: bool = False
    # Whether it counts nanometres from the middle of the glass, and not pixels.
    on_glass: bool = False
    # These are read only to show a file that WhereSee exported.
    colour: str = ""
    caption: str = ""


def parse_xml(content: bytes) -> Element:
    check_parts(content.count(b"<") - content.count(b"</"), MAX_ELEMENTS)
    try:
        root = ElementTree.fromstring(content.lstrip(b" \t\r\n"))
    except DefusedXmlException as error:
        raise ValueError("it declares XML entities, which are not expanded") from error
    except (ParseError, LookupError) as error:
        raise ValueError(f"its XML is damaged ({error})") from error
    check_vertices(sum(each.tag in ("Vertex", "Coordinate", "point") for each in root.iter()))
    return root


def check_parts(count: int, most: int) -> None:
    """Refuse a file of too many parts before parsing, which takes far more memory than the file."""
    if count > most:
        raise ValueError(f"it has more than the limit of {most:,} parts")


def check_annotations(count: int) -> None:
    if count > MAX_REGIONS:
        raise ValueError(f"it holds more than the limit of {MAX_REGIONS:,} annotations")


def check_vertices(count: int) -> None:
    if count > MAX_VERTICES:
        raise ValueError(f"it has more than the limit of {MAX_VERTICES:,} vertices")


def check_coordinates(points: NDArray[np.float64]) -> NDArray[np.float64]:
    if not (np.abs(points) < _FARTHEST).all():
        raise ValueError("a coordinate is not a position on a slide")
    return points


def points_of(vertices: Iterable[Element]) -> NDArray[np.float64]:
    try:
        # Both programs write a decimal comma where the computer's language has one.
        pairs = [[float(each.attrib[axis].replace(",", ".")) for axis in "XY"] for each in vertices]
    except (KeyError, ValueError) as error:
        raise ValueError("a vertex lacks a number for X or Y") from error
    return check_coordinates(np.reshape(pairs, (-1, 2)))
