"""A counted tile's caption: of each kind, the likeliest claim that the count bears out."""

from napari_wheresee.captions.counted.checks import has_stained_patches, is_borne_out, is_scattered
from napari_wheresee.captions.counted.claiming import ClaimRater, figures_of
from napari_wheresee.captions.counted.claims import (
    AGENT_SEES_LESS,
    AGENT_SEES_MORE,
    AMONG_FAINTER,
    DARKNESS,
    EXTENT_SHARES,
    FOCAL,
    IN_A_ZERO,
    KINDS,
    OF_STAINING,
    SCATTERED,
    WORDING,
    Claim,
)
from napari_wheresee.captions.counted.facts import Facts
from napari_wheresee.captions.phrases import Phrase, lit_by
from napari_wheresee.networks.layers import softmax
from napari_wheresee.networks.weights import Floats

# A darkness less likely than this is not the model's view, though the count bears it out.
_LEAST_PROBABILITY = 0.02


def write_counted(
    rater: ClaimRater, features: Floats, facts: Facts, agent_grade: int
) -> tuple[Phrase, ...]:
    """Empty if the decoder doubts the count's darkness, and the agent's score is not why."""
    after = rater.start(features, *figures_of(facts))
    said: dict[str, Claim] = {}
    phrases, doubts, claim = [], [], Claim.SILENT
    for kind, claims in KINDS.items():
        logits, weights = after(claim)
        attention = tuple(weights.tolist())
        chances = dict(zip(claims, softmax(logits[list(claims)]).tolist(), strict=True))
        allowed = [each for each in claims if is_borne_out(each, facts)]
        claim = said[kind] = max(allowed, key=chances.__getitem__, default=Claim.SILENT)
        if kind == "darkness" and chances.get(claim, 0) < _LEAST_PROBABILITY:
            believed = DARKNESS.index(max(chances, key=chances.__getitem__))
            counted = facts.staining.grade
            if claim == Claim.SILENT or (believed - counted) * (agent_grade - counted) <= 0:
                return ()
            doubt = AGENT_SEES_MORE if agent_grade > counted else AGENT_SEES_LESS
            doubts.append(Phrase(doubt, attention, lit_by(attention)))
        if kind in OF_STAINING and said["darkness"] == Claim.UNSTAINED:
            is_patchy = Claim.PATCHY in claims and has_stained_patches(facts)
            claim = Claim.PATCHY if is_patchy else Claim.SILENT
        if claim != Claim.SILENT:
            phrases.append(Phrase(_wording(claim, facts), attention, lit_by(attention)))
        if kind == OF_STAINING[-1]:
            phrases += doubts
    return tuple(phrases)


def _wording(claim: Claim, facts: Facts) -> str:
    """The extent is of any staining, so the darkness must not seem to be that of all of it."""
    if not facts.staining.grade and claim in IN_A_ZERO:
        return IN_A_ZERO[claim]
    if is_scattered(claim, facts):
        return SCATTERED[claim]
    share, stained = facts.staining.share, facts.at_least[0]
    if share <= EXTENT_SHARES[0] < stained and claim in FOCAL:
        return FOCAL[claim]
    return (WORDING | AMONG_FAINTER if 2 * share < stained else WORDING)[claim]
