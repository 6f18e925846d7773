"""Slides whose layouts OpenSlide knows best: DICOM, MIRAX, Hamamatsu, Zeiss and others."""

import math
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import openslide

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides import colour, dicom, pixel_size
from napari_wheresee.slides.scenes import Scene, Scenes
from napari_wheresee.slides.source import (
    RGB,
    Format,
    Level,
    PixelSize,
    RefusedError,
    Source,
    check_size,
    scene_number,
)

_TILE = 256
# tifffile reads these faster.
_PLAIN_TIFFS = (None, "aperio", "philips", "generic-tiff")
_OF_FOCAL_PLANES = (
    "dicom.TotalPixelMatrixFocalPlanes",
    "hamamatsu.NoLayers",
    "zeiss.Information.Image.SizeZ",
)
# A stated downsample this near to a whole number is that number, rounded.
_ROUNDING = 0.002
_VMS_PART = re.compile(
    r"^(?:ImageFile|MapFile|MacroImage|OptimisationFile)[^=]*=\s*(.*\S)", re.MULTILINE
)


def has_own_layout(path: Path) -> bool:
    return openslide.OpenSlide.detect_format(path) not in _PLAIN_TIFFS


def slide_file_for(folder: Path) -> Path | None:
    """Return the file that opens a folder of DICOM files, or a MIRAX slide's data folder."""
    if (folder / "Slidedat.ini").exists():
        return folder.with_name(f"{folder.name}.mrxs")
    return next((files[0] for files in dicom.slides_in(folder)), None)


def parts_of(slide: Path) -> list[Path]:
    """Return the pictures that a Hamamatsu VMS or VMU file names. It holds no pixels itself."""
    if slide.suffix.lower() not in (".vms", ".vmu"):
        return []
    with slide.open(errors="surrogateescape") as file:
        named = (slide.parent / name for name in _VMS_PART.findall(file.read(2**16)))
    return [path for path in named if path.is_file()]


def open_vendor(path: Path, scene: int | None) -> Source:
    if path.is_dir():
        if len(dicom.slides_in(path)) > 1:
            raise RefusedError("it holds more than one slide; open one of its files")
        path = slide_file_for(path) or path
    with _refuse_on_error(path), ExitStack() as on_failure:
        source = _source(on_failure.enter_context(closing(_Reader(path))), path, scene)
        on_failure.pop_all()
    return source


def scenes_in(path: Path) -> Scenes:
    if path.is_dir() or openslide.OpenSlide.detect_format(path) != "zeiss":
        return Scenes()
    with _refuse_on_error(path), openslide.OpenSlide(path) as handle:
        return _scenes(handle.properties)[0]


@contextmanager
def _refuse_on_error(path: Path) -> Iterator[None]:
    try:
        yield
    except openslide.OpenSlideUnsupportedFormatError as error:
        if path.suffix.lower() == ".mrxs":
            raise RefusedError(f"its data folder {path.stem} is missing or incomplete") from error
        raise RefusedError("it is corrupt, or not a whole-slide image") from error
    except openslide.OpenSlideError as error:
        if "Bad direction attribute" in str(error):
            raise RefusedError(
                "this variant of Ventana's BIF, whose tiles are joined from the left, is not "
                "supported; export it as TIFF or DICOM from the scanner's software"
            ) from error
        raise RefusedError(f"it is corrupt or of an unsupported kind ({error})") from error


def _scenes(facts: Mapping[str, str]) -> tuple[Scenes, list[Box]]:
    """Return a CZI's scenes and their boxes. OpenSlide shows them side by side, as on the glass."""
    boxes: list[Box] = []
    while facts["openslide.vendor"] == "zeiss" and f"openslide.region[{len(boxes)}].x" in facts:
        boxes.append(Box(*(int(facts[f"openslide.region[{len(boxes)}].{s}"]) for s in Box._fields)))
    return Scenes(tuple(Scene("", box.width, box.height) for box in boxes)), boxes


def _source(reader: "_Reader", path: Path, scene: int | None) -> Source:
    handle, facts = reader.handle, reader.handle.properties
    check_size(*handle.dimensions)
    scenes, boxes = _scenes(facts)
    part = boxes[scene_number(scenes, scene) - 1] if scene and boxes[1:] else None
    levels = []
    for index, (width, height) in enumerate(handle.level_dimensions):
        stated = (
            int(facts.get(f"openslide.level[{index}].tile-{s}", 0)) for s in ("width", "height")
        )
        across, down = (side if 128 <= side <= 1024 else _TILE for side in stated)
        factor, corner = handle.level_downsamples[index], part[:2] if part else (0, 0)
        if part:
            width, height = math.ceil(part.width / factor), math.ceil(part.height / factor)
        decode = partial(reader.tile, index, factor, corner, (across, down))
        levels.append(Level(width, height, across, down, decode, (factor, factor)))
    left, top = (0 if part else int(facts.get(f"openslide.bounds-{axis}", 0)) for axis in "xy")
    planes = next((facts[name] for name in _OF_FOCAL_PLANES if facts.get(name, "1") != "1"), None)
    x, y = (facts.get(f"hamamatsu.{axis}OffsetFromSlideCentre") for axis in "XY")
    return Source(
        levels=_scale_by_spacing(levels, path) if facts["openslide.vendor"] == "dicom" else levels,
        pixel_size=_pixel_size(facts),
        icc_profile=handle.read_region((0, 0), 0, (0, 0)).info.get("icc_profile"),
        bounds_offset=(left, top),
        close=reader.close,
        scenes=scenes,
        notes=(f"Of {planes} focal planes, only the scanner's first can be read.",) * bool(planes),
        centre_on_glass=(float(x), float(y)) if x and y else None,
    )


def _scale_by_spacing(levels: list[Level], path: Path) -> list[Level]:
    """Scale levels by pixel spacing. OpenSlide goes by size, which padding to tiles upsets."""
    base, spacings = levels[0], dict(dicom.spacings(path) if levels[1:] else ())
    finest, placed = spacings.get((base.width, base.height)), [base]
    for level in levels[1:]:
        if finest and (own := spacings.get((level.width, level.height))):
            stated = np.divide(own, finest)
            factors = np.where(
                abs(stated / stated.round().clip(1) - 1) < _ROUNDING, stated.round(), stated
            )
            size = np.ceil((base.width, base.height) / factors).astype(int)
            # A spacing that misses the size by more than a tile is a slip of the writer's.
            if (
                abs(size - (level.width, level.height)) <= (level.tile_width, level.tile_height)
            ).all() and (factors > placed[-1].downsample).all():
                width, height = np.minimum(size, (level.width, level.height)).tolist()
                level = replace(
                    level, width=width, height=height, downsample=tuple(factors.tolist())
                )
        placed.append(level)
    return placed


def _pixel_size(facts: Mapping[str, str]) -> PixelSize | None:
    x, y = (pixel_size.in_microns(facts.get(f"openslide.mpp-{axis}")) for axis in "xy")
    power = facts.get("openslide.objective-power")
    return pixel_size.believable(x, y) or pixel_size.from_objective(power)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._closed = False
        self.handle = openslide.OpenSlide(path)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.handle.close()

    def tile(
        self,
        level: int,
        factor: float,
        start: tuple[int, ...],
        size: tuple[int, int],
        column: int,
        row: int,
    ) -> RGB:
        x = start[0] + round(column * size[0] * factor)
        y = start[1] + round(row * size[1] * factor)
        with self._lock:
            if self._closed:
                raise OSError("it has been closed")
            try:
                return colour.to_rgb(
                    np.asarray(self.handle.read_region((x, y), level, size)), alpha=True
                )
            except openslide.OpenSlideError:
                # After one error a handle refuses every read.
                self._reopen()
                raise

    def _reopen(self) -> None:
        try:
            fresh = openslide.OpenSlide(self._path)
        except openslide.OpenSlideError as error:
            raise OSError("the file has gone or changed since it was opened") from error
        self.handle.close()
        self.handle = fresh


def _recognises(path: Path, head: bytes) -> bool:
    if not head:
        return bool(slide_file_for(path))
    is_tiff = head.startswith((b"II", b"MM"))
    is_named = dicom.is_dicom(head) or head.startswith(b"ZISRAW") or path.suffix.lower() == ".mrxs"
    return is_named or (not is_tiff and has_own_layout(path))


FORMAT = Format((".mrxs", ".czi", ".vms", ".vmu", ".svslide"), _recognises, open_vendor, scenes_in)
