"""The images of a table or of folders of scores, as slides to calibrate on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from napari_wheresee.calibration.scored_slide import KnownSlide, ScoredSlide
from napari_wheresee.calibration.up_to_date import is_up_to_date
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.worklist import results_near, stored_review
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import make_printable
from napari_wheresee.common.progress import Progress
from napari_wheresee.models.folder import Model
from napari_wheresee.review.findings import Findings
from napari_wheresee.slides import open_slide
from napari_wheresee.training.data.labels import OFF_TARGET, LabelledImage
from napari_wheresee.training.evaluation.kept import read_or_measure


def labelled_slides(
    images: Sequence[LabelledImage], root: Path, model: Model, results: Path | None = None
) -> list[KnownSlide]:
    """Return the images as slides named from `root`. `results` is a folder of `score --out`."""

    @cache
    def results_for(folder: Path) -> Results:
        found = results_near(folder)
        if results:
            found.add(results)
        return found

    def load(image: LabelledImage, progress: Progress) -> ScoredSlide:
        stored = None if image.region else _reuse(image, model, results_for(image.path.parent))
        return ScoredSlide.of(stored or Findings(read_or_measure(image, model, progress), ""))

    is_counted = bool(model.assay and not model.assay.is_graded)
    return [
        KnownSlide(
            make_printable(_name_in(root, image)),
            image.path,
            image.case,
            image.label,
            partial(load, image),
            image.percentage if is_counted else None,
            use=image.use,
        )
        for image in images
        if image.label != OFF_TARGET
    ]


def _name_in(root: Path, image: LabelledImage) -> str:
    path = image.path.relative_to(root) if image.path.is_relative_to(root) else image.path
    return path.as_posix() + (f" at {image.region.x}, {image.region.y}" if image.region else "")


def _reuse(image: LabelledImage, model: Model, results: Results) -> Findings | None:
    """Return the slide's review or results, with their regions, if they were scored as asked."""
    with suppress(WhereSeeError), open_slide(image.path, image.mpp) as slide:
        if (review := stored_review(slide, results)) and not review.array:
            findings = Findings(replace(review, sign_offs=()), "")
            size = findings.basis and findings.basis.pixel_size
            is_same_size = image.mpp is None or (size and abs(size[0] / image.mpp - 1) < 1e-3)
            return findings if is_same_size and is_up_to_date(findings, model) else None
    return None
