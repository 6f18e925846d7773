"""Recording what the readers settled on. It is the sign-off of the slide's shared review."""

from dataclasses import replace

from napari_wheresee.cohort.results import Results
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls, Signature
from napari_wheresee.review.signing import Judgement, score_at
from napari_wheresee.review.storage.file import read_review
from napari_wheresee.review.storage.places import readers_reviews
from napari_wheresee.study.specimens import Specimen


def record_consensus(
    shared: Editor, specimen: Specimen, verdict: Judgement, results: Results
) -> Signature:
    """Sign a consensus in all the readers' names. An earlier one stays on record, as amended."""
    path, stamp = specimen.path, shared.review.slide
    shared.saving.check_access()
    estimates = (score_at(e.stained_percent, specimen.basis) for e in specimen.standing.values())
    if verdict.score and verdict.percent is None and any(estimates):
        # Or the machine's would be recorded under the readers' names.
        raise WhereSeeError("Type the percentage that the readers have settled on.")
    if stored := results.of(path, stamp):
        shared.adopt(stored)
    for each in readers_reviews(path, stamp, results.strays) if not shared.review.score_map else ():
        shared.adopt(read_review(each, stamp).review)
    # The readers have seen the controls, and would not settle on a score if those had failed.
    judged = {each.controls for each in specimen.standing.values()}
    controls = shared.review.controls
    if controls is Controls.NOT_ASSESSED and Controls.ADEQUATE in judged:
        controls = Controls.ADEQUATE
    verdict = replace(verdict, amendment_reason="The readers recorded a consensus.")
    by, array = " and ".join(specimen.standing), shared.review.array
    if specimen.core is None:
        shared.sign_again(by, verdict, controls)
    elif array and (core := array.core_at(*specimen.core.box.centre)):
        shared.sign_again(by, verdict, controls, core)
    else:
        raise WhereSeeError("The cores have changed; list the disagreements again.")
    if shared.saving.is_behind:
        raise WhereSeeError(shared.saving.warning)
    return (shared.review.core_sign_offs if specimen.core else shared.review.sign_offs)[-1]
