"""A review's folder of machine results. Each file is written once, and named by its hash."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from napari_wheresee.common.files import write_durably
from napari_wheresee.geometry.boxes import TileId
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.storage.cell_arrays import with_cells, write_cells
from napari_wheresee.review.storage.upgrading import Upgrading
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.slide.score_map import ScoreMap

Names = tuple[Annotated[str, Field(pattern="^[0-9a-f]{20}$")], ...]
Series = Literal["maps", "tiles", "spots", "numbered"]

log = logging.getLogger(__name__)


class _Part(Upgrading):
    """One file of the folder, with consecutive items of one series."""

    model_config = ConfigDict(extra="forbid")

    last_with_results = 1
    format_version: Literal[2] = 2
    # Maps are stored without their tiles.
    maps: tuple[ScoreMap, ...] = ()
    tiles: tuple[MeasuredTile, ...] = ()
    spots: tuple[Spot, ...] = ()
    numbered: tuple[TileId, ...] = ()


class ResultFolder:
    def __init__(self, review_file: Path) -> None:
        self.path = folder_of(review_file)
        self.missing: set[str] = set()
        # What has been read or written, by name and by its first item.
        self._parts: dict[str, tuple[Any, ...]] = {}
        self._starting: defaultdict[object, list[str]] = defaultdict(list)

    def read(self, series: Series, names: Names) -> tuple[Any, ...]:
        """Return the items in these files. Lost or damaged files are noted in `missing`."""
        for name in names:
            if name not in self._parts:
                try:
                    content = self._file(name).read_bytes()
                    if _name_of(content) != name:
                        raise ValueError("its content has changed")
                    items = getattr(_Part.model_validate_json(content), series)
                    self._note(series, name, self._with_cells(series, name, items))
                except (OSError, ValueError) as error:
                    log.info("Cannot read %s: %s", self._file(name), error)
                    self.missing.add(name)
        return tuple(item for name in names for item in self._parts.get(name, ()))

    def write(self, series: Series, items: tuple[Any, ...]) -> Names:
        """Write the items that the folder lacks, and return the files that hold them all."""
        if self._parts and not self.path.is_dir():
            self._parts.clear()
            self._starting.clear()
        names, done = [], 0
        while done < len(items):
            for name in reversed(self._starting[_key(series, items[done])]):
                if (part := self._parts[name]) == items[done : done + len(part)]:
                    break
            else:
                part = items[done:]
                stored = _Part.model_construct(None, **{series: part})
                content = stored.model_dump_json(include={"format_version", series}).encode()
                write_cells(self._cells_file(name := _name_of(content)), _tiles_in(series, part))
                write_durably(self._file(name), content)
                self._note(series, name, part)
            names.append(name)
            done += len(part)
        return tuple(names)

    def delete_all_but(self, names: Collection[str]) -> None:
        """Delete the other files that this window has used. Another computer's must stay."""
        for name in self._parts.keys() - names:
            with suppress(OSError):
                self._file(name).unlink()
                self._cells_file(name).unlink()
        self._parts.clear()
        self._starting.clear()
        with suppress(OSError):
            self.path.rmdir()

    def _with_cells(self, series: Series, name: str, items: tuple[Any, ...]) -> tuple[Any, ...]:
        tiles, is_whole = with_cells(_tiles_in(series, items), self._cells_file(name))
        if not is_whole:
            self.missing.add(name)
        if series == "spots":
            return tuple(replace(spot, tile=tile) for spot, tile in zip(items, tiles, strict=True))
        return tiles or items

    def _note(self, series: Series, name: str, items: tuple[Any, ...]) -> None:
        self._parts[name] = items
        for first in items[:1]:
            self._starting[_key(series, first)].append(name)

    def _file(self, name: str) -> Path:
        return self.path / f"{name}.json"

    def _cells_file(self, name: str) -> Path:
        return self.path / f"{name}.npz"


def folder_of(review_file: Path) -> Path:
    return review_file.with_suffix(".results")


def _tiles_in(series: Series, items: tuple[Any, ...]) -> list[MeasuredTile]:
    return [spot.tile for spot in items] if series == "spots" else [*items] * (series == "tiles")


def _key(series: Series, item: Any) -> object:
    tile = item.tile if series == "spots" else item
    if isinstance(tile, MeasuredTile):
        return series, tile.id
    return series, item if series == "numbered" else 0


def _name_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
