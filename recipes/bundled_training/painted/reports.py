"""What a report would say of a painted tile. Its staining is known; the rest is model-labelled,
by rule, from the section's own marked nuclei and tumour."""

import numpy as np

from napari_wheresee.captions.counted.claims import (
    DARKNESS,
    EXTENT_SHARES,
    EXTENTS,
    KINDS,
    OF_STAINING,
    Claim,
)
from napari_wheresee.captions.counted.facts import Arrangement
from napari_wheresee.captions.counted.layout import Grid, layout_of

from bundled_training.painted.scenes import PaintedTile

_UNIFORM_SHARE, _BROWN_SHARE = 0.9, 0.2
# Shares of the tumour cells.
_SCATTERED, _BESIDE_LUMEN, _DEEP, _AT_EDGE = 0.45, 0.2, 0.4, 0.04
# Numbers of cells.
_CROWDED, _ENOUGH = 40, 100


def claims_of(tile: PaintedTile, mpp: float) -> dict[str, Claim]:
    """`mpp` is that of the tile's context."""
    side = len(tile.tumour)
    x, y, tumour = tile.painting.nuclei(side)
    whole = np.ones((side, side), bool)
    layout = layout_of(Grid(x, y, side, mpp), tumour, tile.painting.unstained(side), whole)
    lie = Arrangement.of(layout, tumour)
    coats = [(paint, cover.sum() / (tile.tumour.sum() + 1e-6)) for paint, cover in tile.coats]
    top, share = max(coats, key=lambda coat: coat[0].darkness)
    stained = sum(share for paint, share in coats if paint.darkness)
    brown = sum(share for paint, share in coats if paint.cytoplasm)
    cautions = {
        Claim.CYTOPLASM: brown > _BROWN_SHARE,
        Claim.LYMPHOCYTES: lie.crowded >= _CROWDED,
        Claim.EDGE: lie.at_edge >= _AT_EDGE,
        Claim.LITTLE_TUMOUR: lie.tumour < _ENOUGH,
    }
    claims = (
        _pattern(lie),
        DARKNESS[top.darkness],
        Claim.COMPLETE if top.complete else Claim.INCOMPLETE,
        EXTENTS[np.digitize(stained, EXTENT_SHARES)],
        Claim.UNIFORM if share >= _UNIFORM_SHARE else Claim.PATCHY,
        *(claim if holds else Claim.SILENT for claim, holds in cautions.items()),
    )
    unasked = () if top.darkness else OF_STAINING
    return dict(zip(KINDS, claims, strict=True)) | dict.fromkeys(unasked, Claim.SILENT)


def _pattern(lie: Arrangement) -> Claim:
    if lie.beside_lumen >= _BESIDE_LUMEN:
        return Claim.GLANDS
    if lie.scattered >= _SCATTERED:
        return Claim.SINGLE_CELLS
    return Claim.SHEETS if lie.deep >= _DEEP else Claim.NESTS
