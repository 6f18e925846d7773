"""What a slide's layer needs with or without the dock: a scale bar, coarse levels, closing."""

from functools import partial
from typing import Any
from weakref import WeakSet

from napari.layers import Image, Layer
from napari.utils import progress
from napari.utils.notifications import show_error

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin.jobs import Job
from napari_wheresee.plugin.layers.coordinates import pixel_size_of
from napari_wheresee.plugin.layers.reopened import warn_of_other_slide
from napari_wheresee.plugin.layers.slide_layers import opened_slide, reopen
from napari_wheresee.plugin.napari_private import make_canvas_current, mute_warning_of_units
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.survey import survey

_watched: WeakSet[Any] = WeakSet()


def look_after(viewer: Any) -> None:
    if viewer in _watched:
        return
    _watched.add(viewer)
    scale_bar = viewer.canvas.overlays.scale_bar

    def shown(layer: Layer) -> None:
        slide = opened_slide(layer)
        if slide and slide.reader.closed:
            # Its layer was removed, and has been added again.
            try:
                reopen(layer, slide.profile_applied is not False)
            except WhereSeeError as error:
                show_error(str(error))
        elif slide and any(map(slide.reader.is_pending, slide.reader.levels)):
            _build_levels(slide, layer)

    def fit_scale_bar(layers: Any) -> None:
        if any(map(opened_slide, layers)):
            # Beside a layer of unknown size napari drops all units, and the bar would mislead.
            # It is boxed because the theme's own colour vanishes on glass.
            scale_bar.update({"visible": layers.units is not None, "box": True})

    def noticed(event: Any) -> None:
        if event.type == "removing":
            make_canvas_current(viewer)
        elif event.type in ("inserted", "removed", "visible"):
            warn_of_other_slide(event.source)
        layer = event.value if event.type in ("inserted", "removed") else event.sources[0]
        if not isinstance(layer, Image):
            return
        if event.type in ("inserted", "data"):
            shown(layer)
        elif event.type == "removed":
            _close_unless_shared(layer, event.source)
        if event.type in ("inserted", "removed", "units"):
            fit_scale_bar(event.source)

    def lacks_pixel_size() -> bool:
        """Return whether a slide lacks one. The dock asks for it, and shows one slide at a time."""
        return any(opened_slide(each) and not pixel_size_of(each) for each in viewer.layers)

    mute_warning_of_units(viewer, lacks_pixel_size)
    viewer.layers.events.connect(noticed)
    for layer in viewer.layers:
        shown(layer)
    fit_scale_bar(viewer.layers)


def _close_unless_shared(removed: Layer, layers: list[Layer]) -> None:
    slide = opened_slide(removed)
    if slide and not any(opened_slide(layer) is slide for layer in layers):
        slide.close()


def _build_levels(slide: Slide, layer: Layer) -> None:
    bar = progress(total=100, desc=f"Making an overview of {slide.name}")
    job = Job("make an overview")

    def advance(_stage: str, done: int, total: int, _figures: object = None) -> None:
        bar.update(100 * done // total - bar.n)

    def finish(problem: str | None) -> None:
        bar.close()
        job.close()
        if slide.reader.closed:
            return
        if problem:
            show_error(problem)
        layer.refresh()

    job.start(partial(survey, slide), lambda _: finish(None), finish, advance)
