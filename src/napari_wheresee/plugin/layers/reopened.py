"""Layers that were read from a file, and the warning when they lie on another slide."""

from dataclasses import dataclass, field
from typing import Any, Self

from napari.utils.notifications import show_warning

from napari_wheresee.plugin.layers.slide_layers import is_scorable, opened_slide
from napari_wheresee.review.stamp import SlideStamp

# Keys of a layer's metadata: the stamp of its slide, its `Origin` if it came from a file, and the
# slide's assay and signed result.
MADE_FOR, ORIGIN, RESULT = "wheresee_slide", "wheresee_origin", "wheresee_result"


@dataclass(eq=False)
class Origin:
    """The file that layers were read from. All of its layers share one."""

    name: str
    warned_of: set[SlideStamp] = field(default_factory=set)

    def __deepcopy__(self, _memo: object) -> Self:
        return self


def warn_of_other_slide(layers: Any) -> None:
    shown = [layer for layer in layers if layer.visible]
    reopened = [
        each.metadata for each in shown if ORIGIN in each.metadata and each.metadata[MADE_FOR]
    ]
    top = next((layer for layer in reversed(shown) if is_scorable(layer)), None)
    if not (reopened and top is not None and (slide := opened_slide(top))):
        return
    stamp = SlideStamp.of(slide)
    for metadata in reopened:
        origin = metadata[ORIGIN]
        if not metadata[MADE_FOR].matches(stamp) and stamp not in origin.warned_of:
            origin.warned_of.add(stamp)
            show_warning(f"{origin.name} was made for another slide than {slide.name}.")
