"""Recording what the readers settled on. It is the sign-off of the slide's shared review."""

from napari_wheresee.cohort.results import Results
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Signature
from napari_wheresee.review.signing import Judgement
from napari_wheresee.review.storage.file import read_review, readers_reviews
from napari_wheresee.study.specimens import Specimen


def record_consensus(
    shared: Editor, specimen: Specimen, verdict: Judgement, results: Results
) -> Signature:
    """Under the names of all its readers. An earlier one stays on record, as amended."""
    path, stamp = specimen.path, shared.review.slide
    shared.saving.check_access()
    if stored := results.of(path, stamp):
        shared.adopt(stored)
    for each in readers_reviews(path, stamp) if not shared.review.score_map else ():
        shared.adopt(read_review(each, stamp).review)
    by, array = " and ".join(specimen.standing), shared.review.array
    if specimen.core is None:
        shared.sign_again(by, verdict)
    elif array and (core := array.core_at(*specimen.core.box.centre)):
        shared.sign_again(by, verdict, core)
    else:
        raise WhereSeeError("The cores have changed; list the disagreements again.")
    if shared.saving.is_behind:
        raise WhereSeeError(shared.saving.warning)
    return (shared.review.core_sign_offs if specimen.core else shared.review.sign_offs)[-1]
