"""A laboratory's profile, fitted to the slides of a tray that have been signed."""

from collections.abc import Iterator
from typing import NamedTuple

from napari_wheresee.assays import Assay
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.assays.fitting import KnownSlide, fit, grade_of
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.progress import Progress
from napari_wheresee.review.counted_cells import tumour_sample

_CELLS_A_SLIDE = 2000


class Fitted(NamedTuple):
    profile: Profile
    verdict: str


def fit_to_signed(tray: Worklist, assay: Assay, progress: Progress) -> Fitted:
    found = [*_signed_slides(tray, assay, progress)]
    slides = [each for each in found if each]
    profile = Profile("", assay.marker, fit(slides, assay, progress).model_dump())
    before, after = (
        sum(grade_of(cells, each) == grade for cells, grade in slides)
        for each in (assay, assay.with_profile(profile))
    )
    verdict = (
        f"Of {len(slides)} signed slides, the default cut-offs give {before} their score, and the "
        f"fitted ones {after}. They were fitted to these same slides, so check them on others."
    )
    unused = len(found) - len(slides)
    return Fitted(profile, verdict + f" Slides that could not be used: {unused}." * bool(unused))


def _signed_slides(tray: Worklist, assay: Assay, progress: Progress) -> Iterator[KnownSlide | None]:
    """None for one that is unreadable, or signed without a score or cells of this assay."""
    for done, path in enumerate(tray.slides):
        progress("Reading the signed slides", done, len(tray.slides))
        try:
            findings = tray.findings(path)
        except WhereSeeError:
            yield None
            continue
        if findings and findings.review.signed:
            score, cells = findings.final, tumour_sample(findings, _CELLS_A_SLIDE)
            fits = findings.assay is assay and len(cells)
            yield KnownSlide(cells, assay.scores.index(score)) if score and fits else None
