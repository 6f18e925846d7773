"""Every use of a part of napari that is not public, and so may change with a new release."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from napari.layers import Points, Shapes, Vectors


def unwrapped(viewer: Any) -> Any:
    """Layers keep their identity only outside the proxy that napari hands to a plugin."""
    return getattr(viewer, "__wrapped__", viewer)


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
