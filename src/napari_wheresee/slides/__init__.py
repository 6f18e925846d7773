"""Opening a file as a `Slide`."""

from napari_wheresee.slides.opening import open_slide
from napari_wheresee.slides.slide import Slide

__all__ = ["Slide", "open_slide"]
