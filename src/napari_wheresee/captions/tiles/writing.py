"""A tile's caption in words: the decoder's claims, or else the measurements."""

import numpy as np

from napari_wheresee.captions.phrases import Phrase, lit_by
from napari_wheresee.captions.tiles import claims
from napari_wheresee.captions.tiles.checks import has_stained_patches, is_scattered
from napari_wheresee.captions.tiles.claims import OF_STAINING, WORDING, Claim
from napari_wheresee.captions.tiles.decoding import Observed, choose_claims
from napari_wheresee.captions.tiles.facts import Facts
from napari_wheresee.networks.graph import Graph

_MEASURED = "Measured, as no generated caption fits both score and stain:"


def write_phrases(decoder: Graph, seen: Observed) -> tuple[Phrase, ...]:
    """Return the caption, or no phrase if any description of the staining is contradicted."""
    chosen, facts = choose_claims(decoder, seen), seen.facts
    darkness, on_stain = chosen["darkness"]
    if Claim.SILENT in (darkness, chosen["completeness"][0]):
        return ()
    phrases = []
    for kind, (claim, attention) in chosen.items():
        if kind in OF_STAINING and darkness == Claim.UNSTAINED:
            is_patchy = kind == "spread" and facts and has_stained_patches(facts)
            claim = Claim.PATCHY if is_patchy else Claim.SILENT
        if claim != Claim.SILENT:
            phrases.append(Phrase(_wording(claim, facts), attention, lit_by(attention)))
        if kind == "spread" and facts and (more := seen.agent_grade - facts.staining.grade):
            doubt = claims.AGENT_SEES_MORE if more > 0 else claims.AGENT_SEES_LESS
            phrases.append(Phrase(doubt, on_stain, lit_by(on_stain)))
    return tuple(phrases)


def write_measurements(seen: Observed) -> tuple[Phrase, ...]:
    """Return a caption of numbers only: a word such as "intense" could contradict the score."""
    peaks, _, bodies, _ = np.array(seen.measures).T
    count = len(peaks)

    def of_highest(text: str, values: np.ndarray) -> Phrase:
        index = int(values.argmax())
        return Phrase(text.format(values[index]), tuple(np.eye(count)[index].tolist()), (index,))

    return (
        Phrase(_MEASURED, (1 / count,) * count, tuple(range(count))),
        of_highest("DAB density reaches {:.2f},", peaks),
        of_highest("and {:.2f} away from cell outlines.", bodies),
    )


def _wording(claim: Claim, facts: Facts | None) -> str:
    """Word a claim. The extent is of any staining, so the darkness must not seem to cover it."""
    if facts is None:
        return (WORDING | claims.OF_GLIMPSES)[claim]
    if not facts.staining.grade and claim in claims.IN_A_ZERO:
        return claims.IN_A_ZERO[claim]
    if is_scattered(claim, facts):
        return claims.SCATTERED[claim]
    share, stained = facts.staining.share, facts.at_least[0]
    if share <= claims.EXTENT_SHARES[0] < stained and claim in claims.FOCAL:
        return claims.FOCAL[claim]
    return (WORDING | claims.AMONG_FAINTER if 2 * share < stained else WORDING)[claim]
