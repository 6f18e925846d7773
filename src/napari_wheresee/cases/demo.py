"""A case to try: five drawn sections of one made-up block. None of it is real tissue."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import tifffile

from napari_wheresee.cohort.index import Expected
from napari_wheresee.cohort.kept_sheet import keep_sheet, kept_sheet
from napari_wheresee.common.files import data_folder, replacing
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, Density, to_pixels
from napari_wheresee.training.data.synthetic.laboratory import Dyes
from napari_wheresee.training.data.synthetic.staining import Staining
from napari_wheresee.training.data.synthetic.stroma import draw_stroma
from napari_wheresee.training.data.synthetic.swatch import Map, Part, Swatch, blobs, noise, soften
from napari_wheresee.training.data.synthetic.tumour import draw_tumour

CASE, BLOCK = "SYNTHETIC-1", "A1"
MPP, SIDE = 0.46, 3072
# On the H&E, as x, y and radius in level-0 pixels.
INVASIVE, IN_SITU = (1250, 1450, 720), (2280, 1750, 260)

_GLASS, _ZONE_PIXEL = (241, 240, 243), 8
_DYES = Dyes(HAEMATOXYLIN, DAB, 0.24)
_EOSIN = np.array([0.07, 0.99, 0.35], np.float32)
_MODERATE = Staining(2, membrane=0.5, completeness=0.9, halo=0.05, cytoplasm=0.06)
_INTENSE = Staining(3, membrane=0.9, completeness=0.95, halo=0.5, cytoplasm=0.22)


class _Section(NamedTuple):
    name: str
    stain: str
    degrees: float
    is_mirrored: bool = False
    # Of the invasive and the in-situ tumour: its membranes, and the share of its nuclei that stain.
    membranes: tuple[Staining, Staining] = (Staining(), Staining())
    nuclei: tuple[float, float] = (0, 0)


_SECTIONS = (
    _Section("HE", "H&E", 0),
    _Section("ER", "er", 25, nuclei=(0.9, 0.2)),
    _Section("PR", "pr", 170, nuclei=(0.55, 0)),
    _Section("HER2", "her2-breast", -50, membranes=(_MODERATE, _INTENSE)),
    _Section("Ki67", "ki67", 95, True, nuclei=(0.18, 0.5)),
)


def synthetic_case(folder: Path | None = None, progress: Progress = unreported) -> Path:
    """Return the synthetic case's folder. It is drawn once, and keeps a person's work on it."""
    folder = folder or data_folder() / "synthetic-case"
    sections = {f"{CASE}_{BLOCK}_{each.name}.tiff": each for each in _SECTIONS}
    if missing := [name for name in sections if not (folder / name).exists()]:
        block = _Block()
        for done, name in enumerate(missing):
            progress("Drawing a synthetic case", done, len(missing))
            _write(folder / name, to_pixels(block.cut(sections[name]), _GLASS))
    if not kept_sheet(folder):
        rows = [Expected(name=n, case=CASE, block=BLOCK, assay=sections[n].stain) for n in sections]
        keep_sheet(folder, rows)
    return folder


class _Block:
    def __init__(self) -> None:
        rng, size = np.random.default_rng(7), SIDE // _ZONE_PIXEL
        self._stroma = draw_stroma(rng)
        self._tumour = draw_tumour(np.random.default_rng(3), "sheets")

        def disc(x: float, y: float, radius: float, roughness: float) -> np.ndarray:
            rows, columns = np.indices((size, size)) * _ZONE_PIXEL
            return np.hypot(columns - x, rows - y) < radius * (1 + roughness * noise(rng, size, 45))

        invasive = disc(*INVASIVE[:2], 0.85 * INVASIVE[2], 0.06) & blobs(rng, size, 16, 0.7)
        duct = disc(*IN_SITU[:2], 0.8 * IN_SITU[2], 0.03)
        tissue = disc(SIDE / 2, SIDE / 2, 0.4 * SIDE, 0.05)
        tissue |= disc(*IN_SITU[:2], 1.3 * IN_SITU[2], 0)
        tissue &= ~(blobs(rng, size, 11, 0.09) & ~invasive & ~duct) & ~disc(*IN_SITU[:2], 50, 0.1)
        density = (1 + 0.2 * noise(rng, size, 9)) * tissue
        self._zones = cv2.merge([soften(each, 0.6) for each in (density, invasive, duct)])

    def cut(self, section: _Section) -> Density:
        """Draw a section of the block, turned, a little bent, and with cells of its own."""
        rng = np.random.default_rng(_SECTIONS.index(section))
        size, angle = len(self._zones), np.radians(section.degrees)
        rows, columns = np.indices((size, size)) - size / 2
        place = (columns + 1j * rows * (-1 if section.is_mirrored else 1)) * np.exp(1j * angle)
        place += 2.0 * bool(section.degrees) * (noise(rng, size, 120) + 1j * noise(rng, size, 120))
        x, y = (each.astype(np.float32) + np.float32(size / 2) for each in (place.real, place.imag))
        zones = cv2.resize(cv2.remap(self._zones, x, y, cv2.INTER_LINEAR), (SIDE, SIDE))
        shift = rng.integers(0, 512, 2)
        cover = _repeat(_parts_of(self._tumour)[..., [Part.COVER]], shift)[..., 0].clip(0, 1)
        total = _repeat(self._stain(self._stroma, section, Staining(), 0, rng), shift)
        for at, (membranes, nuclei) in enumerate(
            zip(section.membranes, section.nuclei, strict=True)
        ):
            tumour = _repeat(self._stain(self._tumour, section, membranes, nuclei, rng), shift)
            weight = zones[..., at + 1] * cover
            total = np.asarray(cv2.blendLinear(tumour, total, weight, 1 - weight), np.float32)
        return np.asarray(total * zones[..., :1], np.float32)

    @staticmethod
    def _stain(
        swatch: Swatch,
        section: _Section,
        staining: Staining,
        nuclei: float,
        rng: np.random.Generator,
    ) -> Density:
        parts = _parts_of(swatch)
        dyes = staining.matrix(_DYES, 0.2, 0.05)
        if section.stain == "H&E":
            dyes[Part.CHROMATIN] *= 2.2
            dyes[Part.CYTOPLASM] += 0.2 * _EOSIN
        chromatin = parts[..., Part.CHROMATIN]
        count, labels = cv2.connectedComponents((chromatin > 0.3).view(np.uint8), connectivity=4)
        is_stained = np.append(False, rng.random(count - 1) < nuclei)[labels.astype(int)]
        brown = (soften(is_stained, 0.7) * np.sqrt(chromatin))[..., None]
        return np.asarray((parts @ dyes) * (1 - 0.4 * brown) + 0.6 * brown * _DYES.dab, np.float32)


def _parts_of(swatch: Swatch) -> Map:
    """Return a swatch's parts at these slides' resolution, which is half of its own."""
    return swatch.sample(2 * np.eye(2, 3), swatch.size // 2)


def _repeat(picture: Map, shift: np.ndarray) -> Map:
    margins = [(int(each), SIDE - len(picture) - int(each)) for each in shift]
    return np.pad(picture, [*margins, (0, 0)], "symmetric")


def _write(path: Path, pixels: np.ndarray) -> None:
    with replacing(path) as scratch, tifffile.TiffWriter(scratch) as tiff:
        for step in (1, 4):
            tiff.write(
                cv2.resize(pixels, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA),
                tile=(256, 256),
                compression="jpeg",
                resolution=(1e4 / MPP / step,) * 2,
                resolutionunit="centimeter",
                subfiletype=int(step > 1),
                description="A synthetic section: drawn cells, no real tissue.",
                metadata=None,
            )
