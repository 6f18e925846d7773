"""Putting a result that a script has made into a viewer."""

import napari
from napari.layers import Layer

from napari_wheresee.exporting.layers.tile_layers import all_layers
from napari_wheresee.notebook import findings_of
from napari_wheresee.plugin.layers.slide_layers import add_slide, opened_slide
from napari_wheresee.plugin.manifest.overlay_files import restore_layer
from napari_wheresee.scoring.results.decided import SlideResult, TileResult
from napari_wheresee.slides import Slide


def show_result(
    result: SlideResult | TileResult, slide: Slide, viewer: "napari.Viewer | None" = None
) -> "napari.Viewer":
    """Show a `result` as ordinary layers over its `slide`, which must stay open.

    Returns the `viewer`, or a new one if none is given.
    """
    layers = all_layers(findings_of(result, slide), slide.pixel_size)
    viewer = napari.Viewer() if viewer is None else viewer
    if not any(opened_slide(layer) is slide for layer in viewer.layers):
        add_slide(viewer, slide)
    for layer in layers:
        viewer.add_layer(Layer.create(*restore_layer(layer)))
    return viewer
