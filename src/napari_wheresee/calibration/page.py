"""A validation as a printable page that needs no other file, and as a few sentences."""

from contextlib import suppress
from pathlib import Path

from PIL import Image

from napari_wheresee.assays import ASSAYS
from napari_wheresee.calibration.calibrating import Calibrated
from napari_wheresee.calibration.offsets import Freedom
from napari_wheresee.calibration.validation import WANTED_CASES, Checked, Validation
from napari_wheresee.common.errors import WhereSeeError, join_names
from napari_wheresee.common.files import write_text
from napari_wheresee.common.pages import render_page
from napari_wheresee.exporting.embedding import picture_url, plot_url
from napari_wheresee.review.record import now
from napari_wheresee.slides import open_slide
from napari_wheresee.training.evaluation import page as evaluation

_MOST_PICTURES, _PICTURE_SIDE = 100, 640


def page_beside(profile: Path) -> Path:
    return profile.with_suffix(".validation.html")


def write_page(calibrated: Calibrated, path: Path) -> None:
    profile, validation = calibrated
    assay = ASSAYS[validation.assay]
    discordant = [each for each in validation.answers if each.after.score != each.label]
    discordant.sort(key=lambda each: (not each.is_doubted, each.after.score is None))
    stages = {"Before": validation.before, "After": validation.after}
    page = render_page(
        "calibration/page.html",
        validation=validation,
        profile=profile,
        assay=assay,
        stages=stages,
        outcome=outcome(validation),
        lacking=lacking_text(validation),
        kappa=evaluation.kappa_text,
        confusions=[
            plot_url(evaluation.confusion_figure(f.agreement, n)) for n, f in stages.items()
        ],
        discordant=[(each, _picture(each)) for each in discordant[:_MOST_PICTURES]],
        not_pictured=discordant[_MOST_PICTURES:],
        written=now(),
    )
    write_text(path, page)


def summary(validation: Validation) -> list[str]:
    lines = [*outcome(validation), lacking_text(validation)]
    for title, names in (
        ("Check the label of", validation.doubted),
        ("To teach it most, sign next", validation.sign_next),
        ("It could not use", [*validation.left_out]),
    ):
        lines += [f"{title} {join_names(names)}."] * bool(names)
    return lines


def outcome(validation: Validation) -> list[str]:
    before, after, images = validation.before, validation.after, validation.images
    fitted = f"The profile fits {validation.fitted}."
    if validation.fitted is Freedom.NONE:
        fitted = "No fit did clearly better than the defaults, so the profile keeps their scores."
    lines = [
        fitted,
        f"With each case left out of the fit, {after.agreement.right} of {images} get their score, "
        f"against {before.agreement.right} before.",
    ]
    if after.mean_error is not None and before.mean_error is not None:
        lines.append(
            f"The percentage is {after.mean_error:.1f} points off on average, against "
            f"{before.mean_error:.1f} before."
        )
    lines.append(evaluation.ranges_text(after.ranges, images))
    if validation.in_view:
        lines.append(
            f"{validation.in_view} of {images} were signed with the machine's answer in view, "
            "which is weaker evidence than a blind read."
        )
    return lines


def lacking_text(validation: Validation) -> str:
    high, low = (f"{WANTED_CASES} {name.lower()}" for name in validation.lacking)
    if not any(validation.lacking.values()):
        return f"There are at least {high} and {low} cases."
    more = (f"{cases} {name.lower()}" for name, cases in validation.lacking.items() if cases)
    return f"For {high} and {low} cases, it still lacks {' and '.join(more)}."


def _picture(slide: Checked) -> str | None:
    with suppress(WhereSeeError), open_slide(slide.path) as opened:
        box = (slide.box or opened.bounds).clipped(opened.bounds)
        zoom = _PICTURE_SIDE / max(box.width, box.height, _PICTURE_SIDE)
        size = max(1, round(box.width * zoom)), max(1, round(box.height * zoom))
        return picture_url(Image.fromarray(opened.read_region(*box, size=size)))
    return None
