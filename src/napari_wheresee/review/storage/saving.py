"""Whether a window may change a review, and whether its changes are safe."""

from enum import Enum, auto
from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import ReviewFile
from napari_wheresee.slides import Slide
from napari_wheresee.slides.ome_zarr import has_equal_series

_NO_FILE = "This image has no file of its own, so its review is not saved; export it to keep it."
_PRIVATE = (
    "This sign-off is saved on this computer only, because the slide's folder cannot be written. "
    "A colleague will not see it: export the report, or the study's table, from here."
)
_OF_ANY_SERIES = (
    "The release that made this review opened any one of this Zarr's images of equal size. If it "
    "was made on image 2, close the slide and rename its file to {}#2.review.json."
)


class Access(Enum):
    OPEN = auto()
    IN_USE = auto()
    UNUSABLE = auto()
    CLOSED = auto()


class Saving:
    def __init__(self, slide: Slide, stamp: SlideStamp, reader: str = "") -> None:
        self.file = ReviewFile(slide.path, stamp, reader) if slide.path else None
        self._name, self._has_equal_series = slide.name, has_equal_series(slide.path, slide.source)
        self.access, self._fault = Access.OPEN, ""
        self.warning: str | None = None
        # A change that could not be saved is kept, and goes with the next that can.
        self.is_behind = False
        # Tiles that are still arriving are not saved each time that they are shown.
        self.is_put_off = False

    @property
    def problem(self) -> str | None:
        return {
            Access.IN_USE: "This slide is being reviewed in another window, so nothing can be "
            "changed here.",
            Access.UNUSABLE: f"{self._fault} It is left as it is, and nothing is saved.",
            Access.CLOSED: "This slide has been closed.",
        }.get(self.access)

    def check_access(self) -> None:
        if self.problem:
            raise WhereSeeError(self.problem)

    def load(self) -> Review | None:
        if self.file is None:
            return None
        self.access, review = Access.OPEN if self.file.hold() else Access.IN_USE, None
        try:
            review = self.file.load()
        except WhereSeeError as error:
            if self.access is Access.OPEN:
                self.access, self._fault = Access.UNUSABLE, str(error)
        self.warning = " ".join(self.file.warnings()) or self._private_warning(review)
        if self.file.is_of_first_release and self._has_equal_series:
            self.warning = _OF_ANY_SERIES.format(self._name)
        return review

    def set_aside(self) -> Path | None:
        return self.file.set_aside() if self.file and self.access is Access.UNUSABLE else None

    def save(self, review: Review) -> None:
        self.is_put_off = False
        if self.access is not Access.OPEN:
            return
        if self.file is None:
            is_judged = review.decisions or review.sign_offs or review.core_sign_offs
            self.warning = _NO_FILE if is_judged else None
            return
        try:
            self.warning = self.file.save(review) or self._private_warning(review)
            self.is_behind = False
        except WhereSeeError as error:
            self.warning, self.is_behind = str(error), True

    def _private_warning(self, review: Review | None) -> str | None:
        is_signed = review and (review.signed or review.core_sign_offs)
        return _PRIVATE if is_signed and self.file and self.file.is_private else None

    def close(self, review: Review) -> None:
        if self.is_behind or self.is_put_off:
            self.save(review)
        if self.file:
            self.file.release()
            self.access = Access.CLOSED
