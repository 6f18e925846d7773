"""Every use of a part of napari that is not public, and so may change with a new release."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import napari
from napari.layers import Layer, Points, Shapes, Vectors
from napari.utils.notifications import notification_manager


def unwrap_viewer(viewer: Any) -> Any:
    """Layers keep their identity only outside the proxy that napari hands to a plugin."""
    return getattr(viewer, "__wrapped__", viewer)


def opening_viewer() -> Any:
    """Return the one that has called a reader. napari's current viewer is the last in focus."""
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
    viewers = (each for each in callers if isinstance(each, napari.Viewer))
    return unwrap_viewer(next(viewers, None) or napari.current_viewer())


def mute_warning_of_units(viewer: Any, is_expected: Callable[[], bool]) -> None:
    """napari warns whenever its layers have units that cannot be converted into one another."""
    canvas = viewer.window._qt_viewer.canvas
    update = canvas._update_world_units

    def quietly() -> None:
        with notification_manager.notification_ready.blocker() if is_expected() else nullcontext():
            update()

    canvas._update_world_units = quietly


def add_unselected(viewer: Any, layer: Layer, index: int | None = None) -> None:
    """If it were selected, the next click or key would edit it. To select it and then the earlier
    layer again takes as long as adding it."""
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
    """napari would slice all the data and send it to the canvas after each single change."""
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
    """It gets half of the room. A dock of napari's would be stacked with its other docks."""
    layout = viewer.window._qt_window.centralWidget().layout()
    layout.setStretch(0, 1)
    layout.addWidget(widget, 1)


def fold_layer_panels(viewer: Any) -> None:
    """napari's Window menu brings them back."""
    for panel in (
        viewer.window._qt_viewer.dockLayerControls,
        viewer.window._qt_viewer.dockLayerList,
    ):
        panel.hide()


def make_canvas_current(viewer: Any) -> None:
    """On removing a layer napari runs the queued OpenGL commands in whichever context is current.

    In the wrong one, those of a layer not yet drawn are lost, and drawing it crashes the process.
    """
    # There may be no window, or none any more.
    with suppress(AttributeError, RuntimeError):
        canvas_widget(viewer).makeCurrent()
