"""An output folder's list of its slides, and the table that is made from it."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from operator import not_
from pathlib import Path
from typing import Literal
from urllib.parse import unquote_to_bytes, urlsplit

from filelock import FileLock
from pydantic import BaseModel, Field

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import make_printable, read_versioned, unused_name, write_text
from napari_wheresee.exporting.tables import (
    DOUBT_COLUMNS,
    count_columns,
    count_figures,
    doubt_figures,
    has_heading,
    write_table,
)
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.slides.identity import identity_of
from napari_wheresee.slides.scenes import file_of, scene_mark

INDEX_FILE, TABLE_FILE, SCORES_SUFFIX = "cohort.json", "cohort.csv", ".scores.json"

_SPARE_TABLE_FILE = "cohort.new.csv"
_FIRST = ("name", "path", "status")
_FIGURES = ("score", "confidence", "rule", "guideline_score", "dominant_score")
_MORE_FIGURES = ("complete_membrane", "heterogeneity", "unscored", "area_mm2", "provisional")
_ENDS = ("tiles", "pieces", "foci", "reason", "warnings", "caption", "model", "model_hash")
_OF_ASSAY = ("assay", "category", "comment", "profile")
_OF_SAMPLE = "counted"

_QUICK_SECONDS = 0.05

Figures = dict[str, bool | int | float | str | None]


class Status(StrEnum):
    SCORED = "scored"
    NO_SCORE = "no score"
    FAILED = "failed"
    UNFINISHED = "not finished"


class Listed(BaseModel):
    # What its files in the folder are called, before their suffixes.
    name: str = Field(pattern=r"^[^/\\]+$")
    identity: str = ""
    # The slide's edition, set once its files are whole.
    edition: str = ""
    figures: Figures = {"status": Status.UNFINISHED}


class Expected(BaseModel):
    """A slide that a sheet names. If it is lost, this tells which cases lack it."""

    name: str
    # The address of its file, if it was there.
    address: str = ""
    assay: str = ""
    case: str = ""
    block: str = Field(default="", exclude_if=not_)
    # The cases in a microarray's map.
    mapped_cases: tuple[str, ...] = ()


class _Index(BaseModel):
    format_version: Literal[1] = 1
    # By the address of the slide's file.
    slides: dict[str, Listed] = {}
    # By the address of the sheet or the map.
    expected: dict[str, list[Expected]] = {}


def _read(folder: Path) -> _Index:
    path = folder / INDEX_FILE
    return read_versioned(path, _Index) if path.exists() else _Index()


def read_index(folder: Path) -> dict[str, Listed]:
    return _read(folder).slides


def read_expected(folder: Path) -> list[Expected]:
    return [each for listed in _read(folder).expected.values() for each in listed]


def figures_of(result: SlideResult, model: str, model_hash: str) -> Figures:
    figures = {name: getattr(result, name) for name in (*_FIGURES, *_MORE_FIGURES, "caption")}
    figures |= {f"share_{name}": share for name, share in (result.shares or {}).items()}
    figures |= {name: len(getattr(result, name)) for name in ("tiles", "pieces", "foci")}
    figures |= {"reason": result.reason and make_printable(result.reason)}
    figures |= {"warnings": make_printable(" ".join(result.warnings))}
    figures |= {name: getattr(result, name) for name in _OF_ASSAY} | count_figures(result)
    figures |= doubt_figures(result)
    figures[_OF_SAMPLE] = result.cells and result.cells.counted
    is_scored = any(each.score or each.category for each in (result, *result.cores))
    status = Status.SCORED if is_scored else Status.NO_SCORE
    return figures | {"status": status, "model": model, "model_hash": model_hash}


class Index:
    """An output folder's list. Runs may share it, so each change rereads it under a lock."""

    def __init__(self, folder: Path, paths: list[Path]) -> None:
        _check_table(folder)
        self.folder = folder
        self.keys: list[str] = []
        seen: dict[str, int] = {}
        for path in paths:
            address = listed_path(path).as_uri()
            seen[address] = seen.get(address, 0) + 1
            self.keys.append(address + (f"#{seen[address]}" if seen[address] > 1 else ""))
        self._gone: set[str] = set()
        self._unwritten: dict[str, Listed] = {}
        self._turn, self._write_after = threading.RLock(), 0.0
        # Why the table is out of date, if it is.
        self.problem: str | None = None
        with self._editing() as index:
            slides = index.slides
            self._gone = {key for key in slides if not _exists(key)} - set(self.keys)
            self._name_newcomers(slides, dict(zip(self.keys, paths, strict=True)))
        self.listed = slides

    def _name_newcomers(self, slides: dict[str, Listed], paths: dict[str, Path]) -> None:
        """Name all new slides at the start, so that no name depends on which is done first."""
        taken = {each.name.casefold() for each in slides.values()}
        # A slide that has moved takes over its old files, which are checked before they are used.
        gone = {(_file_name(key), slides[key].identity): key for key in self._gone}
        gone_names = {name for name, _ in gone}
        for key, path in paths.items():
            if key in slides:
                continue
            name = _file_name(key)
            if name in gone_names and (old := gone.pop((name, _identity(path)), None)):
                slides[key] = slides.pop(old)
                continue
            slides[key] = Listed(name=unused_name(file_of(path), taken, scene_mark(path)))

    def expect(self, source: Path, slides: list[Expected]) -> None:
        """Remember what a sheet or a map says, in place of what it said before."""
        address = listed_path(source).as_uri()
        with self._turn, self._editing() as index:
            for key in [*index.expected]:
                if _file_name(key) == _file_name(address) and (key == address or not _exists(key)):
                    del index.expected[key]
            index.expected[address] = slides

    def record(self, key: str, listed: Listed) -> None:
        """Update a slide's entry. A long list is written only now and then, as that is slow."""
        with self._turn:
            if listed != self.listed[key]:
                self._unwritten[key] = self.listed[key] = listed
            if time.monotonic() >= self._write_after:
                self.write()

    def retract(self, key: str) -> None:
        """Mark a slide as unfinished on disk at once, so that no later run trusts its files."""
        with self._turn:
            if self.listed[key].edition:
                self.record(key, Listed(name=self.listed[key].name))
                self.write()

    def write(self) -> None:
        with self._turn:
            if self._unwritten:
                start = time.monotonic()
                with self._editing() as index:
                    index.slides |= self._unwritten
                self._unwritten.clear()
                took = time.monotonic() - start
                self._write_after = start + 10 * took if took > _QUICK_SECONDS else 0

    @contextmanager
    def _editing(self) -> Iterator[_Index]:
        with ExitStack() as held:
            # Some network drives have no locks.
            with suppress(OSError, NotImplementedError):
                held.enter_context(FileLock(self.folder / ".cohort.lock"))
            index = _read(self.folder)
            yield index
            write_text(self.folder / INDEX_FILE, index.model_dump_json() + "\n")
            self._write_table({k: each for k, each in index.slides.items() if k not in self._gone})

    def _write_table(self, slides: dict[str, Listed]) -> None:
        rows = [
            {"name": each.name, "path": make_printable(str(path_of(key)))} | each.figures
            for key, each in slides.items()
        ]
        shares = dict.fromkeys(name for row in rows for name in row if name.startswith("share_"))
        columns = [*_FIRST, *_FIGURES, *shares, *_MORE_FIGURES, *_ENDS]
        added = [*_OF_ASSAY, *count_columns(rows), _OF_SAMPLE, *DOUBT_COLUMNS]
        table, spare = self.folder / TABLE_FILE, self.folder / _SPARE_TABLE_FILE
        try:
            write_table(table, columns, rows, added)
        except WhereSeeError as error:
            # Excel locks a table that it has open.
            self.problem = (
                f"{error} It is out of date: close it in any other program, and run again."
            )
            with suppress(WhereSeeError):
                write_table(spare, columns, rows, added)
                self.problem += f" The new table is {spare}."
            return
        self.problem = None
        with suppress(OSError):
            if has_heading(spare.read_bytes(), _FIRST):
                spare.unlink()


def _check_table(folder: Path) -> None:
    table = folder / TABLE_FILE
    with suppress(OSError):
        if not ((folder / INDEX_FILE).exists() or has_heading(table.read_bytes(), _FIRST)):
            raise WhereSeeError(
                f"Cannot write {table}: it holds something else, which would be lost."
            )


def _identity(path: Path) -> str:
    with suppress(WhereSeeError):
        return identity_of(path)
    return "unreadable"


def _file_name(key: str) -> str:
    return key.rpartition("/")[2]


def listed_path(slide: Path) -> Path:
    return Path(os.path.abspath(slide))  # noqa: PTH100  links stay apart


def path_of(key: str) -> Path:
    address = urlsplit(key)
    path = os.fsdecode(unquote_to_bytes(address.path))
    if address.netloc:
        return Path(f"//{address.netloc}{path}")
    return Path(path[1:] if os.name == "nt" else path)


def _exists(key: str) -> bool:
    return os.path.exists(file_of(path_of(key)))  # noqa: PTH110  Path.exists can raise
