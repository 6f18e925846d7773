"""Canvases in a folder, since finding their nuclei takes some minutes."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from napari_wheresee.cells.finding import CellFinder

from bundled_training.sections.canvas import Canvas, found_nuclei, outlined_nuclei
from bundled_training.sections.section import Section


def write_canvases(sections: Iterable[Section], finder: CellFinder, folder: Path) -> None:
    """`finder` marks the nuclei that nobody has outlined. The folder appears once it is whole."""
    rng, scratch = np.random.default_rng(0), folder.with_suffix(".partial")
    scratch.mkdir(parents=True, exist_ok=True)
    for number, section in enumerate(sections):
        drawn = section.nuclei
        nuclei = found_nuclei(section, finder) if drawn is None else outlined_nuclei(drawn)
        canvas = Canvas.of(section, nuclei, rng)
        fields: dict[str, Any] = asdict(canvas) | {"strength": canvas.strength or 0}
        np.savez(scratch / f"{number:03}.npz", **fields)
    scratch.rename(folder)


def read_canvases(folder: Path) -> list[Canvas]:
    found = []
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as kept:
            fields = {k: v if v.ndim else v.item() for k, v in kept.items()}
        fields["strength"] = fields["strength"] or None
        found.append(Canvas(**fields))
    return found
