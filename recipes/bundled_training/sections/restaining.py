"""A cut of a canvas as another laboratory would have stained it. Densities are in log10 units."""

import cv2
import numpy as np

from napari_wheresee.cells.inputs import Plane
from napari_wheresee.tissue.stains import Density
from napari_wheresee.training.data.synthetic.laboratory import log_uniform
from napari_wheresee.training.data.synthetic.swatch import soften

from bundled_training.sections.canvas import Canvas, Channel
from bundled_training.sections.noise import Rng, noise_like
from bundled_training.sections.section import Label
from bundled_training.sections.stained_nuclei import for_each_nucleus, paint_nuclei

_MEMBRANE_SHARE, _NUCLEAR_SHARE, _CLEAR_SHARE = 0.36, 0.36, 0.3


def restained(cut: Plane, canvas: Canvas, rng: Rng, empty: bool) -> tuple[Plane, Plane]:
    """The counterstain and the DAB. Most tumour gets no DAB, so brown is never the only clue."""
    is_clear = rng.random() < _CLEAR_SHARE
    counterstain = cleared(cut, rng) if is_clear else counterstained(cut, canvas, rng)
    dab, is_stained = _own_dab(cut, canvas, rng)
    if empty:
        counterstain, grey = emptied(cut, rng)
        dab = dab + grey
    kind = rng.random()
    if not is_stained and kind < _MEMBRANE_SHARE:
        darkness = log_uniform(rng, 0.1, 1.8) if rng.random() < 0.7 else rng.uniform(0.8, 1.9)
        membranes, stained = painted_membranes(cut, darkness, rng)
        dab = dab + membranes
        # Strong DAB keeps the counterstain out, so that a cell may show no nucleus at all.
        counterstain *= 1 - min(darkness, 1) * rng.uniform(0, 0.92) * stained
    elif not is_stained and kind < _MEMBRANE_SHARE + _NUCLEAR_SHARE:
        nuclei, stained = paint_nuclei(cut, rng)
        dab = dab + nuclei
        counterstain *= 1 - rng.uniform(0, 0.9) * stained
    if rng.random() < 0.35:
        dab = dab + stray_dab(cut, rng)
    if rng.random() < 0.25:
        grey = refraction(cut, rng)
        counterstain, dab = counterstain + grey, dab + 0.9 * grey
    return counterstain, dab.clip(0)


def cleared(cut: Plane, rng: Rng) -> Plane:
    """Smooth nuclei, some very pale, in almost clear cytoplasm, as in much breast tissue."""
    stain, nucleus = cut[Channel.COUNTERSTAIN].clip(0, 1.3), cut[Channel.NUCLEUS]
    flat = soften(stain * nucleus, 2.5) / (soften(nucleus, 2.5) + 0.02)
    inside = stain + rng.uniform(0.2, 0.85) * (0.6 * flat + 0.25 - stain)
    inside *= 1 - rng.uniform(0, 0.5) * soften(for_each_nucleus(cut, rng), 1)
    stain = nucleus * inside + (1 - nucleus) * soften(stain, 0.8) * log_uniform(rng, 0.1, 0.6)
    return np.asarray(stain * log_uniform(rng, 0.22, 0.9), np.float32)


def emptied(cut: Plane, rng: Rng) -> tuple[Plane, Plane]:
    """Tissue whose nuclei took no counterstain, and show only by grey rims and specks."""
    stain, nucleus = cut[Channel.COUNTERSTAIN].clip(0, 1), cut[Channel.NUCLEUS]
    outside = soften(stain * (1 - nucleus), 4) / (soften(1 - nucleus, 4) + 0.02)
    body = (1 - nucleus) * stain + nucleus * outside * rng.uniform(0.05, 1.1)
    body = np.sqrt(body.clip(0, 0.4) / 0.4) * log_uniform(rng, 0.04, 0.14)
    rim = np.square(4 * nucleus * (1 - nucleus)) * (0.6 + 0.5 * noise_like(stain, 3, rng)).clip(0)
    specks = 6 * (stain - soften(stain, 1.5)).clip(0) + (noise_like(stain, 3, rng) - 0.8).clip(0)
    grey = (rim + rng.uniform(0.3, 1.2) * nucleus * specks) * log_uniform(rng, 0.015, 0.08)
    grey += refraction(cut, rng) * rng.uniform(0, 0.7)
    return np.asarray(body + grey, np.float32), np.asarray(rng.uniform(0.3, 0.9) * grey, np.float32)


def refraction(cut: Plane, rng: Rng) -> Plane:
    """The grey hairlines that a sharp scan shows along fibres and the rims of cells."""
    stain = cut[Channel.COUNTERSTAIN].clip(0, 0.5)
    lines = np.abs(soften(stain, 0.7) - soften(stain, 1.5))
    return np.asarray(lines * log_uniform(rng, 0.015, 0.08) / (2 * lines.std() + 1e-3), np.float32)


def counterstained(cut: Plane, canvas: Canvas, rng: Rng) -> Plane:
    stain, nucleus = cut[Channel.COUNTERSTAIN], cut[Channel.NUCLEUS]
    is_he = canvas.strength is None
    stain = cv2.pow(stain, rng.uniform(0.9, 1.7) if is_he else rng.uniform(0.85, 1.25))
    if rng.random() < 0.2:
        # In a washed-out counterstain, nuclei are hardly darker than cytoplasm and fibres.
        stain = cv2.pow(stain.clip(0, 1.2), rng.uniform(0.4, 0.8) if is_he else rng.uniform(0.6, 1))
        return np.asarray(stain * log_uniform(rng, 0.1, 0.3), np.float32)
    if rng.random() < (0.6 if is_he else 0.3):
        # Antigen retrieval flattens chromatin, and many counterstains leave cytoplasm clear.
        flat = soften(stain * nucleus, 2.5) / (soften(nucleus, 2.5) + 0.02)
        inside = stain + rng.uniform(0, 0.9) * (0.75 * flat + 0.15 - stain)
        stain = nucleus * inside + (1 - nucleus) * stain * log_uniform(rng, 0.15, 1)
    if canvas.strength and rng.random() < 0.4:
        return np.asarray(stain * canvas.strength * log_uniform(rng, 0.7, 1.4), np.float32)
    return np.asarray(stain * log_uniform(rng, 0.16, 1.0), np.float32)


def _own_dab(cut: Plane, canvas: Canvas, rng: Rng) -> tuple[Plane, bool]:
    """Also whether it stains so much that nothing can be painted over it."""
    dab = cut[Channel.DAB]
    if canvas.strength is None:
        return dab, False
    if canvas.is_indelible:
        return dab * rng.uniform(0.7, 1.1), bool(dab.mean() > 0.08)
    if rng.random() < 0.5:
        # What is left is the grey of fibres and edges.
        grey = 0.5 * canvas.strength * cut[Channel.COUNTERSTAIN]
        return np.minimum(dab, grey) * rng.uniform(0, 1), False
    is_stained = bool(np.count_nonzero(dab > 0.15) > 0.02 * dab.size)
    return dab * log_uniform(rng, 0.5, 2.6 if is_stained else 1.5), is_stained


def painted_membranes(cut: Plane, darkness: float, rng: Rng) -> tuple[Plane, Plane]:
    """The DAB, and how far each pixel lies in a stained cell."""
    distance, cell, nucleus = (
        cut[c] for c in (Channel.FROM_OUTLINE, Channel.CELL, Channel.NUCLEUS)
    )
    zone: Plane | float = 1.0
    if rng.random() < 0.45:
        zone = (1.5 * noise_like(cell, 110, rng) + rng.uniform(-0.5, 1)).clip(0, 1)
    inside = soften(cell > 0, 1) * zone
    width = rng.uniform(0.6, 1.1) + rng.uniform(0.05, 0.45) * darkness
    line = np.exp(np.square(distance * (1 + 0.22 * noise_like(cell, 10, rng))) * (-0.5 / width**2))
    whole = rng.uniform(0.3, 2.5) + darkness if darkness > 0.3 else rng.uniform(-0.2, 1.5)
    line *= (noise_like(cell, 14, rng) + whole).clip(0, 1) * zone
    line *= 1 + rng.uniform(0.05, 0.35) * noise_like(cell, 3, rng) + 0.2 * noise_like(cell, 30, rng)
    # The rim of a nest has one membrane, where neighbours have two.
    line *= np.maximum(2 * soften(cell > 0, 2.5) - 1, rng.uniform(0.2, 1))
    grain = 1 + rng.uniform(0.1, 0.45) * noise_like(cell, 3, rng) + soften(cell - 0.5, 1)
    body = inside * grain * (1 - rng.uniform(0.4, 1) * nucleus)
    return darkness * (line + log_uniform(rng, 0.04, 0.55) * body), inside


def stray_dab(cut: Plane, rng: Rng) -> Plane:
    """Brown that marks no tumour: haze, pigment, and the cytoplasm of plasma cells."""
    nucleus, kind = cut[Channel.NUCLEUS], rng.random()
    patches = (noise_like(nucleus, 30, rng) - rng.uniform(0.3, 1.5)).clip(0, 1)
    if kind < 0.4:
        body = (soften(cut[Channel.COUNTERSTAIN], 1) * 3).clip(0, 1) * (1 - 0.6 * nucleus)
        return body * log_uniform(rng, 0.03, 0.3) * (1 + 0.5 * noise_like(nucleus, 110, rng))
    if kind < 0.7:
        granules = (noise_like(nucleus, 3, rng) + rng.uniform(-0.5, 1)).clip(0)
        return patches * granules * (1 - nucleus) * log_uniform(rng, 0.2, 1.2)
    around = (3 * soften(nucleus, 3)).clip(0, 1) * (1 - nucleus)
    return around * patches * (cut[Channel.LABEL] != Label.TUMOUR) * log_uniform(rng, 0.15, 1)


def dyed(counterstain: Plane, dab: Plane, rng: Rng) -> Density:
    """Haematoxylin runs from purple to cyan, and DAB from yellow to a brown that greys."""
    blue = np.array([0.68, rng.uniform(0.45, 0.75), rng.uniform(0.04, 0.48)])
    red = rng.uniform(0.08, 0.42)
    brown = np.array([red, 0.35 + 0.6 * red, 0.8])
    greying = rng.uniform(0, 0.16) * np.array([1, 0.6, 0])
    stains = cv2.merge([counterstain, dab, dab * dab])
    return np.asarray(cv2.transform(stains, np.column_stack([blue, brown, greying])), np.float32)
