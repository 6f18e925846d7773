"""A study's sheet, which gives each slide its case, its block and its stain."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.assays.stains import GUIDES, stain_named
from napari_wheresee.cohort.index import Expected, listed_path
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import fold_name, make_printable
from napari_wheresee.common.spreadsheets import CASE, Column, read_table
from napari_wheresee.microarray.case_map import read_case_maps
from napari_wheresee.slides.finding import names_of
from napari_wheresee.slides.scenes import file_of

SLIDE = Column("slide", ("file", "filename", "path", "slide name", "image", "slide id"))
ASSAY = Column("assay", ("marker", "stain", "antibody"))
BLOCK = Column("block", ("block id", "cassette"), required=False)
_MAP = Column("map", ("tma map",), required=False)


class Listing(NamedTuple):
    case: str
    # An assay's name, or a stain that is not scored.
    assay: str
    # Only a microarray has one.
    case_map: Path | None
    block: str = ""

    @property
    def is_scored(self) -> bool:
        return self.assay not in GUIDES

    def is_like(self, other: "Listing") -> bool:
        return case_key(self.case) == case_key(other.case) and self[1:] == other[1:]

    def expected(self, name: str, slide: Path | None) -> Expected:
        mapped: tuple[str, ...] = ()
        # A map that cannot be read is refused when its slide is scored.
        with suppress(WhereSeeError):
            maps = read_case_maps(self.case_map).values() if self.case_map else ()
            mapped = tuple(case for each in maps for case in each.cases.values())
        return Expected(
            name=make_printable(name),
            address=listed_path(slide).as_uri() if slide else "",
            assay=self.assay,
            case=self.case,
            block=self.block,
            mapped_cases=tuple(dict.fromkeys(mapped)),
        )


class SlideNames:
    """Finds a slide by the end of its path, with or without the file's ending."""

    def __init__(self, slides: Sequence[Path]) -> None:
        self._named = defaultdict[tuple[str, ...], dict[Path, None]](dict)
        for slide in slides:
            folders = _parts(str(listed_path(slide).parent))
            for each in map(fold_name, names_of(listed_path(slide))):
                for start in range(len(folders) + 1):
                    self._named[(*folders[start:], each)][slide] = None

    def slide(self, name: str) -> Path | None:
        """Return the slide of this name, if any. Raise ValueError if the name fits several."""
        first, *others = self._named.get(_parts(name)) or [None]
        if others:
            raise ValueError(f"{name} could be {first} or {others[0]}")
        return first


class Sheet:
    """A sheet's rows. In the sheet that a `tray` keeps, ./ stands for that folder."""

    def __init__(self, path: Path, slides: Sequence[Path], tray: Path | None = None) -> None:
        self.path, self.listings, self._tray = path, dict[Path, Listing](), tray
        # The names in it that are no slide's.
        self.absent: list[str] = []
        self.expected: list[Expected] = []
        names = SlideNames([*slides, *map(file_of, slides)])
        columns = (SLIDE, CASE._replace(required=False), ASSAY, _MAP, BLOCK)
        for number, cells in read_table(path, columns, spread=True):
            try:
                self._add(cells, names)
            except (ValueError, WhereSeeError) as error:
                raise WhereSeeError(
                    f"Cannot use {path}, row {number}: {str(error).rstrip('.')}."
                ) from error

    def _add(self, cells: dict[str, str], names: SlideNames) -> None:
        if not (cells["slide"] and cells["assay"]):
            raise ValueError("it needs a slide and an assay")
        case_map = self.path.parent / cells["map"].replace("\\", "/") if cells["map"] else None
        listing = Listing(cells["case"], stain_named(cells["assay"]), case_map, cells["block"])
        if (slide := self._slide_named(cells["slide"], listing.case, names)) is None:
            self.absent.append(cells["slide"])
        elif not self.listings.setdefault(slide, listing).is_like(listing):
            raise ValueError(f"{cells['slide']} is listed twice, with another case or assay")
        self.expected.append(listing.expected(cells["slide"], slide))

    def _slide_named(self, name: str, case: str, names: SlideNames) -> Path | None:
        if not (self._tray and name.startswith("./")):
            return names.slide(name)
        if exact := names.slide(str(listed_path(self._tray / name))):
            return exact
        # It may have moved within the tray, but a name without its case could be any patient's.
        with suppress(ValueError):
            return names.slide(name) if case and fold_name(case) in fold_name(name) else None
        return None

    def is_scored(self, slide: Path) -> bool:
        listing = self._find(slide)
        return listing is None or listing.is_scored

    def listing_of(self, slide: Path) -> Listing:
        if not (listing := self._find(slide)):
            raise WhereSeeError(f"Cannot score {slide}: {self.path} does not give its assay.")
        return listing

    def _find(self, slide: Path) -> Listing | None:
        """Return the slide's own row, or else that of the file which holds it."""
        return self.listings.get(slide) or self.listings.get(file_of(slide))


def _parts(name: str) -> tuple[str, ...]:
    parts = fold_name(name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", "."))
