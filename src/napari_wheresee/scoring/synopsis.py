"""A counted slide in one paragraph. Its figures are the count's, and its words the tiles' own."""

from collections import Counter

from napari_wheresee.assays import Assay
from napari_wheresee.captions.counted.claims import PATTERNS, WORDING, Claim
from napari_wheresee.scoring.count import Count, SampledCount
from napari_wheresee.scoring.results import SlideResult
from napari_wheresee.scoring.wording import as_percent

_PATTERN_NAMES = dict(
    zip(
        PATTERNS,
        ("open glands", "nests or glands", "sheets", "single cells and small groups"),
        strict=True,
    )
)
_CAUTION_NAMES = {
    Claim.CYTOPLASM: "brown cytoplasm",
    Claim.LYMPHOCYTES: "crowded cells such as lymphocytes",
    Claim.EDGE: "tumour at an edge",
}
# The share of the tumour cells whose tiles must make a claim for the slide to repeat it.
_WORTH_SAYING = 0.25


def synopsis(result: SlideResult, count: Count, assay: Assay) -> str:
    score, made = result.score or "", Counter[str]()
    for tile in result.tiles:
        if tile.cells and tile.is_counted:
            made.update({phrase.text: tile.cells.tumour for phrase in tile.phrases})

    def said(names: dict[Claim, str]) -> list[str]:
        ranked = sorted(names, key=lambda claim: -made[WORDING[claim]])
        return [names[c] for c in ranked if made[WORDING[c]] >= _WORTH_SAYING * count.tumour]

    shares = reversed((count.shares or {}).items())
    tile_scores = {tile.score for tile in result.tiles if tile.score}
    # Patchiness outranks uniformity, and without evidence of either nothing is said.
    spread = said({Claim.PATCHY: "patchy"}) or said({Claim.UNIFORM: "uniform"})
    distribution = "patchy" if len(tile_scores) > 1 else "".join(spread)
    category = assay.category(score)
    lines = {
        assay.title: f"{score}, {category[0].lower()}{category[1:]}",
        "Tumour cells": f"{count.tumour:,}{' in a sample' * isinstance(count, SampledCount)}",
        "Pattern": "; also ".join(said(_PATTERN_NAMES)[:2]),
        "Staining": ", ".join(f"{name} in {as_percent(share)}" for name, share in shares if share),
        "Distribution": distribution if score != assay.classes[0] else "",
        "May mislead": ", ".join(said(_CAUTION_NAMES)),
    }
    return " ".join(f"{heading}: {words}." for heading, words in lines.items() if words)
