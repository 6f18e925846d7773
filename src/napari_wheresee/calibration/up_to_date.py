"""A review's evidence as today's readers measure it. The review itself is never changed."""

from dataclasses import replace
from pathlib import Path

from napari_wheresee.common.progress import Progress
from napari_wheresee.models.folder import Model
from napari_wheresee.review.counted_cells import has_cells
from napari_wheresee.review.exclusions import regions_for
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.scoring.results.basis import open_as_scored
from napari_wheresee.scoring.slide.filling import fill, start_map
from napari_wheresee.training.evaluation.kept import keep, kept_path, read_kept


def is_up_to_date(findings: Findings, model: Model) -> bool:
    basis, review = findings.basis, findings.review
    if not (basis and review.score_map and has_cells(findings)):
        return False
    is_whole = not (findings.coverage.pending if review.array else findings.is_unfinished)
    return is_whole and (basis.model_hash, basis.method) == (model.hash, model.method)


def up_to_date(review: Review, path: Path, model: Model, progress: Progress) -> Findings:
    """Return the review's findings without its signatures, scored again if they must be."""
    review = replace(review, sign_offs=(), core_sign_offs=(), next_map=None)
    findings = Findings(review, "")
    if is_up_to_date(findings, model):
        return findings
    size, icc = (findings.basis.pixel_size, findings.basis.icc) if findings.basis else (None, None)
    kept = kept_path("scores", path, model, size, icc, review.array, findings.regions)
    if (results := read_kept(kept)) is None:
        with open_as_scored(path, findings.basis) as slide:
            start = start_map(slide, model, review.score_map, review.array or False)
            score_map = fill(start, slide, model, regions_for(review, start), progress)
        results = keep(kept, Review(slide=review.slide, score_map=score_map))
    return Findings(replace(review, score_map=results.score_map, spots=()), "")
