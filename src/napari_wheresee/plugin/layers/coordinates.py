"""Level-0 (x, y) from the image's corner, to and from napari's (row, column) pixel centres."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.layers import Layer, Shapes
from napari.utils.transforms import CompositeAffine
from numpy.typing import ArrayLike, NDArray

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides import pixel_size
from napari_wheresee.slides.source import PixelSize

# The metadata key of a coarse map's place on its slide: x, y, and a cell's width and height.
GRID = "wheresee_grid"

_FAR = 10_000


def to_data(points: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(points, float)[..., ::-1] - 0.5


def from_data(positions: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(positions, float)[..., ::-1] + 0.5


def placement_of(layer: Layer, grid: Sequence[float] | None = None) -> dict[str, Any]:
    """Return the arguments that put another layer, or a coarse map of this one, exactly on it."""
    names = ("scale", "translate", "rotate", "shear", "units")
    placement = {name: getattr(layer, name) for name in names}
    placement["affine"] = layer.affine.affine_matrix
    if grid:
        corner, cell = np.reshape(grid, (2, 2))
        physical = CompositeAffine(
            layer.scale, layer.translate, rotate=layer.rotate, shear=layer.shear
        )
        placement["scale"] = layer.scale * cell[::-1]
        placement["translate"] = physical(to_data(corner + cell / 2))
    return placement


def placement_for(size: PixelSize | None) -> dict[str, Any]:
    return {"scale": size[::-1], "units": ("um", "um")} if size else {}


def pixel_size_of(layer: Layer) -> PixelSize | None:
    """Return the pixel size that a layer's scale gives, if it has a unit of length."""
    down, across = (
        pixel_size.in_microns(abs(scale), str(unit))
        for scale, unit in zip(layer.scale, layer.units, strict=True)
    )
    return pixel_size.believable(across, down)


class View:
    """The camera, seen from one layer. Its world is in the layer list's units, not the layer's."""

    def __init__(self, viewer: Any, layer: Layer) -> None:
        self._viewer, self._layer = viewer, layer

    @property
    def is_drawable(self) -> bool:
        return self._viewer.dims.ndisplay == 2 and self._layer in self._viewer.layers

    def point_at(self, world: Sequence[float]) -> tuple[float, float]:
        in_layer_units = np.asarray(world[-2:]) / self._unit_ratio()
        x, y = from_data(self._layer.world_to_data(in_layer_units)).tolist()
        return x, y

    def world_of(self, data: ArrayLike) -> Sequence[float]:
        return self._layer.data_to_world(data) * self._unit_ratio()

    @property
    def centre(self) -> tuple[float, float]:
        return self.point_at(self._reorder_axes(self._viewer.scene.camera.center[-2:]))

    @property
    def screen_pixel(self) -> float:
        """The width of a screen pixel, in level-0 pixels."""
        in_world = abs(self._layer.scale[-1]) * self._unit_ratio()[-1]
        return float(1 / (self._viewer.scene.camera.zoom * in_world))

    def from_screen(self) -> NDArray[np.float64]:
        """Return the matrix that takes a step on the canvas, as (x, y), to one on the slide."""
        camera = self._viewer.scene.camera
        places = camera.center[-2:] + np.array([(0, 0), (0, _FAR), (_FAR, 0)]) / camera.zoom
        centre, *ends = np.array([self.point_at(self._reorder_axes(each)) for each in places])
        return np.asarray((ends - centre).T / _FAR)

    def centring(self, point: ArrayLike, screen_pixel: float) -> tuple[NDArray[np.float64], float]:
        """Return the camera's centre and zoom that show a point at so many pixels to one."""
        zoom = self._viewer.scene.camera.zoom * self.screen_pixel / screen_pixel
        return self._to_camera(np.reshape(point, (1, 2)))[0], zoom

    def visible(self, margin: float = 1) -> Box:
        """Return the part of the slide on the canvas, made `margin` times as wide."""
        camera = self._viewer.scene.camera
        half = margin * self._canvas_size() / camera.zoom / 2
        corners = camera.center[-2:] + half * [(-1, -1), (-1, 1), (1, -1), (1, 1)]
        points = np.array([self.point_at(self._reorder_axes(each)) for each in corners])
        return Box.around(*points.mean(axis=0), *np.ptp(points, axis=0))

    def shows(self, corners: ArrayLike) -> bool:
        """Return whether any of the box around these points is on the canvas."""
        world, camera = self._to_camera(corners), self._viewer.scene.camera
        centre, half = np.array(camera.center[-2:]), self._canvas_size() / camera.zoom / 2
        return bool((world.max(0) > centre - half).all() and (world.min(0) < centre + half).all())

    def framing(self, corners: ArrayLike, margin: float) -> tuple[NDArray[np.float64], float]:
        """Return the camera's centre and zoom that fit these points."""
        world = self._to_camera(corners)
        zoom = (self._canvas_size() / np.ptp(world, axis=0)).min() / margin
        return world.mean(axis=0), float(zoom)

    def _to_camera(self, points: ArrayLike) -> NDArray[np.float64]:
        return np.array([self._reorder_axes(self.world_of(each)) for each in to_data(points)])

    def _reorder_axes(self, pair: Sequence[float]) -> Sequence[float]:
        first, second = self._viewer.dims.displayed[-2:]
        return pair[::-1] if first > second else pair

    def _canvas_size(self) -> NDArray[np.float64]:
        return np.array(self._viewer.canvas.size, float)

    def _unit_ratio(self) -> NDArray[np.float64]:
        world_units = self._viewer.layers.units
        if not world_units:
            return np.ones(2)
        pairs = zip(self._layer.units, world_units[-2:], strict=True)
        return np.array([(1 * own).to(world).magnitude for own, world in pairs])


def outline_of(shapes: Shapes, index: int, viewer: Any, slide: View) -> NDArray[np.float64]:
    """Return the outline of a shape of any layer, in the slide's level-0 (x, y)."""
    vertices = np.asarray(shapes.data[index], float)
    if shapes.shape_type[index] == "ellipse":
        # napari keeps the corners of the box around it.
        turns = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        radii = (vertices[[1, 3]] - vertices[0]) / 2
        vertices = vertices.mean(axis=0) + np.stack([np.cos(turns), np.sin(turns)], 1) @ radii
    # The mapping is affine, and napari's own takes a millisecond for each point.
    drawn_in, probes = View(viewer, shapes), ((0, 0), (_FAR, 0), (0, _FAR))
    origin, *ends = np.array([slide.point_at(drawn_in.world_of(each)) for each in probes])
    return origin + vertices @ (ends - origin) / _FAR
