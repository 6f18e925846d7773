"""A slide's caption. Its figures are the count's, and its words the tiles' own."""

from collections import Counter

from napari_wheresee.assays import Assay
from napari_wheresee.captions.tiles.claims import WORDING, Claim
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.count import Count, SampledCount
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.scoring.results.wording import as_percent, explain_count, score_range

_CAUTION_NAMES = {
    Claim.CYTOPLASM: "brown cytoplasm",
    Claim.LYMPHOCYTES: "crowded cells such as lymphocytes",
    Claim.EDGE: "tumour at an edge",
}
# The share of the tumour cells whose tiles must make a claim for the slide to repeat it.
_WORTH_SAYING = 0.25


def write_caption(result: SlideResult, basis: Basis) -> str | None:
    """Return a paragraph for a counted slide, and else the caption of its surest tile."""
    score, count, assay, scores = result.score, result.cells, basis.assay, basis.scores
    if score is None:
        return None
    if count and assay:
        return _synopsis(result, count, assay) if assay.is_graded else explain_count(count, assay)
    scored = [tile for tile in result.tiles if tile.score]
    stronger = [tile for tile in scored if tile.score in scores[scores.index(score) :]]
    typical = max(
        stronger or scored, key=lambda t: (t.score == score, bool(t.caption), t.confidence or 0)
    )
    is_stronger = typical.caption and typical.score != score and stronger
    return f"In part of the tissue only: {typical.caption}" if is_stronger else typical.caption


def _synopsis(result: SlideResult, count: Count, assay: Assay) -> str:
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
    category = result.category or " "
    named = score_range(result, assay)
    joint = ";" if "," in (named or "") else ","
    lines = {
        assay.title: f"{named}{joint} {category[0].lower()}{category[1:]}",
        "Tumour cells": f"{count.tumour:,}{' in a sample' * isinstance(count, SampledCount)}",
        "Staining": ", ".join(f"{name} in {as_percent(share)}" for name, share in shares if share),
        "Distribution": distribution if score != assay.classes[0] else "",
        "May mislead": ", ".join(said(_CAUTION_NAMES)),
    }
    return " ".join(f"{heading}: {words}." for heading, words in lines.items() if words)
