"""Pixel sizes that the user typed, kept by the slide's content so that they follow a move."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from napari_wheresee.files import data_folder, read_versioned, write_text
from napari_wheresee.slides.pixel_size import COARSEST_MPP, FINEST_MPP

_SAMPLES, _SAMPLE_BYTES = 8, 16_384


class _Remembered(BaseModel):
    format_version: Literal[1] = 1
    mpp: float = Field(ge=FINEST_MPP, le=COARSEST_MPP)


def fingerprint(path: Path) -> str:
    """Of a file's size and samples from all through it; of a folder's place."""
    if path.is_dir():
        return hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for index in range(_SAMPLES + 1):
            file.seek(max(0, size - _SAMPLE_BYTES) * index // _SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:32]


def _entry(slide_fingerprint: str) -> Path:
    return data_folder() / "pixel-sizes" / f"{slide_fingerprint}.json"


def recall_mpp(slide_fingerprint: str) -> float | None:
    entry = _entry(slide_fingerprint)
    return read_versioned(entry, _Remembered).mpp if entry.exists() else None


def remember_mpp(slide_fingerprint: str, mpp: float) -> None:
    write_text(_entry(slide_fingerprint), _Remembered(mpp=mpp).model_dump_json() + "\n")
