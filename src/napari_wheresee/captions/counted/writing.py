"""A counted tile's caption: of each kind, the likeliest claim that the count bears out."""

from napari_wheresee.captions.counted.checks import is_borne_out
from napari_wheresee.captions.counted.claiming import ClaimRater, figures_of
from napari_wheresee.captions.counted.claims import (
    AMONG_FAINTER,
    EXTENT_SHARES,
    FOCAL,
    KINDS,
    OF_STAINING,
    WORDING,
    Claim,
)
from napari_wheresee.captions.counted.facts import Facts
from napari_wheresee.captions.phrases import Phrase, lit_by
from napari_wheresee.networks.layers import softmax
from napari_wheresee.networks.weights import Floats

# A darkness less likely than this is not the model's view, though the count bears it out.
_LEAST_PROBABILITY = 0.02


def write_counted(rater: ClaimRater, features: Floats, facts: Facts) -> tuple[Phrase, ...]:
    """Empty if the decoder and the count cannot agree on the staining."""
    after = rater.start(features, *figures_of(facts))
    said: dict[str, Claim] = {}
    phrases, claim = [], Claim.SILENT
    for kind, claims in KINDS.items():
        logits, weights = after(claim)
        chances = dict(zip(claims, softmax(logits[list(claims)]).tolist(), strict=True))
        allowed = [each for each in claims if is_borne_out(each, facts)]
        claim = said[kind] = max(allowed, key=chances.__getitem__, default=Claim.SILENT)
        if kind == "darkness" and chances.get(claim, 0) < _LEAST_PROBABILITY:
            return ()
        if kind in OF_STAINING and said["darkness"] == Claim.UNSTAINED:
            claim = Claim.SILENT
        if claim != Claim.SILENT:
            attention = tuple(weights.tolist())
            phrases.append(Phrase(_wording(claim, facts), attention, lit_by(attention)))
    return tuple(phrases)


def _wording(claim: Claim, facts: Facts) -> str:
    """The extent is of any staining, so the darkness must not seem to be that of all of it."""
    share, stained = facts.staining.share, facts.at_least[0]
    if share <= EXTENT_SHARES[0] < stained and claim in FOCAL:
        return FOCAL[claim]
    return (WORDING | AMONG_FAINTER if 2 * share < stained else WORDING)[claim]
