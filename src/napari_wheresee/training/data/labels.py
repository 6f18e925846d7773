"""Reading which image has which score: from a table, class folders, or file names."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from napari_wheresee.assays import DEFAULT, Assay
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import SlideError, WhereSeeError
from napari_wheresee.common.logs import warn_left_out
from napari_wheresee.common.spreadsheets import Column, Row, read_table
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides import open_slide
from napari_wheresee.slides.finding import is_image
from napari_wheresee.slides.opening import scenes_at
from napari_wheresee.slides.scenes import file_of, scene_mark
from napari_wheresee.training.data.image_files import ImageFinder, images_under

_log = logging.getLogger(__name__)

OFF_TARGET = "off-target"

Use = Literal["both", "train", "test"]

_USES: dict[str, Use] = {"": "both", "both": "both", "train": "train", "test": "test"}
_SAME_MPP = 0.005
_BLANK = {"", "-", "na", "n/a", "nan"}
_NUMBERED = re.compile(r"(?:(?:score|class|grade|ihc|her2)[ _:-]*)*\+?(\d+)(?:[.,]0+)?\s*(\+?)")
_COLUMNS = (
    Column("path", ("file", "file name", "image", "slide", "name"), required=False),
    Column("score", ("her2 score", "her2 ihc", "ihc score", "her2", "label", "class", "grade")),
    Column("case", ("case id", "case no", "case number", "patient", "patient id", "id"), False),
    Column("percentage", ("pcms", "percent", "percentage cells with complete membrane"), False),
    Column("mpp", required=False),
    # Only numbers fit, so that a column of anatomical regions is not taken for it.
    Column("region", required=False, fits=re.compile(r"[0-9]+[ ,;]+[0-9]").match),
    Column("use", required=False, fits=lambda use: use.casefold() in _USES),
)
# A percentage can stand for the score.
_OF_COUNTS = tuple(each._replace(required=each.name == "path") for each in _COLUMNS)


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    # One of the classes, or OFF_TARGET for strong brown that is not on membranes.
    label: str
    mpp: float | None = None
    region: Box | None = None
    # Images of one case never fall on both sides of a split.
    case: str = ""
    # The percentage of cells with complete membrane staining.
    percentage: float | None = None
    use: Use = "both"


# An image with the row or path that gave it, for a message.
_Placed = tuple[str, LabelledImage]


class Labels(NamedTuple):
    images: list[LabelledImage]
    classes: tuple[str, ...]


def read_labels(
    source: Path,
    images: Path | None = None,
    mpp: float | None = None,
    classes: Sequence[str] | None = DEFAULT.classes,
    counted: Assay | None = None,
) -> Labels:
    """Read the images and their scores from a table or a folder.

    `images` is where a table's paths start. Without `classes`, the labels' numbers give them.
    For an assay that is `counted`, a label can be a percentage.
    """
    if source.is_dir():
        found = [(str(image.path), image) for image in _read_folder(source)]
    else:
        found = _read_label_table(source, ImageFinder(images or source.parent), bool(counted))
    if not found:
        raise WhereSeeError(f"Cannot use {source}: it lists no images.")
    found = _assign_categories(found, counted, source) if counted else found
    classes = tuple(classes or _classes_in([image.label for _, image in found]))
    named = {_key(name): name for name in (*classes, OFF_TARGET)}
    seen: dict[tuple[Path, Box | None], LabelledImage] = {}
    repeated = []
    for place, written in found:
        if (label := named.get(_key(written.label))) is None:
            known = ", ".join(classes) or "the classes; name them in order with --classes"
            raise WhereSeeError(
                f"Cannot use {place}: the score {written.label!r} is none of {known}."
            )
        image = replace(written, label=label, mpp=written.mpp or mpp)
        if (image.path, image.region) in seen:
            repeated.append(image.path)
        if seen.setdefault((image.path, image.region), image) != image:
            raise WhereSeeError(f"Cannot use {place}: an earlier row says otherwise of that image.")
    if len(classes) < 2:
        raise WhereSeeError(f"Cannot use {source}: it holds fewer than two classes.")
    warn_left_out(_log, repeated, "repeated image", "an earlier row says the same")
    if mpp:
        _warn_if_overridden(dict.fromkeys(i.path for _, i in found if i.mpp is None), mpp)
    _log.info("Read the scores of %d images from %s.", len(seen), source)
    return Labels(list(seen.values()), classes)


def is_sorted_by_score(folder: Path, classes: Sequence[str]) -> bool:
    """Return whether it has folders that are named after two or more of the scores."""
    names = {_key(each.name) for each in folder.iterdir() if each.is_dir()}
    return len(names & {*map(_key, classes)}) > 1


def _assign_categories(found: list[_Placed], assay: Assay, source: Path) -> list[_Placed]:
    """Give each image the category of its percentage, and each category its own spelling."""
    spelt = {_key(name): score for score in assay.scores for name in assay.spellings(score)}
    labelled = []
    for place, image in found:
        label, percent = spelt.get(_key(image.label), image.label), image.percentage
        try:
            if label.rstrip().endswith("%"):
                label, percent = "", _read_number({"score": label}, "score", 0, 100)
        except ValueError as error:
            raise WhereSeeError(f"Cannot use {place}: {error}.") from error
        due = None if percent is None else assay.score_at(percent / 100)
        if not (due or label):
            raise WhereSeeError(f"Cannot use {place}: it gives neither a score nor a percentage.")
        if due and label and label != due:
            raise WhereSeeError(f"Cannot use {place}: {percent:g}% is {due}, not {label!r}.")
        labelled.append((place, replace(image, label=due or label, percentage=percent)))
    if 0 < max((image.percentage or 0 for _, image in labelled), default=0) <= 1:
        raise WhereSeeError(f"Cannot use {source}: no percentage is over 1; write 25% as 25.")
    return labelled


def _warn_if_overridden(paths: Iterable[Path], mpp: float) -> None:
    for path in paths:
        # A file that does not open is reported when it is used.
        with suppress(SlideError), open_slide(path) as slide:
            for stated in slide.source.pixel_size or ():
                if abs(mpp / stated - 1) > _SAME_MPP:
                    _log.warning(
                        "--mpp %g overrides the pixel size that files state, such as %g µm in %s.",
                        mpp,
                        stated,
                        path,
                    )
                    return


@cache
def _key(label: str) -> int | str:
    """Return what spellings of a label such as `2`, `2+`, `2.0` and `Score 2+` have in common."""
    text = unicodedata.normalize("NFKC", label).strip().casefold()
    numbered = _NUMBERED.fullmatch(text)
    return int(numbered[1]) if numbered else re.sub(r"[ _-]+", "-", text)


def _classes_in(labels: Sequence[str]) -> list[str]:
    numbers = sorted({key for key in map(_key, labels) if isinstance(key, int)})
    plus = any(label.rstrip().endswith("+") for label in labels)
    return [f"{number}+" if plus and number else str(number) for number in numbers]


def _read_folder(root: Path) -> list[LabelledImage]:
    """Label images by their folder, or by name if none has one. A folder inside it is a case."""
    found, paths = [], images_under(root)
    if in_folders := [path for path in paths if path.parent != root or _is_class_folder(path)]:
        loose = sorted({*paths} - {*in_folders})
        warn_left_out(_log, loose, "image", "only images in a score's folder are used")
    for path in in_folders or paths:
        parts = (
            *file_of(path).relative_to(root).parts,
            *[path.name] * (path.parent == root and _is_class_folder(path)),
        )
        label = parts[0] if len(parts) > 1 else file_of(path).stem.rpartition("_")[2]
        case = parts[1] if len(parts) > 2 else "/".join(parts)
        found.append(LabelledImage(path, label, case=case))
    return found


def _is_class_folder(slide: Path) -> bool:
    """Return whether a slide is a class folder that itself holds a DICOM slide's files."""
    return slide.is_dir() and not is_image(slide)


def _read_label_table(table: Path, finder: ImageFinder, may_lack_scores: bool) -> list[_Placed]:
    columns = _OF_COUNTS if may_lack_scores else _COLUMNS
    found, rows, spellings = [], read_table(table, columns), dict[Path, str]()
    by_case = any(row.cells["case"] for row in rows)
    for row in rows:
        place = f"row {row.number} of {table}"
        try:
            # A merged cell leaves such rows. As a case of its own, one would leak across a split.
            if by_case and not row.cells["case"]:
                raise ValueError("it gives no case, though other rows do")
            found.append((place, _read_row(row, finder, spellings)))
        except ValueError as error:
            raise WhereSeeError(f"Cannot use {place}: {error}.") from error
    named = {image.path for _, image in found}
    files = sorted(path for path in named if not scene_mark(path))
    unnamed = [scene for path in files for scene in scenes_at(path) if scene not in named]
    warn_left_out(
        _log, unnamed, "image", "a file's row is for its largest image; add a row for this"
    )
    return found


def _read_row(row: Row, finder: ImageFinder, spellings: dict[Path, str]) -> LabelledImage:
    """Without a case, a file is its own case, by the first of its `spellings`."""
    cells = row.cells
    if not (cells["path"] or cells["case"]):
        raise ValueError("it gives neither a path nor a case")
    path = finder.named(cells["path"]) if cells["path"] else finder.of_case(cells["case"])
    spelt = spellings.setdefault(file_of(path), cells["path"].removesuffix(scene_mark(path)))
    sides = cells["region"].split()
    if sides and not (len(sides) == 4 and all(side.isdecimal() for side in sides)):
        raise ValueError("a region is four whole numbers: x y width height")
    if (use := _USES.get(cells["use"].casefold())) is None:
        raise ValueError(f"the use {cells['use']!r} is none of train, test or both")
    return LabelledImage(
        path,
        cells["score"],
        _read_number(cells, "mpp", 0.01, 100),
        Box(*map(int, sides)) if sides else None,
        case_key(cells["case"]) or spelt,
        _read_number(cells, "percentage", 0, 100),
        use,
    )


def _read_number(cells: dict[str, str], column: str, least: float, most: float) -> float | None:
    if cells[column].casefold() in _BLANK:
        return None
    try:
        value = float(cells[column].replace(",", ".").removesuffix("%"))
    except ValueError:
        raise ValueError(f"the {column} {cells[column]!r} is not a number") from None
    if not least <= value <= most:
        raise ValueError(f"the {column} {cells[column]!r} is not between {least} and {most}")
    return value
