"""Which results a review goes by, when `wheresee score --out` has some for its slide too."""

from dataclasses import replace

from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.wording import score_range


def up_to_date(review: Review, results: Review) -> Review:
    """Return the review with these results, unless that would undo a person's work."""
    if review.signed:
        return review
    if review.score_map is None:
        return review.with_results(results)
    if not (_are_new(results, review) and _can_give_way(review, results)):
        return review
    return replace(_without_settings(review), score_map=None, next_map=None).with_results(results)


def unused_results(review: Review, results: Review | None) -> str | None:
    """Return a warning if an unsigned review goes by other results than these."""
    if results is None or review.signed or review.reader or not _are_new(results, review):
        return None
    findings = Findings(results, "")
    score = score_range(findings.brief, findings.assay)
    return (
        f"`wheresee score` has other results for this slide{f' ({score})' * bool(score)}. Its "
        "review has signatures or settings of its own, and is used instead."
    )


def _are_new(results: Review, review: Review) -> bool:
    if not (results.score_map and review.score_map):
        return False
    if results.fingerprint == review.fingerprint:
        return len(results.score_map.tiles) > len(review.score_map.tiles)
    return results.fingerprint != review.started_from


def _can_give_way(review: Review, results: Review) -> bool:
    """Return whether results may replace regions and settings. A person's other work stays."""
    assert review.score_map is not None and results.score_map is not None
    if review.reader or review.sign_offs or review.core_sign_offs:
        return False
    if review.started_from:
        return review.started_from == review.fingerprint
    is_plain = not review.array and _without_settings(review).fingerprint == review.fingerprint
    ours, theirs = review.score_map.basis, results.score_map.basis
    is_newer = theirs.method.version > ours.method.version and _chosen(theirs) == _chosen(ours)
    return is_plain and (theirs == ours or is_newer)


def _chosen(basis: Basis) -> object:
    return basis.model.name, basis.assay, basis.pixel_size, basis.icc, bool(basis.method.finder)


def _without_settings(review: Review) -> Review:
    corrections = replace(review.corrections, profile=None)
    return replace(
        review, regions=(), whole_slide=False, rule=None, no_control=False, corrections=corrections
    )
