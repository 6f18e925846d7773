"""Every use of a part of napari that is not public, and so may change with a new release."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import napari
from napari.layers import Layer, Points, Shapes, Vectors
from napari.utils.notifications import notification_manager


def unwrap_viewer(viewer: Any) -> Any:
    """Return the viewer behind napari's proxy, since only there do layers keep their identity."""
    return getattr(viewer, "__wrapped__", viewer)


def opening_viewer() -> Any:
    """Return the viewer that has called a reader. napari's current one is the last in focus."""
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
    viewers = (each for each in callers if isinstance(each, napari.Viewer))
    return unwrap_viewer(next(viewers, None) or napari.current_viewer())


def mute_warning_of_units(viewer: Any, is_expected: Callable[[], bool]) -> None:
    """Mute napari's warning that the layers' units are incompatible, while it `is_expected`."""
    canvas = viewer.window._qt_viewer.canvas
    update = canvas._update_world_units

    def quietly() -> None:
        with notification_manager.notification_ready.blocker() if is_expected() else nullcontext():
            update()

    canvas._update_world_units = quietly


def add_unselected(viewer: Any, layer: Layer, index: int | None = None) -> None:
    """Add a layer without selecting it, so that the next click or key does not edit it.

    To select the earlier layer again afterwards would take as long as adding this one.
    """
    layers = viewer.layers
    layers._activate_on_insert = False
    try:
        layers.append(layer)
    finally:
        layers._activate_on_insert = True
    if index is not None:
        layers.move(len(layers) - 1, index)


def is_being_drawn(layer: Shapes) -> bool:
    return bool(layer._is_creating)


@contextmanager
def changing_at_once(layer: Points | Vectors) -> Iterator[None]:
    """Redraw a layer once after several changes. napari would slice and send it all after each."""
    colours = layer._face if isinstance(layer, Points) else layer._edge
    with layer._block_refresh(), layer.events.blocker_all(), colours.events.blocker_all():
        yield
    if layer.visible:
        layer.refresh(thumbnail=False, highlight=False)
    else:
        # Or the next change of a colour would look for points that are gone.
        layer.set_view_slice()


def canvas_widget(viewer: Any) -> Any:
    return viewer.window._qt_viewer.canvas.native


def add_beside_canvas(viewer: Any, widget: Any) -> None:
    """Give a widget half of the canvas's room. As a dock it would be stacked with the others."""
    layout = viewer.window._qt_window.centralWidget().layout()
    layout.setStretch(0, 1)
    layout.addWidget(widget, 1)


def fold_layer_panels(viewer: Any) -> None:
    """Hide the layer list and the layer controls. napari's Window menu brings them back."""
    for panel in (
        viewer.window._qt_viewer.dockLayerControls,
        viewer.window._qt_viewer.dockLayerList,
    ):
        panel.hide()


def make_canvas_current(viewer: Any) -> None:
    """Make the canvas's OpenGL context current, before a layer is removed.

    napari then runs the queued commands in whichever context is current. In the wrong one, those of
    a layer not yet drawn are lost, and drawing it crashes the process.
    """
    # There may be no window, or none any more.
    with suppress(AttributeError, RuntimeError):
        canvas_widget(viewer).makeCurrent()
