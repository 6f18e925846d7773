"""What a stored file knows its slide by."""

from dataclasses import dataclass
from typing import Self

from napari_wheresee.slides import Slide
from napari_wheresee.slides.identity import content_of, identity_of


@dataclass(frozen=True)
class SlideStamp:
    identity: str
    width: int
    height: int
    # Empty in files of the first release, and for an image that has no file.
    content: str = ""

    @classmethod
    def of(cls, slide: Slide) -> Self:
        if slide.path is None:
            return cls("", slide.width, slide.height)
        return cls(identity_of(slide.path), slide.width, slide.height, content_of(slide.path))

    def matches(self, other: "SlideStamp") -> bool:
        if self.content and other.content:
            return self.content == other.content
        same_size = (self.width, self.height) == (other.width, other.height)
        return same_size and self.identity == other.identity
