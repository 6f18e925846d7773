"""Pixel sizes that the user typed, kept by the slide's content so that they follow a move."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from napari_wheresee.common.files import data_folder, read_versioned, write_text
from napari_wheresee.slides.identity import content_of, fingerprint
from napari_wheresee.slides.pixel_size import COARSEST_MPP, FINEST_MPP
from napari_wheresee.slides.scenes import scene_mark


class _Remembered(BaseModel):
    format_version: Literal[1] = 1
    mpp: float = Field(ge=FINEST_MPP, le=COARSEST_MPP)


def _folder_of(slide: Path) -> Path:
    """Return a folder named by the quick fingerprint, so that most slides open unhashed."""
    return data_folder() / "pixel-sizes" / fingerprint(slide)


def recall_mpp(slide: Path) -> float | None:
    folder = _folder_of(slide)
    own = [folder / f"{content_of(slide)}.json"] if folder.exists() else []
    # The first release named the file by the fingerprint alone.
    first = [] if scene_mark(slide) else [folder.with_suffix(".json")]
    entry = next(filter(Path.exists, (*own, *first)), None)
    return read_versioned(entry, _Remembered).mpp if entry else None


def remember_mpp(slide: Path, mpp: float) -> None:
    entry = _folder_of(slide) / f"{content_of(slide)}.json"
    write_text(entry, _Remembered(mpp=mpp).model_dump_json() + "\n")
