"""Alignments in the data folder. They are known by their slides' contents, and not by names."""

import logging
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from napari_wheresee.alignment.alignment import Alignment, Pair
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import data_folder, read_versioned, write_text
from napari_wheresee.slides import Slide
from napari_wheresee.slides.identity import content_of
from napari_wheresee.slides.source import PixelSize

# Raise it with any change that can change an alignment.
_METHOD = 1

log = logging.getLogger(__name__)


class _File(BaseModel):
    format_version: Literal[1] = 1
    method: int
    pixel_sizes: tuple[PixelSize | None, PixelSize | None]
    alignment: Alignment


class StoredPair:
    """The stored alignments of two slides: a file for each direction. Clicked pairs serve both."""

    def __init__(self, first: Slide, second: Slide) -> None:
        self._sizes = first.pixel_size, second.pixel_size
        contents = [content_of(each.path) for each in (first, second) if each.path]
        names = ["-".join(contents), "-".join(contents[::-1])] if contents[1:] else []
        self._paths = [data_folder() / "alignments" / f"{name}.json" for name in names]
        self._files: list[_File | None] = [None, None]
        for at, path in enumerate(self._paths):
            try:
                self._files[at] = read_versioned(path, _File) if path.exists() else None
            except WhereSeeError as error:
                log.warning("%s The slides are aligned again.", error)

    @property
    def clicked(self) -> tuple[Pair, ...]:
        own, back = self._files
        if own:
            return own.alignment.clicked
        return tuple((first, second) for second, first in back.alignment.clicked) if back else ()

    def alignment(self, clicked: tuple[Pair, ...]) -> Alignment | None:
        """Return the stored alignment, if it would be made in the same way now."""
        own, now = self._files[0], (_METHOD, self._sizes, clicked)
        is_same = own and (own.method, own.pixel_sizes, own.alignment.clicked) == now
        return own.alignment if own and is_same else None

    def keep(self, alignment: Alignment) -> None:
        if alignment.clicked != self.clicked:
            self.forget()
        kept = _File(method=_METHOD, pixel_sizes=self._sizes, alignment=alignment)
        for path in self._paths[:1]:
            try:
                write_text(path, kept.model_dump_json() + "\n")
            except WhereSeeError as error:
                log.warning("%s The alignment is not stored.", error)

    def forget(self) -> None:
        for path in self._paths:
            with suppress(OSError):
                path.unlink()
