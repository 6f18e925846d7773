"""What a report would say of a painted tile. Its staining is known; the rest is model-labelled,
by rule, from the section's own marked nuclei and tumour."""

import numpy as np

from napari_wheresee.captions.tiles.claims import (
    DARKNESS,
    EXTENT_SHARES,
    EXTENTS,
    KINDS,
    OF_STAINING,
    Claim,
)
from napari_wheresee.captions.tiles.facts import Arrangement
from napari_wheresee.captions.tiles.layout import Grid, layout_of
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.training.data.synthetic.staining import UNKNOWN

from bundled_training.painted.scenes import PaintedTile

_UNIFORM_SHARE, _BROWN_SHARE = 0.9, 0.2
# A share of the tumour cells.
_AT_EDGE = 0.04
# Numbers of cells.
_CROWDED, _ENOUGH = 40, 100


def claims_of(tile: PaintedTile, mpp: float) -> dict[str, Claim]:
    """`mpp` is that of the tile's context."""
    side = len(tile.tumour)
    x, y, tumour = tile.painting.nuclei(side)
    whole = np.ones((side, side), bool)
    layout = layout_of(
        Grid(x, y, side, mpp), tumour, tissue_mask(tile.painting.unstained(side)), whole
    )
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
        DARKNESS[top.darkness],
        Claim.COMPLETE if top.complete else Claim.INCOMPLETE,
        EXTENTS[np.digitize(stained, EXTENT_SHARES)],
        Claim.UNIFORM if share >= _UNIFORM_SHARE else Claim.PATCHY,
        *(claim if holds else Claim.SILENT for claim, holds in cautions.items()),
    )
    unasked = () if top.darkness else OF_STAINING
    return {kind: each for kind, each in zip(KINDS, claims, strict=True) if kind not in unasked}


def claims_of_glimpses(traits: np.ndarray) -> tuple[dict[str, Claim], np.ndarray]:
    """From glimpses × traits: the claims that they settle, and the darkest, which speak for all."""
    darkness, complete, cytoplasm, _ = traits.T
    telling, grazing = darkness == darkness.max(), darkness == UNKNOWN
    # A glimpse that only grazes stained cells may be the darkest.
    if darkness.max() < 1 and grazing.any():
        return {}, telling
    claims = {"darkness": DARKNESS[darkness.max()]}
    if (brown := cytoplasm[telling].max()) != UNKNOWN:
        claims["cytoplasm"] = Claim.CYTOPLASM if brown else Claim.SILENT
    if (closed := complete[telling].max()) != UNKNOWN:
        claims["completeness"] = KINDS["completeness"][closed]
    return claims, telling
