"""What the command and the dock ask for: calibrating on a tray or on labels, and saving that."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from napari_wheresee.assays import Assay
from napari_wheresee.assays.profiles import check_name, read_profile, save_profile
from napari_wheresee.calibration.calibrating import Calibrated, calibrate
from napari_wheresee.calibration.fitting import check_enough
from napari_wheresee.calibration.labelled_slides import labelled_slides
from napari_wheresee.calibration.page import page_beside, write_page
from napari_wheresee.calibration.signed_slides import read_tray, signed_assays
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import check_writable
from napari_wheresee.common.own_files import check_is_own
from napari_wheresee.common.progress import Progress
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import Choice
from napari_wheresee.training.data.labels import is_sorted_by_score, read_labels
from napari_wheresee.training.evaluation.predictions import check_readable


@dataclass(frozen=True)
class Source:
    """The arguments of `wheresee calibrate`."""

    labels: Path
    assay: str | None = None
    model: Path | None = None
    images: Path | None = None
    mpp: float | None = None
    results: Path | None = None


def calibrate_from(source: Source, name: str, progress: Progress) -> Calibrated:
    """Calibrate on labels, or on a folder's signed slides if it is not sorted by score."""
    model, labels = load_model(source.model).choosing(Choice(source.assay)), source.labels
    assay = _counted_assay(model)
    if is_tray := labels.is_dir() and not is_sorted_by_score(labels, assay.scores):
        worklist = Worklist(labels)
        if source.results:
            worklist.results.add(source.results)
        if signed := Counter(signed_assays(worklist, progress)):
            if not source.assay and len(signed) > 1:
                raise WhereSeeError(
                    f"The slides of {labels} are signed for {' and '.join(signed)}; choose one "
                    "with --assay."
                )
            chosen = model.choosing(Choice(source.assay or next(iter(signed))))
            return calibrate_tray(worklist, chosen, name, progress)
    counted = None if assay.is_graded else assay
    try:
        images = read_labels(labels, source.images, source.mpp, assay.scores, counted).images
    except WhereSeeError as error:
        unsigned = f"No slide in {labels} is signed, and its names give no scores. {error}"
        raise WhereSeeError(unsigned if is_tray else str(error)) from error
    root = labels if labels.is_dir() else source.images or labels.parent
    slides = labelled_slides(images, root, model, source.results)
    check_enough([each for each in slides if each.use != "test"])
    check_readable(images, model)
    return calibrate(name, slides, assay, progress)


def calibrate_tray(worklist: Worklist, model: Model, name: str, progress: Progress) -> Calibrated:
    assay, tray = _counted_assay(model), read_tray(worklist, model, progress)
    try:
        check_enough(tray.signed, f" signed for {assay.title}")
    except WhereSeeError as error:
        unused = (f" {slide}: {why}" for slide, why in [*tray.left_out.items()][:3])
        raise WhereSeeError(f"{error}{''.join(unused)}") from error
    return calibrate(name, tray.signed, assay, progress, tray.unsigned, tray.left_out)


def check_destination(path: Path) -> None:
    """Check before the long work that `path` can be written and holds nothing but a profile."""
    if path.suffix.lower() != ".json":
        raise WhereSeeError(f"A profile's file must end in .json, and {path} does not.")
    check_name(path.stem)
    if path.exists():
        try:
            read_profile(path)
        except WhereSeeError as error:
            raise WhereSeeError(f"{path} exists and is no profile; choose another name.") from error
    check_is_own(page_beside(path))
    check_writable(path.parent)


def save(calibrated: Calibrated, path: Path) -> Path:
    """Write the profile, and return the page that is written beside it."""
    write_page(calibrated, page := page_beside(path))
    save_profile(calibrated.profile, path)
    return page


def _counted_assay(model: Model) -> Assay:
    if model.counting_assay is None:
        raise WhereSeeError(
            f"No cells are counted for {model.config.marker}, so use `wheresee adapt`."
        )
    return model.counting_assay
